"""What a plan produces, and how it picks the rows that are worth scoring."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rearview_server.index.arrays import Ints, Mask, distinct
from rearview_server.search.corpus import Corpus

# Up to so many memories pass the filter, every one is scored. Past it, each signal nominates some.
_MOST_SCORED_IN_FULL = 4096
_LEAST_NOMINATED = 128
_SCORE_DECIMALS = 5  # Closer scores than this tie, whatever rounding did to them.


@dataclass
class Ranking:
    rows: Ints
    """Sorted by number, not by score."""
    signals: Sequence[tuple[str, int | None]]
    """The name of each, and its position if it is a sub-query."""
    raw_scores: NDArray[np.float64]
    shares: NDArray[np.float64]
    """What each signal adds to the score of each row."""
    query_dates: Sequence[tuple[date, date]] = ()

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        scores: NDArray[np.float64] = np.add.reduce(self.shares, axis=0)
        return scores.round(_SCORE_DECIMALS)

    def best_first(self, corpus: Corpus, count: int | None = None) -> Ints:
        """Places. Of equal scores the latest event comes first, and then the last written."""
        scores, rows = self.scores, self.rows
        if count is None or len(rows) <= 8 * count:
            event_times = corpus.values(lambda index: index.event_micros, rows)
            return np.lexsort((event_times, scores))[::-1][:count]
        places = (scores >= np.partition(scores, -count)[-count]).nonzero()[0]
        event_times = corpus.values(lambda index: index.event_micros, rows.take(places))
        best: Ints = places.take(np.lexsort((event_times, scores.take(places)))[::-1][:count])
        return best

    def plus(self, name: str, shares: NDArray[Any], raw_scores: NDArray[Any]) -> "Ranking":
        return Ranking(
            self.rows,
            [*self.signals, (name, None)],
            np.concatenate((self.raw_scores, raw_scores[np.newaxis])),
            np.concatenate((self.shares, shares[np.newaxis])),
            self.query_dates,
        )

    def only(self, kept: Mask) -> "Ranking":
        if np.count_nonzero(kept) == len(kept):
            return self
        return replace(
            self,
            rows=self.rows[kept],
            raw_scores=self.raw_scores[:, kept],
            shares=self.shares[:, kept],
        )

    def including(self, rows: Sequence[int]) -> "Ranking":
        """Those that are new score 0."""
        if not (missing := set(rows).difference(self.rows.tolist())):
            return self
        new = np.array(sorted(missing))
        places = self.rows.searchsorted(new)
        return replace(
            self,
            rows=np.insert(self.rows, places, new),
            raw_scores=np.insert(self.raw_scores, places, 0, axis=1),
            shares=np.insert(self.shares, places, 0, axis=1),
        )


def candidates(corpus: Corpus, limit: int, nominate: Callable[[int], Iterable[Ints]]) -> Ints:
    """`nominate` takes how many rows to offer for each signal."""
    if np.count_nonzero(corpus.allowed) <= _MOST_SCORED_IN_FULL:
        return corpus.allowed.nonzero()[0]
    nominated = nominate(max(_LEAST_NOMINATED, 2 * limit))
    return distinct(np.concatenate([np.empty(0, np.int64), *nominated]))


def last_written(count: int, among: Mask) -> Ints:
    """It looks no further back than it must."""
    reach = 8 * count
    while len(found := among[-reach:].nonzero()[0]) < count and reach < len(among):
        reach *= 8
    return found[-count:] + max(len(among) - reach, 0)


def scaled(scores: NDArray[Any]) -> NDArray[Any]:
    """So that the best is 1."""
    best = np.maximum.reduce(scores, initial=0)
    return scores / best if best > 0 else scores
