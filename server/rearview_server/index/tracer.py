"""Holds the trace of retrievals until it is saved, as a search must not wait for the store."""

import threading
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import NamedTuple

from rearview.v1.trace_pb2 import EFFECT_RETRIEVED, Action
from rearview_server.clock import now_micros
from rearview_server.index.namespaces import View
from rearview_server.index.uses import Owner, owner_of
from rearview_server.limits import TRACE_EXCERPT_CHARACTERS, TRACE_ITEMS_PER_EVENT
from rearview_server.precedence import let_searches_pass
from rearview_server.storage.records_pb2 import TraceRecord

# Bounds the work of one saving, which holds the namespace's write lock.
_MOST_UNSAVED = 500


class Retrieval(NamedTuple):
    namespace: str
    """The one that was asked. Those shared with it learn nothing of the call."""
    action: Action.ValueType
    session_id: str
    query: str


class Retrieved(NamedTuple):
    namespace: str
    memory_id: str
    sequence: int
    version: int
    score: float | None = None


_Noted = tuple[int, Retrieval, Sequence[Retrieved], int]
"""The time, what was asked, the first hits, and the count of all."""


class Tracer:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        """The events that each namespace keeps."""
        self._lock = threading.Lock()
        self._unsaved: dict[Owner, deque[_Noted]] = {}

    def note(self, view: View, retrieval: Retrieval, retrieved: Sequence[Retrieved]) -> None:
        if not self.capacity:
            return
        if len(retrieval.query) > TRACE_EXCERPT_CHARACTERS:
            retrieval = retrieval._replace(query=retrieval.query[:TRACE_EXCERPT_CHARACTERS])
        owner = owner_of(view)
        noted = now_micros(), retrieval, retrieved[:TRACE_ITEMS_PER_EVENT], len(retrieved)
        with self._lock:
            if owner not in self._unsaved:
                self._unsaved[owner] = deque(maxlen=min(self.capacity, _MOST_UNSAVED))
            self._unsaved[owner].append(noted)

    def owners(self) -> list[Owner]:
        with self._lock:
            return list(self._unsaved)

    def take(self, owner: Owner) -> Iterable[TraceRecord]:
        with self._lock:
            return starmap(_event, self._unsaved.pop(owner, ()))


def _event(
    micros: int, retrieval: Retrieval, retrieved: Sequence[Retrieved], count: int
) -> TraceRecord:
    let_searches_pass()
    event = TraceRecord(
        micros=micros,
        action=retrieval.action,
        session_id=retrieval.session_id,
        query=retrieval.query,
        omitted_count=count - len(retrieved),
    )
    add = event.items.add
    for name, memory_id, sequence, version, score in retrieved:
        if name == retrieval.namespace:
            add(effect=EFFECT_RETRIEVED, sequence=sequence, version=version, score=score)
        else:
            add(effect=EFFECT_RETRIEVED, namespace=name, memory_id=memory_id, score=score)
    return event
