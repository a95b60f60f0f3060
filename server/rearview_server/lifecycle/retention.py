"""Sweeps away idempotency keys, finished jobs and logged changes when their time is up."""

from collections.abc import Callable

from rearview_server.background import BackgroundLoop
from rearview_server.clock import MICROS_PER_SECOND, now_micros

_KEYS_PER_STEP = 1000
_LONGEST_PAUSE_SECONDS = 600.0

Remove = Callable[[int, int], int]
"""Removes what was stored before a time in microseconds, up to a count, and gives the count."""


def retention_loop(remove: Remove, retention_seconds: float) -> BackgroundLoop:
    def sweep() -> float:
        cutoff = max(now_micros() - int(retention_seconds * MICROS_PER_SECOND), 0)
        if remove(cutoff, _KEYS_PER_STEP) == _KEYS_PER_STEP:
            return 0
        return min(retention_seconds / 2, _LONGEST_PAUSE_SECONDS)

    return BackgroundLoop("retention", sweep)
