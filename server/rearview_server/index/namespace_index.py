"""Everything that is searched in one namespace.

Each memory has a row, in the order of writing, and keeps it for life. Each version of a memory has
new passages, and postings point at passages. So a change appends, and marks the old passages dead.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rearview.v1.memory_pb2 import KIND_TURN
from rearview_server.index.arrays import Column, Floats, Hashes, Ints, Mask, runs
from rearview_server.index.assertions import Assertions
from rearview_server.index.code_cache import CodeCache
from rearview_server.index.postings import Matches, Postings
from rearview_server.index.sessions import NO_ROW, Sessions
from rearview_server.index.speakers import Speakers
from rearview_server.index.vector_rows import VectorRows
from rearview_server.storage import entries as packed
from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.records_pb2 import IndexEntry

_ENTRY_COLUMNS = {
    "version": np.uint32,
    "kind": np.uint8,
    "state": np.uint8,
    "role": np.uint8,
    "traits": np.uint8,
    "question_percent": np.uint8,
    "event_micros": np.int64,
    "expire_micros": np.int64,
    "event_day": np.int32,
    "supersede_micros": np.int64,
    "importance": np.float32,
    "standing": np.float32,
}
_DATED_PASSAGE = np.dtype([("passage", "<i4"), ("first", "<i4"), ("last", "<i4")])
_DEAD_PASSAGES_ALWAYS_TOLERATED = 512
_BYTES_WHEN_EMPTY = 16_384


class NamespaceIndex:
    """Not locked: its namespace's gate guards it."""

    version: Column
    kind: Column
    state: Column
    role: Column
    traits: Column
    question_percent: Column
    event_micros: Column
    expire_micros: Column
    event_day: Column
    supersede_micros: Column
    importance: Column
    standing: Column

    def __init__(self) -> None:
        for name, dtype in _ENTRY_COLUMNS.items():
            setattr(self, name, Column(dtype))
        self.sequence = Column(np.int64)
        self.is_live = Column(np.bool_)
        self.used_micros = Column(np.int64)
        """When it was last stored or retrieved. Searches write to it, and a race loses nothing."""
        self.was_retrieved = Column(np.bool_)
        self.speaker = Column(np.int32)
        self.term_count = Column(np.int32)
        self.first_passage = Column(np.int32)
        self.passage_count = Column(np.int32)
        self._row_columns = [it for it in vars(self).values() if isinstance(it, Column)]

        self.row_of_passage = Column(np.int32)
        self.passage_length = Column(np.float32)
        self.live_passages = 0
        self.live_terms = 0
        self.terms = Postings(np.uint16)
        # These four point at a memory's first passage.
        self.entities = Postings()
        self.labels = Postings()
        self.numbers = Postings(np.float64)
        self.dates = Column(_DATED_PASSAGE)

        self.sessions = Sessions()
        self.speakers = Speakers()
        self.assertions = Assertions()
        self.vectors: VectorRows | None = None
        self.codes = CodeCache()

    def __len__(self) -> int:
        return len(self.sequence)

    @property
    def nbytes(self) -> int:
        return _BYTES_WHEN_EMPTY + sum(getattr(part, "nbytes", 0) for part in vars(self).values())

    def find(self, postings: Postings, keys: Hashes) -> Matches:
        """The live postings of these keys, with rows for documents."""
        which, passages, values = postings.find(keys)
        rows = self.row_of_passage.values[passages]
        live = rows != NO_ROW
        return Matches(which[live], rows[live], values[live])

    def mask_of(self, rows: NDArray[Any]) -> Mask:
        mask = np.zeros(len(self), np.bool_)
        mask[rows] = True
        return mask

    def in_session(self, session_hash: int) -> Mask:
        number = self.sessions.number(session_hash)
        mask: Mask = self.sessions.of_row.values == (-1 if number is None else number)
        return mask

    def graph_owners(self) -> Ints:
        """The sequence and version of the memory in each slot of the graph, or zeros."""
        assert self.vectors is not None
        rows = self.vectors.row_of_slot.values[: self.vectors.faiss.graph_size]
        owners = np.column_stack((self.sequence.values[rows], self.version.values[rows]))
        owners[rows == NO_ROW] = 0
        return owners

    def can_apply(self, changes: ChangeSet) -> bool:
        """If not, the index is dropped. Loading it again is also what sheds dead passages."""
        if changes.erases or (changes.reconfigures and not changes.namespace.info.memory_count):
            return False
        live = self.live_passages - len(changes.removals)
        return len(self.row_of_passage) - live <= max(_DEAD_PASSAGES_ALWAYS_TOLERATED, live)

    def apply(self, changes: ChangeSet) -> None:
        if changes.removals:
            self._retire(gone := self.rows_of([record.sequence for record in changes.removals]))
            for row in gone.tolist():
                self.sessions.leave(row)
        if changes.puts:
            rows = self.put_entries([(put.record.sequence, put.entry) for put in changes.puts])
            counts = np.array([put.entry.vector_count for put in changes.puts])
            if vectors := [put.embedding.vectors for put in changes.puts if put.embedding]:
                self.add_vectors(rows, counts, np.concatenate(vectors))

    def put_entries(self, batch: Sequence[tuple[int, IndexEntry]]) -> Ints:
        """Indexes all but the vectors, and returns the rows. New sequences come in order."""
        sequences, entries = zip(*batch, strict=True)
        rows = self._claim_rows(np.array(sequences))
        for name in _ENTRY_COLUMNS:
            getattr(self, name).values[rows] = [getattr(entry, name) for entry in entries]
        self.is_live.values[rows] = True
        self.speaker.values[rows] = [self.speakers.number(entry.speaker) for entry in entries]
        self._freshen(rows, [entry.update_micros for entry in entries])
        for row, (sequence, entry) in zip(rows.tolist(), batch, strict=True):
            self.sessions.place(row, entry.session, entry.kind == KIND_TURN)
            self.assertions.add(sequence, entry)
        self._add_postings(self._add_passages(rows, entries), entries)
        return rows

    def add_vectors(self, rows: Ints, counts: Ints, vectors: Floats) -> None:
        if self.vectors is None:
            self.vectors = VectorRows(vectors.shape[1])
            self.vectors.grow_to(len(self))
        self.vectors.add(rows, counts, vectors)

    def mark_retrieved(self, rows: Ints, micros: Sequence[int] | int) -> None:
        self._freshen(rows, micros)
        self.was_retrieved.values[rows] = True

    def rows_of(self, sequences: Ints | Sequence[int]) -> Ints:
        """For memories that it holds, or has held."""
        return self.sequence.values.searchsorted(sequences)

    def _freshen(self, rows: Ints, micros: Sequence[int] | int) -> None:
        self.used_micros.values[rows] = np.maximum(self.used_micros.values[rows], micros)

    def _claim_rows(self, sequences: Ints) -> Ints:
        is_new = sequences > (self.sequence.values[-1] if len(self) else 0)
        if not is_new.all():
            self._retire(self.rows_of(sequences[~is_new]))
        if count := int(is_new.sum()):
            blank = np.zeros(count, np.uint8)
            for column in self._row_columns:
                column.extend(blank)
            self.sequence.values[-count:] = sequences[is_new]
            self.sessions.grow(count)
            if self.vectors is not None:
                self.vectors.grow_to(len(self))
        return self.rows_of(sequences)

    def _retire(self, rows: Ints) -> None:
        passages = runs(self.first_passage.values[rows], self.passage_count.values[rows])
        self.row_of_passage.values[passages] = NO_ROW
        self.live_passages -= len(passages)
        self.live_terms -= int(self.term_count.values[rows].sum())
        self.is_live.values[rows] = False
        self.assertions.remove(self.sequence.values[rows].tolist())
        if self.vectors is not None:
            self.vectors.remove(rows)

    def _add_passages(self, rows: Ints, entries: Sequence[IndexEntry]) -> Ints:
        """Returns the first passage of each entry."""
        lengths, counts = _unpack([entry.passage_lengths for entry in entries], packed.LENGTH)
        offsets = np.cumsum(counts) - counts
        firsts: Ints = len(self.row_of_passage) + offsets
        self.first_passage.values[rows], self.passage_count.values[rows] = firsts, counts
        self.term_count.values[rows] = np.add.reduceat(lengths, offsets, dtype=np.int64)
        self.row_of_passage.extend(rows.repeat(counts))
        self.passage_length.extend(lengths)
        self.live_passages += len(lengths)
        self.live_terms += int(lengths.sum())
        return firsts

    def _add_postings(self, firsts: Ints, entries: Sequence[IndexEntry]) -> None:
        terms, counts = _unpack([entry.terms for entry in entries], packed.TERM)
        self.terms.add(terms["key"], firsts.repeat(counts) + terms["passage"], terms["count"])
        keys, counts = _unpack([entry.entities for entry in entries], packed.HASH)
        self.entities.add(keys, firsts.repeat(counts))
        keys, counts = _unpack([entry.labels for entry in entries], packed.HASH)
        self.labels.add(keys, firsts.repeat(counts))
        numbers, counts = _unpack([entry.numbers for entry in entries], packed.NUMBER)
        self.numbers.add(numbers["key"], firsts.repeat(counts), numbers["value"])
        ranges, counts = _unpack([entry.day_ranges for entry in entries], packed.DAY_RANGE)
        dates = np.empty(len(ranges), _DATED_PASSAGE)
        dates["passage"] = firsts.repeat(counts)
        dates["first"], dates["last"] = ranges["first"], ranges["last"]
        self.dates.extend(dates)


def _unpack(fields: list[bytes], dtype: np.dtype[Any]) -> tuple[NDArray[Any], Ints]:
    """The items of all the fields, and how many each field held."""
    sizes = np.fromiter(map(len, fields), np.int64, len(fields))
    return np.frombuffer(b"".join(fields), dtype), sizes // dtype.itemsize
