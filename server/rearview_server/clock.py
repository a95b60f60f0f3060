"""Instants as microseconds since 1970, and the calendar days that they fall on."""

import time
from datetime import UTC, date, datetime, timedelta, tzinfo

from google.protobuf.timestamp_pb2 import Timestamp

MICROS_PER_SECOND = 1_000_000
MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now_micros() -> int:
    return time.time_ns() // 1000


def micros_of(timestamp: Timestamp) -> int:
    return timestamp.seconds * MICROS_PER_SECOND + timestamp.nanos // 1000


def timestamp_of(micros: int) -> Timestamp:
    seconds, rest = divmod(micros, MICROS_PER_SECOND)
    return Timestamp(seconds=seconds, nanos=rest * 1000)


def local_day(micros: int, zone: tzinfo) -> date:
    return local_time(micros, zone).date()


def local_time(micros: int, zone: tzinfo) -> datetime:
    instant = EPOCH + timedelta(microseconds=micros)
    try:
        return instant.astimezone(zone)
    except OverflowError:  # The first or last day of the calendar.
        return instant
