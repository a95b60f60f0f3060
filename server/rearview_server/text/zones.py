"""Time zones by name or by offset."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from importlib.resources import files
from zoneinfo import ZoneInfo

_OFFSET = re.compile(r"(?:utc|gmt)?([+-])([0-9]{1,2})(?::?([0-5][0-9]))?")
_MAX_OFFSET = timedelta(hours=18)
_MAX_QUOTED_LENGTH = 64


@lru_cache(maxsize=256)
def parse_time_zone(name: str) -> tzinfo:
    """Read an IANA name or an offset east of UTC. The empty name is UTC.

    Raises ValueError for anything else.
    """
    wanted = name.strip().lower()
    if wanted in ("", "utc", "z"):
        return UTC
    if match := _OFFSET.fullmatch(wanted):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        if offset <= _MAX_OFFSET:
            return timezone(-offset if match[1] == "-" else offset)
    # ZoneInfo treats its argument as a path, so it only ever sees names from the list.
    elif known := _iana_names().get(wanted):
        return ZoneInfo(known)
    shown = name if len(name) <= _MAX_QUOTED_LENGTH else name[:_MAX_QUOTED_LENGTH] + "..."
    raise ValueError(
        f"unknown time zone {shown!r}: use an IANA name such as 'Asia/Shanghai', "
        "or an offset from -18:00 to +18:00 such as '+08:00'"
    )


@cache
def _iana_names() -> dict[str, str]:
    names = files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
    return {name.lower(): name for name in names}
