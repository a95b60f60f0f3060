"""Finds the events of a trace whose stored bytes hold certain marks, and reads few of the others.

Events are taken in pages. A page that is full gains no words, so a copy of its bytes can stand for
it: if a mark is not in the copy, it is not in the store.
"""

import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator
from itertools import takewhile

from rearview_server.limits import MIB
from rearview_server.precedence import let_searches_pass
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import NamespaceRecord, TraceRecord
from rearview_server.storage.trace import read_event_bytes

_PAGE_EVENTS = 32
_BUDGET_BYTES = 8 * MIB
_BYTES_PER_PAGE = 200
# With more, to parse every event is quicker.
_MOST_MARKS = 32

_PageKey = tuple[bytes, int]


def events_with(
    stored: NamespaceReader, namespace: NamespaceRecord, marks: Collection[bytes]
) -> Iterator[tuple[int, TraceRecord]]:
    """Those that hold a mark, and perhaps others. The caller holds the write lock."""
    marks = marks if len(marks) <= _MOST_MARKS else [b""]
    start, end = namespace.trace_start, namespace.trace_end
    for first in range(start - start % _PAGE_EVENTS, end, _PAGE_EVENTS):
        key = namespace.incarnation, first
        if (copy := _PAGES.get(key)) is not None and not _holds(copy, marks):
            continue
        if first > start:
            let_searches_pass()
        events = _page(stored, max(first, start), first + _PAGE_EVENTS)
        copy = b"".join(data for _, data in events)
        if _holds(copy, marks):
            _PAGES.set(key, None)  # Its words may be about to go.
            marked = ((number, data) for number, data in events if _holds(data, marks))
            yield from ((number, TraceRecord.FromString(data)) for number, data in marked)
        elif first + _PAGE_EVENTS <= end:
            _PAGES.set(key, copy)


def _page(stored: NamespaceReader, start: int, end: int) -> list[tuple[int, bytes]]:
    return list(takewhile(lambda event: event[0] < end, read_event_bytes(stored, start)))


def _holds(data: bytes, marks: Collection[bytes]) -> bool:
    return any(map(data.__contains__, marks))


class _Pages:
    """The least recently used leave first."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._copies: OrderedDict[_PageKey, bytes] = OrderedDict()
        self._bytes = 0

    def get(self, key: _PageKey) -> bytes | None:
        with self._lock:
            if (copy := self._copies.get(key)) is not None:
                self._copies.move_to_end(key)
            return copy

    def set(self, key: _PageKey, copy: bytes | None) -> None:
        with self._lock:
            if key in self._copies:
                self._bytes -= len(self._copies.pop(key)) + _BYTES_PER_PAGE
            if copy is not None:
                self._copies[key] = copy
                self._bytes += len(copy) + _BYTES_PER_PAGE
            while self._bytes > _BUDGET_BYTES:
                self._bytes -= len(self._copies.popitem(last=False)[1]) + _BYTES_PER_PAGE


# Incarnations are random, so one cache serves any number of stores.
_PAGES = _Pages()
