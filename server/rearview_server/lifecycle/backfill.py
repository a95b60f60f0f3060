"""Embeds the memories that were stored without their vectors."""

import logging
import threading
import time
from dataclasses import dataclass

from rearview.v1.admin_service_pb2 import VECTOR_SOURCE_CALLER, Namespace
from rearview_server.background import BackgroundLoop
from rearview_server.errors import CallError
from rearview_server.index.namespaces import View
from rearview_server.index.passages import passages_of
from rearview_server.index.vector_space import adopt_dimension, choose_embedder, is_embedded_by
from rearview_server.models.embedder import Embedder, EmbedderError
from rearview_server.resources import Resources
from rearview_server.storage import keys
from rearview_server.storage.changes import ChangeSet, Embedding, Put
from rearview_server.storage.reader import read_namespaces_with
from rearview_server.storage.records_pb2 import (
    VECTOR_STATE_EMBEDDED,
    VECTOR_STATE_PENDING,
    MemoryRecord,
    NamespaceRecord,
)
from rearview_server.telemetry.redaction import namespace_hash
from rearview_server.write.embedding import embed_memories
from rearview_server.write.transaction import changing

log = logging.getLogger(__name__)

_MEMORIES_PER_STEP = 32
_PASSAGES_PER_STEP = 64
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 60.0


@dataclass(slots=True)
class _Progress:
    due: float
    pause: float = _FIRST_PAUSE_SECONDS
    after_sequence: int = 0
    """Each pass goes on from here, so a text that always fails holds up no other."""


class Backfill:
    def __init__(self, resources: Resources) -> None:
        self.loop = BackgroundLoop("backfill", self._step)
        self._resources = resources
        self._lock = threading.Lock()
        waiting = read_namespaces_with(resources.namespaces.database, keys.PENDING_VECTORS)
        self._namespaces = {record.info.name: _Progress(due=0) for record in waiting}
        self._pending = {it.info.name: it.info.pending_vector_count for it in waiting}

    @property
    def pending_count(self) -> int:
        """The memories that await their vectors, in all namespaces."""
        return sum(self._pending.copy().values())

    def count(self, name: str, record: NamespaceRecord | None) -> None:
        if record is not None and record.info.pending_vector_count:
            self._pending[name] = record.info.pending_vector_count
        else:
            self._pending.pop(name, None)

    def notice(self, changes: ChangeSet) -> None:
        self.count(changes.namespace.info.name, None if changes.erases else changes.namespace)
        has_moved = changes.drops_idle_vectors and changes.namespace.info.pending_vector_count
        if has_moved or any(it.record.vector_state == VECTOR_STATE_PENDING for it in changes.puts):
            self.take_up(changes.namespace)

    def take_up(self, record: NamespaceRecord) -> None:
        if record.info.pending_vector_count:
            due = time.monotonic() + _FIRST_PAUSE_SECONDS
            with self._lock:
                self._namespaces.setdefault(record.info.name, _Progress(due))
            self.loop.wake()

    def _step(self) -> float | None:
        with self._lock:
            if not self._namespaces:
                return None
            name, progress = min(self._namespaces.items(), key=lambda item: item[1].due)
        if (wait := progress.due - time.monotonic()) > 0:
            return wait
        # Set first, so that a namespace that raises gives way to the others.
        progress.due = time.monotonic() + _LONGEST_PAUSE_SECONDS
        if self._fill_some(name, progress):
            progress.due, progress.pause = time.monotonic(), _FIRST_PAUSE_SECONDS
        else:
            progress.due = time.monotonic() + progress.pause
            progress.pause = min(2 * progress.pause, _LONGEST_PAUSE_SECONDS)
        return 0

    def _fill_some(self, name: str, progress: _Progress) -> bool:
        with self._resources.namespaces.reading(name) as view:
            embedder = self._resources.embedder_for(view.record.info) if view else None
            is_ours = self._resources.namespaces.is_worker_for(name)
            if not (view and embedder and is_ours and can_fill(view.record.info, embedder)):
                # Under the gate, so that no pending vector can land between the test and this.
                with self._lock:
                    del self._namespaces[name]
                return False
        batch = self._next_batch(view, progress)
        if not batch:
            return False
        results = embed_memories(embedder, [passages for _, passages in batch], None)
        done = [
            (record, result)
            for (record, _), result in zip(batch, results, strict=True)
            if isinstance(result, Embedding)
        ]
        try:
            self._store(embedder, name, done)
            if errors := [result for result in results if isinstance(result, EmbedderError)]:
                raise errors[0]
        except (EmbedderError, CallError) as error:
            log.warning(
                "Vectors of namespace %s are still missing: %s", namespace_hash(name), error
            )
            return False
        return True

    def _next_batch(self, view: View, progress: _Progress) -> list[tuple[MemoryRecord, list[str]]]:
        pending = view.stored.pending_vectors
        sequences = pending(progress.after_sequence, _MEMORIES_PER_STEP) or pending(
            0, _MEMORIES_PER_STEP
        )
        batch, passage_count = [], 0
        for record in view.stored.records(sequences):
            batch.append((record, passages := passages_of(record.memory)))
            progress.after_sequence = record.sequence
            if (passage_count := passage_count + len(passages)) >= _PASSAGES_PER_STEP:
                break
        return batch

    def _store(
        self, embedder: Embedder, name: str, done: list[tuple[MemoryRecord, Embedding]]
    ) -> None:
        with changing(self._resources.namespaces, name) as transaction:
            if not can_fill(transaction.info, embedder):
                return
            choose_embedder(transaction.info, embedder, brings_vectors=False)
            for previous, embedding in done:
                is_unchanged = transaction.stored.record(previous.sequence) == previous
                if not is_unchanged or previous.vector_state != VECTOR_STATE_PENDING:
                    continue
                adopt_dimension(transaction.info, embedding.vectors.shape[1], "")
                record = MemoryRecord()
                record.CopyFrom(previous)
                record.vector_state = VECTOR_STATE_EMBEDDED
                entry = transaction.stored.entry(record.sequence)
                transaction.put_as_is(Put(record, entry, embedding, previous))


def can_fill(info: Namespace, embedder: Embedder) -> bool:
    is_open = not info.embedder and info.settings.vector_source != VECTOR_SOURCE_CALLER
    return info.pending_vector_count > 0 and (is_open or is_embedded_by(info, embedder))
