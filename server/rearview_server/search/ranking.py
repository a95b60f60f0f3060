"""What a plan produces, and how it picks the rows that are worth scoring."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rearview_server.index.arrays import Floats, Ints, Mask, top
from rearview_server.search.corpus import Corpus

# Up to so many memories pass the filter, every one is scored. Past it, each signal nominates some.
_MOST_SCORED_IN_FULL = 4096
_LEAST_NOMINATED = 128
_SCORE_DECIMALS = 5  # Closer scores than this tie, whatever rounding did to them.


class Ranking(NamedTuple):
    rows: Ints
    """Sorted by number, not by score."""
    signals: Sequence[tuple[str, int | None]]
    """The name of each, and its position if it is a sub-query."""
    raw_scores: NDArray[np.float64]
    shares: NDArray[np.float64]
    """What each signal adds to the score of each row."""
    query_dates: Sequence[tuple[date, date]] = ()

    @property
    def scores(self) -> NDArray[np.float64]:
        scores: NDArray[np.float64] = self.shares.sum(axis=0).round(_SCORE_DECIMALS)
        return scores

    def best_first(self, corpus: Corpus) -> Ints:
        """Places. Of equal scores the latest event comes first, and then the last written."""
        event_times = corpus.values(lambda index: index.event_micros, self.rows)
        return np.lexsort((event_times, self.scores))[::-1]

    def plus(self, name: str, shares: NDArray[Any], raw_scores: NDArray[Any]) -> "Ranking":
        return self._replace(
            signals=[*self.signals, (name, None)],
            raw_scores=np.vstack((self.raw_scores, raw_scores)),
            shares=np.vstack((self.shares, shares)),
        )

    def only(self, kept: Mask) -> "Ranking":
        return self._replace(
            rows=self.rows[kept], raw_scores=self.raw_scores[:, kept], shares=self.shares[:, kept]
        )

    def including(self, rows: Sequence[int]) -> "Ranking":
        """Those that are new score 0."""
        new = np.setdiff1d(np.array(rows, np.int64), self.rows)
        places = self.rows.searchsorted(new)
        return self._replace(
            rows=np.insert(self.rows, places, new),
            raw_scores=np.insert(self.raw_scores, places, 0, axis=1),
            shares=np.insert(self.shares, places, 0, axis=1),
        )


def candidates(corpus: Corpus, limit: int, nominate: Callable[[int], Iterable[Ints]]) -> Ints:
    """`nominate` takes how many rows to offer for each signal."""
    if np.count_nonzero(corpus.allowed) <= _MOST_SCORED_IN_FULL:
        return np.flatnonzero(corpus.allowed)
    nominated = nominate(max(_LEAST_NOMINATED, 2 * limit))
    return np.unique(np.concatenate([np.empty(0, np.int64), *nominated]))


def best_rows(scores: Floats, count: int, among: Mask) -> Ints:
    """The rows with the highest scores above 0. Of those that tie, the last written are kept."""
    rows = np.flatnonzero(among & (scores > 0))
    return rows[top(scores[rows] * (1 + rows * 1e-15), count)]


def scaled(scores: NDArray[Any]) -> NDArray[Any]:
    """So that the best is 1."""
    best = scores.max(initial=0)
    return scores / best if best > 0 else scores
