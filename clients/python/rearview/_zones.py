"""Finds the time zone that a caller's datetimes imply, since a Timestamp carries none."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from rearview._memory import Memory, StoredMemory

_UTC_NAMES = {"UTC", "Etc/UTC"}


def zone_of(moment: datetime | None) -> str:
    """An IANA name or an offset. Empty for UTC, which rarely says where the user lives."""
    if moment is None:
        return ""
    # zoneinfo calls the name `key`, and pytz calls it `zone`.
    name = getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)
    if isinstance(name, str):
        return "" if name in _UTC_NAMES else name
    minutes = round((moment.utcoffset() or timedelta()) / timedelta(minutes=1))
    if minutes == 0:
        return ""
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def zone_of_batch(memories: Sequence[Memory]) -> tuple[str, list[str]]:
    """The first zone among the memories, and a warning if there are others: a request has one."""
    zones = list(dict.fromkeys(filter(None, map(_zone_of_memory, memories))))
    if len(zones) <= 1:
        return "".join(zones), []
    warning = (
        f"The event times are in several zones ({', '.join(zones)}), and dates in the texts were "
        f"all read in {zones[0]}. Pass time_zone, or write each zone's memories apart."
    )
    return zones[0], [warning]


def _zone_of_memory(memory: Memory) -> str:
    stored_zone = memory.time_zone if isinstance(memory, StoredMemory) else None
    return zone_of(memory.event_time) or stored_zone or ""
