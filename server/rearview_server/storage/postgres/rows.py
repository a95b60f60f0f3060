"""Sorts the keys of a single machine's store into the tables of a cluster."""

from dataclasses import dataclass, field

from rearview_server.storage import keys
from rearview_server.storage.commit import Edits

_QUEUES = (keys.EXPIRIES, keys.LOG_EXPIRIES)
EXPIRY_BYTES = len(keys.EXPIRIES) + keys.NUMBER_BYTES
"""The start of a key in a queue of expiries. The key that expires comes after."""


@dataclass(slots=True)
class Rows:
    entries: dict[bytes, bytes | None] = field(default_factory=dict)
    past: dict[bytes, bytes | None] = field(default_factory=dict)
    """In both, None deletes."""
    expiries: dict[bytes, bytes] = field(default_factory=dict)
    """By a key of the past."""
    cleared: list[tuple[bytes, bytes]] = field(default_factory=list)


def sort_edits(edits: Edits) -> tuple[Rows, Edits]:
    """Gives those for the database, and those for the node's copy."""
    rows, copy = Rows(cleared=edits.cleared), Edits(cleared=edits.cleared)
    for key in edits.values:
        if key.startswith(_QUEUES):
            rows.expiries[key[EXPIRY_BYTES:]] = key[:EXPIRY_BYTES]
    for key, value in edits.values.items():
        if keys.is_past(key):
            rows.past[key] = value
        elif keys.is_job(key) and (value is None or key in rows.expiries):
            rows.past[key], rows.entries[key], copy.values[key] = value, None, None
        elif key.startswith((keys.CONTENTS, keys.UNFINISHED_JOBS, keys.PENDING_VECTORS)):
            rows.entries[key] = copy.values[key] = value
        elif not key.startswith(_QUEUES):  # What the head holds, and the node's own purges.
            copy.values[key] = value
    return rows, copy
