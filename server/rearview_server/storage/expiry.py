"""Removes the receipts and finished jobs that have been kept long enough."""

from itertools import islice, takewhile

from rearview_server.storage import keys
from rearview_server.storage.database import Database, new_batch


def remove_expired(database: Database, stored_before_micros: int, limit: int) -> int:
    end = keys.expiry(max(stored_before_micros, 0), b"")
    markers = (key for key, _ in database.scan(keys.EXPIRIES))
    due = list(islice(takewhile(lambda key: key < end, markers), limit))
    if due:
        batch = new_batch()
        for marker in due:
            batch.delete(marker)
            batch.delete(keys.expiring_key(marker))
        database.write(batch)
    return len(due)
