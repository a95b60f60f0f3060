"""Removes the receipts, finished jobs and logged changes that have been kept long enough."""

from itertools import islice, takewhile

from rearview_server.storage import keys
from rearview_server.storage.database import Database, new_batch


def remove_expired(database: Database, queue: bytes, stored_before_micros: int, limit: int) -> int:
    end = keys.expiry(queue, stored_before_micros, b"")
    markers = (key for key, _ in database.scan(queue))
    due = list(islice(takewhile(lambda key: key < end, markers), limit))
    if due:
        batch = new_batch()
        for marker in due:
            batch.delete(marker)
            batch.delete(keys.expiring_key(queue, marker))
        database.write(batch)
    return len(due)
