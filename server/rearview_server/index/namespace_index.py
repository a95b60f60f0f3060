"""Everything that is searched in one namespace.

Each memory has a row, in the order of writing, and keeps it for life. Each version of a memory has
new passages, and postings point at passages. So a change appends, and marks the old passages dead.
"""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rearview.v1.memory_pb2 import STATE_ARCHIVED, STATE_UNSPECIFIED
from rearview_server.index.additions import DATED_PASSAGE, ENTRY_COLUMNS, Addition
from rearview_server.index.arrays import (
    NO_ROW,
    Arrays,
    Column,
    Floats,
    Hashes,
    Ints,
    Mask,
    locate,
    runs,
    under,
    within,
)
from rearview_server.index.assertion_table import Assertions
from rearview_server.index.passage_cache import PassageCache
from rearview_server.index.postings import Matches, Postings
from rearview_server.index.sessions import Sessions
from rearview_server.index.speakers import Speakers
from rearview_server.index.vector_rows import VectorRows
from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.entries import NEVER_EXPIRES
from rearview_server.storage.records_pb2 import IndexEntry

_DEAD_PASSAGES_ALWAYS_TOLERATED = 512
_BYTES_WHEN_EMPTY, _BYTES_PER_HIT, _BYTES_PER_CLAIM = 24_576, 200, 800

ClaimTerms = dict[tuple[int, ...], tuple[frozenset[str], frozenset[str]]]
"""By a memory's claims, as hashes: the terms that ask for its attribute, and those of its value."""


class StoredHit(NamedTuple):
    data: bytes
    """A Hit, with its memory, namespace and tokens."""
    memory_id: str
    sequence: int
    version: int
    tokens: int


