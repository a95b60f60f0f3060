"""Holds the trace of retrievals until it is saved, as a search must not wait for the store."""

import threading
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from rearview.v1.trace_pb2 import EFFECT_RETRIEVED, Action
from rearview_server.clock import now_micros
from rearview_server.index.namespaces import View
from rearview_server.index.uses import Owner, owner_of
from rearview_server.limits import TRACE_EXCERPT_CHARACTERS, TRACE_ITEMS_PER_EVENT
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


class Tracer:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        """The events that each namespace keeps."""
        self._lock = threading.Lock()
        self._unsaved: dict[Owner, deque[bytes]] = {}

    def note(self, view: View, retrieval: Retrieval, retrieved: Sequence[Retrieved]) -> None:
        if not self.capacity:
            return
        owner = owner_of(view)
        event = TraceRecord(
            micros=now_micros(),
            action=retrieval.action,
            session_id=retrieval.session_id,
            query=retrieval.query[:TRACE_EXCERPT_CHARACTERS],
            omitted_count=max(len(retrieved) - TRACE_ITEMS_PER_EVENT, 0),
        )
        add = event.items.add
        for name, memory_id, sequence, version, score in islice(retrieved, TRACE_ITEMS_PER_EVENT):
            if name == retrieval.namespace:
                add(effect=EFFECT_RETRIEVED, sequence=sequence, version=version, score=score)
            else:
                add(effect=EFFECT_RETRIEVED, namespace=name, memory_id=memory_id, score=score)
        data = event.SerializeToString()
        with self._lock:
            if owner not in self._unsaved:
                self._unsaved[owner] = deque(maxlen=min(self.capacity, _MOST_UNSAVED))
            self._unsaved[owner].append(data)

    def owners(self) -> list[Owner]:
        with self._lock:
            return list(self._unsaved)

    def take(self, owner: Owner) -> Iterable[TraceRecord]:
        with self._lock:
            return map(TraceRecord.FromString, self._unsaved.pop(owner, ()))
