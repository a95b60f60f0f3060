"""A mark tells how far a node's copy of a namespace has come. It is stored with each change."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from rearview_server.clock import now_micros
from rearview_server.storage import keys
from rearview_server.storage.commit import Edits
from rearview_server.storage.database import Database
from rearview_server.storage.postgres.heads import Commit, Head

_NUMBERS = struct.Struct(">qqqq")

TORN = Commit(-1, -1)
"""The copy is being changed in several batches, or was when something failed."""


class Mark(NamedTuple):
    """The default is that of no copy."""

    commit: Commit = Commit()
    epoch: int = 0
    changed_micros: int = 0
    incarnation: bytes = b""
    """Empty if the namespace is erased."""

    @property
    def is_whole(self) -> bool:
        return self.commit.number > 0


def read_mark(database: Database, namespace: bytes) -> Mark:
    return _parsed(database.get(keys.MARKS + namespace))


def read_marks(database: Database, after: bytes = b"") -> Iterator[tuple[bytes, Mark]]:
    for key, value in database.scan(keys.MARKS, keys.MARKS + after + b"\0"):
        yield key.removeprefix(keys.MARKS), _parsed(value)


def at_head(namespace: bytes, head: Head) -> dict[bytes, bytes | None]:
    """The keys that declare a copy to stand at this head."""
    record = head.record
    return {
        keys.NAMESPACES + namespace: record and record.SerializeToString(),
        keys.ERASURES + namespace: head.erasure,
        keys.MARKS + namespace: _packed(
            head.commit, head.epoch, record.incarnation if record else b""
        ),
    }


def torn(namespace: bytes, incarnation: bytes) -> dict[bytes, bytes | None]:
    return {
        keys.NAMESPACES + namespace: None,
        keys.MARKS + namespace: _packed(TORN, 0, incarnation),
    }


def purge_owed(namespace: bytes, incarnation: bytes) -> dict[bytes, bytes | None]:
    return {keys.purge(now_micros(), incarnation): keys.NAMESPACES + namespace}


def removal(namespace: bytes, mark: Mark) -> Edits:
    """It owes a purge, as a node hears of no later erasure of what it has no copy of."""
    tables = (keys.NAMESPACES, keys.ERASURES, keys.MARKS)
    edits = Edits({table + namespace: None for table in tables})
    if mark.incarnation:
        edits.values |= purge_owed(namespace, mark.incarnation)
        edits.cleared += keys.NamespaceKeys(mark.incarnation).ranges()
    return edits


def _packed(commit: Commit, epoch: int, incarnation: bytes) -> bytes:
    return _NUMBERS.pack(*commit, epoch, now_micros()) + incarnation


def _parsed(value: bytes | None) -> Mark:
    if value is None:
        return Mark()
    number, token, epoch, changed_micros = _NUMBERS.unpack_from(value)
    return Mark(Commit(number, token), epoch, changed_micros, value[_NUMBERS.size :])
