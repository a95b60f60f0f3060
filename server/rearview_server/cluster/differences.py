"""What a node's copy of a namespace lacks, and what that means for its index."""

import heapq
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, groupby

import numpy as np

from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.limits import MIB
from rearview_server.precedence import paced
from rearview_server.storage import keys
from rearview_server.storage.database import Database
from rearview_server.storage.ledger import use_in
from rearview_server.storage.postgres.commits import all_entries
from rearview_server.storage.postgres.session import Row, Session
from rearview_server.storage.records_pb2 import IndexEntry, NamespaceRecord

Values = dict[bytes, bytes | None]
"""None deletes."""

BATCH_BYTES = 8 * MIB


def compare_whole(
    session: Session, database: Database, namespace: bytes, incarnation: bytes
) -> Generator[Row, None, None]:
    """Each key that the copy has otherwise than the database, with the database's value."""
    prefixes = keys.NamespaceKeys(incarnation).prefixes()
    own = chain.from_iterable(map(database.scan, prefixes))
    with closing(all_entries(session, namespace)) as shared:
        if (first := next(own, None)) is None:
            yield from shared
            return
        both = heapq.merge(
            ((key, "own", value) for key, value in chain([first], own)),
            ((key, "shared", value) for key, value in shared),
        )
        for key, alike in groupby(both, lambda it: it[0]):
            values = {side: value for _, side, value in alike}
            if values.get("own") != values.get("shared"):
                yield key, values.get("shared")


def in_batches(changes: Iterable[Row]) -> Iterator[tuple[Values, bool]]:
    """Each with whether it is the last, which may be empty."""
    batch: Values = {}
    size = 0
    for key, value in changes:
        batch[key] = value
        if (size := size + len(key) + len(value or b"")) >= BATCH_BYTES:
            yield batch, False
            batch, size = {}, 0
    yield batch, True


def removed_sequences(record: NamespaceRecord, values: Values) -> list[int]:
    entries = keys.NamespaceKeys(record.incarnation).entries
    return [
        keys.unpack(key) for key, it in values.items() if it is None and key.startswith(entries)
    ]


def prepare_index(
    index: NamespaceIndex, record: NamespaceRecord, values: Values
) -> Callable[[], None] | None:
    """As `NamespaceIndex.prepare`. `values` are all that commits have changed, in order of key."""
    table = keys.NamespaceKeys(record.incarnation, record.vector_set)
    gone = index.known_rows(removed_sequences(record, values))
    if index.is_mostly_dead(len(gone)) or index.vectors.dimension not in (0, record.info.dimension):
        return None
    entries = [
        (it, IndexEntry.FromString(value)) for it, value in paced(_under(table.entries, values))
    ]
    # A commit that puts a memory always puts its vectors.
    data = b"".join(values[table.vectors(it)] or b"" for it, entry in entries if entry.vector_count)
    vectors = np.frombuffer(data, "<f4").reshape(-1, record.info.dimension) if data else None
    put = index.prepare_puts(entries, vectors)
    used = {it: use_in(value).micros for it, value in _under(table.ledger + keys.USES, values)}

    def apply() -> None:
        if len(gone):
            index.remove(gone)
        put()
        if used:
            index.mark_retrieved(index.rows_of(list(used)), list(used.values()))

    return apply


def _under(prefix: bytes, values: Values) -> Iterator[tuple[int, bytes]]:
    for key, value in values.items():
        if value is not None and key.startswith(prefix):
            yield keys.unpack(key), value