class NamespaceIndex:
    """Not locked: its namespace's gate guards it."""

    version: Column
    kind: Column
    state: Column
    """Unspecified for a row that is not live."""
    role: Column
    traits: Column
    question_percent: Column
    event_micros: Column
    expire_micros: Column
    event_day: Column
    supersede_micros: Column
    importance: Column
    standing: Column

    def __init__(self, exact_vectors: int) -> None:
        """Once it has `exact_vectors` vectors, it keeps them quantised."""
        for name, dtype in ENTRY_COLUMNS.items():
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
        self.live_rows = self.live_passages = self.live_terms = 0
        self.terms = Postings(np.uint16)
        # These four point at a memory's first passage.
        self.entities = Postings()
        self.labels = Postings()
        self.numbers = Postings(np.float64)
        self.dates = Column(DATED_PASSAGE)

        # Of all that it holds or has held. They spare a search the look for what is not there.
        self.kinds: set[int] = set()
        self.has_archived = self.has_feedback = False
        self.most_passages = 1
        self.soonest_expiry = NEVER_EXPIRES

        self.sessions = Sessions()
        self.speakers = Speakers()
        self.assertions = Assertions(self.sequence)
        self.vectors = VectorRows(exact_vectors)

        self.codes = PassageCache[bytes](len)
        self.hits = PassageCache[StoredHit](lambda hit: len(hit.data) + _BYTES_PER_HIT)
        self.claim_terms = PassageCache[ClaimTerms](lambda terms: _BYTES_PER_CLAIM * len(terms))
        self.lineup: object = None
        """What a search has worked out from the columns. Any change drops it."""
        self.unsaved_changes = 0
        self.holds_purged = False
        """Its dead passages include some that must not reach the disk again, so it is not saved."""

    def __len__(self) -> int:
        return len(self.sequence.values)

    @property
    def nbytes(self) -> int:
        return _BYTES_WHEN_EMPTY + sum(getattr(part, "nbytes", 0) for part in vars(self).values())

    @property
    def cached_bytes(self) -> int:
        """The part of `nbytes` that searches add to."""
        caches = self.codes.nbytes + self.hits.nbytes + self.claim_terms.nbytes
        return caches + self.assertions.cached_bytes + getattr(self.lineup, "nbytes", 0)

    @property
    def has_long(self) -> bool:
        return self.most_passages > 1

    @property
    def all_postings(self) -> list[Postings]:
        return [self.terms, self.entities, self.labels, self.numbers, self.assertions.postings]

    def find(self, postings: Postings, keys: Hashes) -> Matches:
        """The live postings of these keys, with rows for documents."""
        which, passages, values = postings.find(keys)
        rows = self.row_of_passage.values.take(passages)
        if self.live_passages == len(self.row_of_passage):
            return Matches(which, rows, values)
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

    def rows_of(self, sequences: Ints | Sequence[int]) -> Ints:
        """For memories that it holds, or has held."""
        return self.sequence.values.searchsorted(sequences)

    def known_rows(self, sequences: Sequence[int]) -> Ints:
        """As `rows_of`, but it leaves out the memories that it has never held."""
        rows, is_there = locate(self.sequence.values, np.array(sequences, np.int64))
        return rows[is_there]

    def is_mostly_dead(self, further_removals: int = 0) -> bool:
        live = self.live_passages - further_removals
        return len(self.row_of_passage) - live > max(_DEAD_PASSAGES_ALWAYS_TOLERATED, live)

    def prepare(self, changes: ChangeSet) -> Callable[[], None] | None:
        """Gives the step that applies them, or None if the index is to be dropped.

        Loading it again is also what sheds dead passages. Searches may go on during this.
        """
        is_emptied = changes.reconfigures and not changes.namespace.info.memory_count
        if changes.erases or is_emptied or self.is_mostly_dead(len(changes.removals)):
            return None
        batch = [(put.record.sequence, put.entry) for put in changes.puts]
        vectors = [put.embedding.vectors for put in changes.puts if put.embedding]
        put = self.prepare_puts(batch, np.concatenate(vectors) if vectors else None)

        def apply() -> None:
            if changes.removals:
                self.remove(self.rows_of([record.sequence for record in changes.removals]))
            put()

        return apply

    def prepare_puts(
        self, batch: Sequence[tuple[int, IndexEntry]], vectors: Floats | None
    ) -> Callable[[], None]:
        """`vectors` are those of the entries, one after another."""
        if not batch:
            return lambda: None
        addition = Addition(self, batch)
        counts = np.array([entry.vector_count for _, entry in batch])
        add_vectors = None if vectors is None else self.vectors.prepare(vectors)

        def put() -> None:
            rows = self._add(addition)
            if add_vectors is not None:
                add_vectors(rows, counts)

        return put

    def remove(self, rows: Ints) -> None:
        self._retire(rows)
        for row in rows.tolist():
            self.sessions.leave(row)
        self.unsaved_changes += len(rows)
        self.lineup = None

    def mark_retrieved(self, rows: Ints, micros: Sequence[int] | int) -> None:
        self._freshen(rows, micros)
        self.was_retrieved.values[rows] = True

    def mark_retrieved_now(self, sequences: Sequence[int], now_micros: int) -> None:
        rows = self.rows_of(sequences)
        self.used_micros.values[rows] = now_micros
        self.was_retrieved.values[rows] = True

    def saved(self) -> Arrays:
        """Under the write lock. What could change afterwards is copied."""
        arrays = {
            "counts": np.array([self.live_rows, self.live_passages, self.live_terms]),
            **under("speakers", self.speakers.names(self.speaker.values[self.is_live.values])),
            **{name: it.values.copy() for name, it in vars(self).items() if isinstance(it, Column)},
        }
        for name, part in vars(self).items():
            if hasattr(part, "saved"):
                arrays |= under(name, part.saved())
        return arrays

    def restore(self, arrays: Arrays) -> None:
        self.live_rows, self.live_passages, self.live_terms = arrays["counts"].tolist()
        for name, part in vars(self).items():
            if isinstance(part, Column):
                part.adopt(arrays[name])
            elif hasattr(part, "restore"):
                part.restore(within(name, arrays))
        self._note_what_is_held(slice(None))

    def _add(self, new: Addition) -> Ints:
        rows = self._claim_rows(new)
        for name in ENTRY_COLUMNS:
            getattr(self, name).values[rows] = new.numbers[name]
        self.is_live.values[rows] = True
        self.speaker.values[rows] = list(map(self.speakers.number, new.speakers))
        self._freshen(rows, new.numbers["update_micros"])
        self.assertions.add(rows, new.assertions)

        self.first_passage.values[rows] = new.first_passages
        self.passage_count.values[rows] = new.passage_counts
        self.term_count.values[rows] = new.term_counts
        self.row_of_passage.extend(rows.repeat(new.passage_counts))
        self.passage_length.extend(new.passage_lengths)
        self.live_rows += len(rows)
        self.live_passages += len(new.passage_lengths)
        self.live_terms += int(new.term_counts.sum())

        self.terms.segments, self.entities.segments = new.terms, new.entities
        self.labels.segments, self.numbers.segments = new.labels, new.compared
        self.dates.extend(new.dates)
        self._note_what_is_held(rows)
        self.unsaved_changes += len(rows)
        self.lineup = None
        return rows

    def _note_what_is_held(self, rows: Ints | slice) -> None:
        self.kinds.update(np.bincount(self.kind.values[rows]).nonzero()[0].tolist())
        self.has_archived |= STATE_ARCHIVED in self.state.values[rows]
        self.has_feedback |= bool(np.count_nonzero(self.standing.values[rows]))
        self.most_passages = int(self.passage_count.values[rows].max(initial=self.most_passages))
        soonest = self.expire_micros.values[rows].min(initial=self.soonest_expiry)
        self.soonest_expiry = int(soonest)

    def _freshen(self, rows: Ints, micros: NDArray[Any] | Sequence[int] | int) -> None:
        self.used_micros.values[rows] = np.maximum(self.used_micros.values[rows], micros)

    def _claim_rows(self, new: Addition) -> Ints:
        is_new = new.sequences > (self.sequence.values[-1] if len(self) else 0)
        are_new: list[bool] = is_new.tolist()
        if count := sum(are_new):
            for column in self._row_columns:
                column.pad(count, 0)
            self.sequence.values[-count:] = new.sequences[is_new]
            self.assertions.grow(count)
            self.vectors.grow(count)
            self.sessions.append(
                list(compress(new.sessions, are_new)), list(compress(new.are_turns, are_new))
            )
        rows = self.rows_of(new.sequences)
        if count < len(rows):
            self._retire(rows[~is_new])
            for place in (~is_new).nonzero()[0].tolist():
                self.sessions.place(int(rows[place]), new.sessions[place], new.are_turns[place])
        return rows

    def _retire(self, rows: Ints) -> None:
        passages = runs(self.first_passage.values[rows], self.passage_count.values[rows])
        self.row_of_passage.values[passages] = NO_ROW
        self.live_rows -= len(rows)
        self.live_passages -= len(passages)
        self.live_terms -= int(self.term_count.values[rows].sum())
        self.is_live.values[rows] = False
        self.state.values[rows] = STATE_UNSPECIFIED
        self.assertions.remove(rows)
        self.vectors.remove(rows)
