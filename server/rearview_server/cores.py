"""How many cores there are, and who gives them up first."""

import os
import sys
import threading
from contextlib import suppress

_NICENESS = 10


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def lower_thread_priority() -> None:
    """Only Linux keeps one for each thread. It stays able to run, as it may hold the GIL."""
    if sys.platform == "linux":
        with suppress(OSError):
            lower = os.getpriority(os.PRIO_PROCESS, os.getpid()) + _NICENESS
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), lower)


def use_only_idle_cores() -> None:
    """For this process. One that is merely nice may keep a core for some milliseconds more."""
    with suppress(OSError):
        if sys.platform == "linux":
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        elif sys.platform != "win32":
            os.nice(_NICENESS)
