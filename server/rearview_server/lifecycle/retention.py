"""Sweeps away idempotency keys, finished jobs and logged changes when their time is up."""

from rearview_server.background import BackgroundLoop
from rearview_server.clock import MICROS_PER_SECOND, now_micros
from rearview_server.storage.database import Database
from rearview_server.storage.expiry import remove_expired

_KEYS_PER_STEP = 1000
_LONGEST_PAUSE_SECONDS = 600.0


def retention_loop(database: Database, queue: bytes, retention_seconds: float) -> BackgroundLoop:
    def sweep() -> float:
        cutoff = now_micros() - int(retention_seconds * MICROS_PER_SECOND)
        if remove_expired(database, queue, cutoff, _KEYS_PER_STEP) == _KEYS_PER_STEP:
            return 0
        return min(retention_seconds / 2, _LONGEST_PAUSE_SECONDS)

    return BackgroundLoop("retention", sweep)
