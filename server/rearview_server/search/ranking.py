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


class Ranking(NamedTuple):
    rows: Ints
    """Sorted by number, not by score."""
    signals: Sequence[tuple[str, int | None]]
    """The name of each, and its position if it is a sub-query."""
    raw_scores: NDArray[np.float64]
    shares: NDArray[np.float64]
    """What each signal adds to the score of each row."""
    query_dates: Sequence[tuple[date, date]] = ()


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
