"""Checks on single fields."""

import math
from collections.abc import Sequence
from datetime import tzinfo
from typing import Protocol

import numpy as np
from google.protobuf.timestamp_pb2 import Timestamp
from numpy.typing import NDArray

from rearview.v1 import errors_pb2
from rearview_server.errors import CallError, invalid
from rearview_server.limits import (
    DEFAULT_PAGE_SIZE,
    MAX_DIMENSION,
    MAX_LIST_ITEMS,
    MAX_NAME_BYTES,
    MAX_PAGE_SIZE,
)
from rearview_server.text.zones import parse_time_zone

SURELY_SHORT_NAME = MAX_NAME_BYTES // 4
"""In characters, of which none takes more than four bytes."""

_FIRST_SECOND = -62_135_596_800  # 0001-01-01
_LAST_SECOND = 253_402_300_799  # 9999-12-31


class ProtoEnum(Protocol):
    def keys(self) -> list[str]: ...
    def values(self) -> Sequence[int]: ...


def check_at_most(field: str, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise CallError(
            errors_pb2.ERROR_REASON_LIMIT_EXCEEDED,
            f"{amount:,} {unit} is over the limit of {limit:,}",
            field,
        )


def check_not_negative(field: str, value: float) -> None:
    if not (math.isfinite(value) and value >= 0):
        raise invalid(field, f"must be a finite number and not negative, but is {value}")


def check_optional_name(field: str, name: str) -> None:
    check_at_most(field, len(name.encode()), MAX_NAME_BYTES, "bytes")


def check_name(field: str, name: str) -> None:
    if not name:
        raise invalid(field, "must not be empty")
    check_optional_name(field, name)


def check_names(field: str, names: Sequence[str], limit: int = MAX_LIST_ITEMS) -> None:
    check_at_most(field, len(names), limit, "items")
    for position, name in enumerate(names):
        if not 0 < len(name) <= SURELY_SHORT_NAME:
            check_name(f"{field}[{position}]", name)


def check_enum(field: str, value: int, enum: ProtoEnum) -> None:
    if value not in enum.values():
        raise invalid(field, f"{value} is not one of {', '.join(enum.keys()[1:])}")


def check_timestamp(field: str, timestamp: Timestamp) -> None:
    if not _FIRST_SECOND <= timestamp.seconds <= _LAST_SECOND:
        raise invalid(
            field,
            f"{timestamp.seconds} seconds from 1970 is outside the years 1 to 9999;"
            " is it in milliseconds?",
        )
    if not 0 <= timestamp.nanos < 1_000_000_000:
        raise invalid(field, f"nanos must be from 0 to 999,999,999, but is {timestamp.nanos}")


def check_vector(field: str, vector: Sequence[float]) -> None:
    read_vector(field, vector)


def read_vector(field: str, vector: Sequence[float]) -> NDArray[np.float32]:
    """Checks it, and gives it as an array."""
    check_at_most(field, len(vector), MAX_DIMENSION, "dimensions")
    values = np.asarray(vector, np.float32)
    # Unlike a sum of squares, this cannot overflow or vanish. A NaN passes through it.
    largest = np.maximum.reduce(np.abs(values), initial=0)
    if not math.isfinite(largest):
        raise invalid(field, "must hold finite numbers, but has a NaN or an infinity")
    if not largest:
        raise invalid(field, "is all zeros, so it has no direction to compare")
    return values


def read_time_zone(field: str, name: str) -> tzinfo:
    check_optional_name(field, name)
    try:
        return parse_time_zone(name)
    except ValueError as error:
        raise invalid(field, str(error)) from None


def read_page_size(page_size: int) -> int:
    check_not_negative("page_size", page_size)
    return min(page_size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
