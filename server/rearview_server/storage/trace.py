"""The trace as it is stored: a namespace's latest events, numbered in order of saving."""

from collections.abc import Iterable, Iterator

from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.keys import TRACE, pack, unpack
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import NamespaceRecord, TraceRecord


def append_events(changes: ChangeSet, events: Iterable[TraceRecord], capacity: int) -> None:
    """The oldest events make room."""
    namespace = changes.namespace
    for event in events if capacity else ():
        replace_event(changes, namespace.trace_end, event)
        namespace.trace_end += 1
    remove_events(changes, range(namespace.trace_start, namespace.trace_end - capacity))
    namespace.trace_start = first_kept(namespace, capacity)


def replace_event(changes: ChangeSet, number: int, event: TraceRecord) -> None:
    changes.ledger[_key(number)] = event.SerializeToString()


def remove_events(changes: ChangeSet, numbers: Iterable[int]) -> None:
    changes.ledger.update(dict.fromkeys(map(_key, numbers)))


def first_kept(namespace: NamespaceRecord, capacity: int) -> int:
    return max(namespace.trace_start, namespace.trace_end - capacity)


def read_events(stored: NamespaceReader, first: int) -> Iterator[tuple[int, TraceRecord]]:
    for number, data in read_event_bytes(stored, first):
        yield number, TraceRecord.FromString(data)


def read_event_bytes(stored: NamespaceReader, first: int) -> Iterator[tuple[int, bytes]]:
    """Starting at the first that is kept spares a walk over the deleted ones."""
    return ((unpack(key), data) for key, data in stored.ledger_items(TRACE, _key(first)))


def _key(number: int) -> bytes:
    return TRACE + pack(number)
