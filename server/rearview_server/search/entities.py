"""Scores memories by the entities that they share with a query, rare ones most."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rearview_server.index.arrays import Ints, hashes, join, locate
from rearview_server.index.bm25 import rarity
from rearview_server.search.corpus import Corpus
from rearview_server.search.graph import Graph
from rearview_server.search.tally import Tally
from rearview_server.storage.entries import hash_of

_SHARE_FOR_EACH_HOP = 0.5
_MOST_RELATED = 256

_Scored = tuple[Ints, NDArray[np.float64]]
"""Sorted rows, and the score of each."""
_NOTHING: _Scored = np.empty(0, np.int64), np.empty(0)


class Entities:
    """A row scores the summed rarity of the entities that it has. One that only it has is 1."""

    depth = 1

    def __init__(self, corpus: Corpus, entity_keys: Sequence[str], hops: int = 0) -> None:
        self._corpus = corpus
        named = list(map(hash_of, entity_keys))
        self._rows, self._scores = _scored(corpus, named, hops) if named else _NOTHING

    def __bool__(self) -> bool:
        return bool(len(self._rows))

    def scores(self, rows: Ints) -> NDArray[np.float64]:
        if not self:
            return np.zeros(len(rows))
        places, is_there = locate(self._rows, rows)
        return self._scores.take(places, mode="clip") * is_there

    @cached_property
    def tally(self) -> Tally:
        return Tally.of_rows(self._corpus, self._rows, self._scores)


def _scored(corpus: Corpus, named: list[int], hops: int) -> _Scored:
    found = [_summed(corpus, named)]
    if not (hops or corpus.has_aliases):
        return found[0]
    reached = Graph(corpus).walk(named, hops, len(named) + _MOST_RELATED).distances
    # A related entity may be rarer than the one asked for, and must still count for less.
    best = found[0][1].max(initial=0)
    for distance in range(hops + 1):
        related = {it for (it, _), far in reached.items() if far == distance}.difference(named)
        rows, more = _summed(corpus, list(related))
        if len(rows):
            found.append((rows, more * (best / more.max() * _SHARE_FOR_EACH_HOP**distance)))
    return _by_row(np.maximum, *map(np.concatenate, zip(*found, strict=True)))


def _summed(corpus: Corpus, entities: list[int]) -> _Scored:
    found = [(it, it.index.find(it.index.entities, hashes(entities))) for it in corpus.parts]
    which = join([matches.which for _, matches in found])
    rows = join([matches.documents + part.start for part, matches in found])
    population = sum(part.index.live_rows for part in corpus.parts)
    weights = rarity(np.bincount(which), population) / rarity(np.ones(1), max(population, 1))
    return _by_row(np.add, rows.astype(np.int64), weights[which])


def _by_row(combine: np.ufunc, rows: Ints, scores: NDArray[Any]) -> _Scored:
    if not len(rows):
        return _NOTHING
    order = rows.argsort(kind="stable")
    rows = rows[order]
    firsts = np.flatnonzero(np.diff(rows, prepend=-1))
    return rows[firsts], combine.reduceat(scores[order], firsts)
