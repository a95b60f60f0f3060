"""The CPU of whole trees of processes, such as a PostgreSQL."""

import sys
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from rearview_server.bench.load.connection import BenchError


def cpu_seconds(pids: Collection[int]) -> float:
    """Of these and their descendants, living or ended. Each counts once."""
    while True:
        family = _family(pids)
        # One that ends meanwhile moves its time to its parent, and may count twice or never.
        with suppress(psutil.NoSuchProcess):
            total = sum(map(_own_and_reaped, family))
            if all(process.is_running() for process in family) and family == _family(pids):
                return total


def _family(pids: Collection[int]) -> set[psutil.Process]:
    family = set()
    for pid in pids:
        try:
            root = psutil.Process(pid)
            root.cpu_times()
            family |= {root, *root.children(recursive=True)}
        except (psutil.Error, OverflowError):
            raise BenchError(f"there is no process {pid} whose CPU time can be read") from None
    return family


def _own_and_reaped(process: psutil.Process) -> float:
    times = process.cpu_times()
    own = times.user + times.system
    if sys.platform == "linux":
        # Hundredths of a second would lose an idle backend's. This is clock_getcpuclockid's clock.
        with suppress(OSError):
            own = time.clock_gettime(~process.pid << 3 | 2)
    return float(own + times.children_user + times.children_system)
