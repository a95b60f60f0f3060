"""The machine that a run was made on."""

import os
import platform
import re
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

_HARMLESS_STOLEN_SHARE = 0.05
_LEAST_SECONDS = 1.0  # The times come in ticks, of which a few are no measure.


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class StolenTime:
    """The CPU time that a virtual machine's host gives to others, from now on."""

    def __init__(self) -> None:
        self._start = _stolen_and_wanted()

    def share(self) -> float:
        """Of the time for which this machine had work to run. Only Linux reports it."""
        (stolen, wanted), (stolen_before, wanted_before) = _stolen_and_wanted(), self._start
        return round((stolen - stolen_before) / max(wanted - wanted_before, _LEAST_SECONDS), 3)


def host_warnings(stolen_share: float) -> list[str]:
    if stolen_share <= _HARMLESS_STOLEN_SHARE:
        return []
    return [
        f"The host gave {stolen_share:.0%} of this virtual machine's CPU time to others. "
        "Times and rates are worse than the server would make them."
    ]


def _stolen_and_wanted() -> tuple[float, float]:
    times = psutil.cpu_times()
    stolen: float = getattr(times, "steal", 0.0)
    return stolen, stolen + times.user + getattr(times, "nice", 0.0) + times.system


def describe_machine() -> dict[str, Any]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = found[1]
    return {
        "processor": processor,
        "cores": cores(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9, 1),
        "system": platform.system(),
        "python": platform.python_version(),
        "rearview": version("rearview-server"),
    }
