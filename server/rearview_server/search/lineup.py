"""What the default plan knows of its candidates whatever the query: their form and their order."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rearview.v1.memory_pb2 import KIND_TURN
from rearview_server.index.arrays import NO_ROW, Floats, Ints, Mask, join, locate
from rearview_server.index.traits import has_trait
from rearview_server.search import signals
from rearview_server.search.corpus import Corpus
from rearview_server.storage.entries import Trait

_BYTES_PER_ROW = 140

FORM_SIGNALS = ("too_long", "too_short", "impersonal", "only_asks")


class Lineup:
    """Each array has a value for each of `rows`. A place is a position among them."""

    def __init__(self, corpus: Corpus, rows: Ints) -> None:
        self.rows = rows
        self.nbytes = _BYTES_PER_ROW * len(rows)
        self.is_turn: Mask = corpus.values(lambda index: index.kind, rows) == KIND_TURN
        self.traits = corpus.values(lambda index: index.traits, rows)
        self.event_micros = corpus.values(lambda index: index.event_micros, rows)
        self.speaker = corpus.values(lambda index: index.speaker, rows)
        length = corpus.values(lambda index: index.term_count, rows).astype(np.float32)
        asking = corpus.values(lambda index: index.question_percent, rows) / np.float32(100)
        self.asks: Mask = asking > 0
        # All but the first count against turns only, so a note or a fact has the best of each.
        impersonal = -1.0 * ~has_trait(self.traits, Trait.SPEAKS_OF_SELF)
        self.form: Floats = np.array(
            [signals.verbosity(length), signals.brevity(length), impersonal, -asking], np.float32
        )
        """A row for each of FORM_SIGNALS."""
        self.form[1:] *= self.is_turn

        own = np.arange(len(rows))
        before = _places(corpus, rows, corpus.linked(lambda it: it.sessions.previous, rows), own)
        after = _places(corpus, rows, corpus.linked(lambda it: it.sessions.next, rows), own)
        self.window: Ints = np.array([before.take(before), before, own, after, after.take(after)])
        """The places from two turns before to two after. One with no neighbour here is its own."""

        # A memory that is no turn stands alone, as a session of one.
        sessions = [
            part.index.sessions.of_row.values.take(its) + part.first_session
            for part, its in corpus.split(rows)
        ]
        session = np.where(self.is_turn, join(sessions), corpus.session_count + own)
        self.order = order = session.argsort(kind="stable")
        """The places, by session and then by turn."""
        starts_session = np.diff(session.take(order), prepend=-1) != 0
        self._session_starts = starts_session.nonzero()[0]
        voices = self.speaker * 8 + corpus.values(lambda index: index.role, rows)
        # Distances are measured over all the candidates, as the shortlist has gaps.
        self._in_order = signals.places(
            starts_session.cumsum() - 1,
            rows.take(order),
            length.take(order),
            voices.take(order),
            before.take(order[1:]) == order[:-1],
        )
        self._rank = np.empty_like(order)
        self._rank[order] = own
        self._session = self._in_order.session.take(self._rank)

    @cached_property
    def by_assistant(self) -> Mask:
        return has_trait(self.traits, Trait.BY_ASSISTANT)

    def best_of_session(self, scores: Floats) -> Floats:
        """For each place, and no less than 0."""
        best: Floats = np.maximum.reduceat(scores.take(self.order), self._session_starts)
        return np.maximum(best, 0).take(self._session)

    def in_conversation_order(self, pool: Ints) -> tuple[Ints, signals.Places]:
        kept = self._rank.take(pool)
        kept.sort()
        session, position, run = self._in_order
        places = signals.Places(session.take(kept), position.take(kept), run.take(kept))
        return self.order.take(kept), places


def lineup_of(corpus: Corpus, rows: Ints) -> Lineup:
    """A namespace keeps its last, which serves until it changes or other rows pass the filter."""
    if len(corpus.parts) > 1:
        return Lineup(corpus, rows)
    index = corpus.parts[0].index
    lineup = index.lineup
    if not (isinstance(lineup, Lineup) and lineup.rows.tobytes() == rows.tobytes()):
        index.lineup = lineup = Lineup(corpus, rows)
    return lineup


def _places(corpus: Corpus, rows: Ints, linked: NDArray[Any], own: Ints) -> Ints:
    if len(rows) == corpus.size:
        return np.where(linked == NO_ROW, own, linked)
    places, is_there = locate(rows, linked)
    return np.where(is_there, places, own)
