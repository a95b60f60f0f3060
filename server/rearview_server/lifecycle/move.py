"""One namespace's move to another model.

The new vectors are stored beside the old, a few at a time, and one commit then swaps the two sets.
So a search never meets vectors of two models, and a restart loses one step at most.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from rearview_server.index.namespaces import View
from rearview_server.index.next_index import NextIndex
from rearview_server.index.passages import passages_of
from rearview_server.models.embedder import Embedder, EmbedderError
from rearview_server.models.word_vectors import encode_words
from rearview_server.resources import Resources
from rearview_server.storage.changes import Embedding, Put
from rearview_server.storage.commit import embeds_alike
from rearview_server.storage.records_pb2 import (
    VECTOR_STATE_GIVEN,
    VECTOR_STATE_PENDING,
    MemoryRecord,
    NamespaceRecord,
)
from rearview_server.write.embedding import embed_memories
from rearview_server.write.transaction import Transaction, changing

_MEMORIES_PER_STEP = 32
_PASSAGES_PER_STEP = 64
_MOST_LEFT_OVER = 0.01  # The share that may be swapped with no vector, for the backfill to make.
_PROBE = "A plain sentence, which any model can read."

_Batch = list[tuple[MemoryRecord, list[str]]]
"""With the passages to embed. A memory that has no vector has none: the backfill will see to it."""


class MoveEndedError(Exception):
    """It was given up or has passed to another node, or its namespace was deleted."""


class Move:
    def __init__(self, resources: Resources, record: NamespaceRecord, exact_vectors: int) -> None:
        self.name = record.info.name
        self._resources = resources
        self._identity = _identity(record)
        self._exact_vectors = exact_vectors
        self._last_of_first_pass = math.inf
        self._redone_through = 0
        """How far the second pass has come, over what changed or failed during the first."""

    def is_that_of(self, record: NamespaceRecord | None) -> bool:
        return record is not None and _identity(record) == self._identity

    def step(self, is_stopping: Callable[[], bool]) -> None:
        with self._resources.namespaces.reading(self.name) as view:
            if view is None or not self._goes_on(view.record):
                raise MoveEndedError
            batch = _with_passages(view.stored.records(self._next_sequences(view)))
        embedder, target = self._resources.embedder, view.record.info.reembedding.embedder
        if embedder is None or embedder.name != target:
            raise EmbedderError(
                f"This server's embedder is not {target}. Start it with that one, or call Reembed"
                " again to move to the one that it has."
            )
        if batch:
            self._store(batch, _embed(embedder, batch))
        else:
            self._check_left_overs(view)
            self._finish(view.record, is_stopping)

    def report(self, error: str) -> None:
        with self._changing() as transaction:
            if transaction.info.reembedding.error != error:
                transaction.info.reembedding.error = error
                transaction.changes.keeps_accounts = True

    def _goes_on(self, record: NamespaceRecord) -> bool:
        return self.is_that_of(record) and self._resources.namespaces.is_worker_for(self.name)

    def _next_sequences(self, view: View) -> list[int]:
        record, stored = view.record, view.stored
        fresh = islice(stored.entries(record.reembedded_through), _MEMORIES_PER_STEP)
        sequences = [sequence for sequence, _ in fresh]
        if len(sequences) == _MEMORIES_PER_STEP:
            return sequences
        # Its end is fixed once it is near, or a trickle of writes would keep it going.
        self._last_of_first_pass = min(self._last_of_first_pass, record.last_sequence)
        if sequences and sequences[0] <= self._last_of_first_pass:
            return sequences
        return list(islice(stored.unmoved(self._redone_through), _MEMORIES_PER_STEP))

    def _store(self, batch: _Batch, embeddings: list[Embedding | None]) -> None:
        with self._changing() as transaction:
            changes, record = transaction.changes, transaction.changes.namespace
            for (before, _), embedding in zip(batch, embeddings, strict=True):
                sequence, now = before.sequence, transaction.stored.record(before.sequence)
                if now is not None and now.vector_count:
                    changes.next_vectors[sequence] = (
                        embedding if embeds_alike(before, now) else None
                    )
                if embedding is not None:
                    _adopt_dimension(record, embedding.vectors.shape[1])
                if sequence > record.reembedded_through:
                    record.reembedded_through = sequence
                    record.info.reembedding.done_count += 1
                else:
                    self._redone_through = sequence
            record.info.reembedding.error = ""
            changes.keeps_accounts = True

    def _check_left_overs(self, view: View) -> None:
        count = sum(1 for _ in view.stored.unmoved())
        if count > max(_MEMORIES_PER_STEP, _MOST_LEFT_OVER * view.record.info.memory_count):
            self._redone_through = 0
            raise EmbedderError(
                f"{count:,} memories were refused by the embedder, or changed meanwhile, and are"
                " being tried again."
            )

    def _finish(self, before: NamespaceRecord, is_stopping: Callable[[], bool]) -> None:
        index = NextIndex(self._resources.namespaces, before, self._exact_vectors)
        if not index.build(is_stopping):
            return
        with self._changing(syncs=True) as transaction:
            record, stored = transaction.changes.namespace, transaction.stored
            transaction.new_index = index.caught_up(record)
            later = (sequence for sequence, _ in stored.entries(record.reembedded_through))
            for left_over in stored.records([*stored.unmoved(), *later]):
                _leave_to_backfill(transaction, left_over)
            record.info.embedder = record.info.reembedding.embedder
            record.info.dimension = record.next_dimension
            record.vector_set += 1
            transaction.changes.reconfigures = True
            transaction.changes.clear_move()

    @contextmanager
    def _changing(self, syncs: bool = False) -> Iterator[Transaction]:
        with changing(self._resources.namespaces, self.name, syncs) as transaction:
            if not self._goes_on(transaction.changes.namespace):
                raise MoveEndedError
            yield transaction


def _identity(record: NamespaceRecord) -> tuple[bytes, str, int]:
    move = record.info.reembedding
    return record.incarnation, move.embedder, move.start_time.ToMicroseconds()


def _with_passages(records: Iterable[MemoryRecord]) -> _Batch:
    batch: _Batch = []
    count = 0
    for record in records:
        batch.append((record, passages_of(record.memory) if record.vector_count else []))
        if (count := count + len(batch[-1][1])) >= _PASSAGES_PER_STEP:
            break
    return batch


def _embed(embedder: Embedder, batch: _Batch) -> list[Embedding | None]:
    """A text that the model refuses gets None. If it is the model that fails, this raises."""
    wanted = [(record, passages) for record, passages in batch if passages]
    results = embed_memories(embedder, [passages for _, passages in wanted], None)
    if any(isinstance(result, EmbedderError) for result in results):
        (probe,) = embedder.embed_passages([_PROBE])
        if isinstance(probe, EmbedderError):
            raise probe
    made = {
        record.sequence: _fitted(record, result)
        for (record, _), result in zip(wanted, results, strict=True)
        if isinstance(result, Embedding)
    }
    return [made.get(record.sequence) for record, _ in batch]


def _fitted(record: MemoryRecord, embedding: Embedding) -> Embedding | None:
    """The swap rewrites no record, so each keeps its count of vectors."""
    if len(embedding.vectors) == record.vector_count:
        return embedding
    if record.vector_state != VECTOR_STATE_GIVEN:
        return None
    mean = embedding.vectors.mean(axis=0, keepdims=True)
    return Embedding(mean, [encode_words(list(mean))], embedding.model)


def _adopt_dimension(record: NamespaceRecord, length: int) -> None:
    if record.next_dimension not in (0, length):
        raise EmbedderError(
            f"The embedder gave vectors of {record.next_dimension}, and now of {length}. Cancel the"
            " move, and start it again."
        )
    record.next_dimension = length


def _leave_to_backfill(transaction: Transaction, previous: MemoryRecord) -> None:
    if previous.vector_count:
        record = MemoryRecord()
        record.CopyFrom(previous)
        record.vector_state = VECTOR_STATE_PENDING
        entry = transaction.stored.entry(record.sequence)
        transaction.put_as_is(Put(record, entry, None, previous))
