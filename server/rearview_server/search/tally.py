"""Rough scores for every passage, by which a large corpus nominates the rows to score exactly.

They are 16-bit, so that a pass over a million of them takes some tens of microseconds.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rearview_server.index.arrays import NO_ROW, Ints, Mask, runs, top
from rearview_server.search.corpus import Corpus, Part

FULL = 2**16 - 1
"""No passage may be given more than this in all."""

# The best of each of so many groups of passages show what score the leaders must have.
_GROUPS = 8192
_ROW_BITS = 40


class Leaders(NamedTuple):
    """The best first. Of those that tie, the last written."""

    rows: Ints
    scores: Ints


class Tally:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.of_part: dict[Part, NDArray[np.uint16]] = {
            part: np.zeros(-(-len(part.index.row_of_passage) // _GROUPS) * _GROUPS, np.uint16)
            for part in corpus.parts
        }

    @classmethod
    def of_rows(cls, corpus: Corpus, rows: Ints, scores: NDArray[Any]) -> Self:
        """For sorted rows."""
        tally, start = cls(corpus), 0
        levels = np.ceil(scores * ((FULL - 1) / scores.max(initial=1e-30))).astype(np.uint16)
        for part, own in corpus.split(rows):
            counts = part.index.passage_count.values[own]
            passages = runs(part.index.first_passage.values[own], counts)
            tally.of_part[part][passages] = levels[start : start + len(own)].repeat(counts)
            start += len(own)
        return tally

    @classmethod
    def of_sum(cls, corpus: Corpus, terms: Sequence[tuple["Tally", int, float]]) -> Self:
        """Each term is a tally, the best score that counts in it, and its weight."""
        tally, total = cls(corpus), sum(weight for _, _, weight in terms)
        for other, best, weight in terms:
            share = int(FULL * weight / total)
            shift = max(best.bit_length() - min(share.bit_length() - 4, 10), 0)
            factor = np.uint16(share // max(best >> shift, 1))
            for part, scores in tally.of_part.items():
                scores += (np.minimum(other.of_part[part], best) >> shift) * factor
        return tally

    def leaders(self, count: int, among: Mask) -> Leaders:
        """Up to `count` of these rows, which score above 0."""
        found = [self._leading(part, count, among[part.start :]) for part in self._corpus.parts]
        keys = np.sort(np.concatenate(found))[::-1][:count]
        return Leaders(keys & (2**_ROW_BITS - 1), keys >> _ROW_BITS)

    def rows_from(self, least_score: int, among: Mask) -> Mask:
        rows = np.zeros(self._corpus.size, np.bool_)
        for part, scores in self.of_part.items():
            owners = part.index.row_of_passage.values.take((scores >= least_score).nonzero()[0])
            rows[owners[owners != NO_ROW] + part.start] = True
        rows &= among
        return rows

    def _leading(self, part: Part, count: int, among: Mask) -> Ints:
        """As keys that hold a score above a row."""
        scores, wanted = self.of_part[part], count + count // 4
        best_of_groups = scores.reshape(-1, _GROUPS).max(axis=0, initial=0)
        while True:
            least = np.partition(best_of_groups, -wanted)[-wanted] if wanted < _GROUPS else 0
            passages = (scores >= max(least, 1)).nonzero()[0]
            rows = part.index.row_of_passage.values.take(passages)
            counts = (rows != NO_ROW) & among.take(rows)
            rows = rows[counts]
            keys: Ints = scores.take(passages[counts]).astype(np.int64) << _ROW_BITS
            keys += rows + part.start
            if part.index.has_long:
                order = keys.argsort()[::-1]
                keys = keys[order[np.unique(rows[order], return_index=True)[1]]]
            if len(keys) >= count or least <= 1:
                return keys[top(keys, count)]
            wanted *= 6
