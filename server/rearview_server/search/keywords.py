"""BM25 over passages. A memory scores as its best passage does."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rearview_server.index.arrays import Floats, Ints, hashes
from rearview_server.index.sessions import NO_ROW
from rearview_server.search.corpus import Corpus, Part, join
from rearview_server.storage.entries import hash_of

_SATURATION = 1.2  # k1
_LENGTH_PENALTY = 0.4  # b


def rarity(holders: NDArray[Any], population: int) -> NDArray[np.float64]:
    """BM25's inverse document frequency, in the form that is never negative."""
    weights: NDArray[np.float64] = np.log1p((population - holders + 0.5) / (holders + 0.5))
    return weights


class KeywordScores:
    """Statistics are those of the live memories, whatever the filter."""

    def __init__(
        self, corpus: Corpus, terms: Mapping[str, float], counts_entities: bool = False
    ) -> None:
        """With `counts_entities`, a memory also holds the words of the entities given with it."""
        keys = hashes(map(hash_of, terms))
        found = [_live_postings(part, keys, counts_entities) for part in corpus.parts]
        self.term_of_posting: Ints = join([which for which, _, _, _ in found])
        self.row_of_posting: Ints = join([rows for _, _, _, rows in found])
        self.holders = np.bincount(self.term_of_posting, minlength=len(terms))
        passage_count = sum(part.index.live_passages for part in corpus.parts)
        term_count = sum(part.index.live_terms for part in corpus.parts)
        given = np.fromiter(terms.values(), np.float64, len(terms))
        # A term that no memory holds is as rare as any, and no rarer.
        self.weights = given * rarity(np.maximum(self.holders, 1), max(passage_count, 1))

        self.by_row: Floats = np.zeros(corpus.size, np.float32)
        self._by_passage: dict[Part, Floats] = {}
        for part, (which, passages, counts, rows) in zip(corpus.parts, found, strict=True):
            lengths = part.index.passage_length.values
            relative_lengths = lengths[passages] * (passage_count / max(term_count, 1))
            damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative_lengths)
            gains = self.weights[which] * (_SATURATION + 1) * counts / (counts + damping)
            scores = np.bincount(passages, gains, len(lengths)).astype(np.float32)
            np.maximum.at(self.by_row, rows, scores[passages])
            self._by_passage[part] = scores

    def best_passage(self, part: Part, row: int) -> int:
        first, count = part.index.first_passage.values[row], part.index.passage_count.values[row]
        return int(self._by_passage[part][first : first + count].argmax())


def _live_postings(
    part: Part, keys: NDArray[np.uint64], counts_entities: bool
) -> tuple[NDArray[Any], ...]:
    which, passages, counts = part.index.terms.find(keys)
    rows = part.index.row_of_passage.values[passages]
    live = rows != NO_ROW if counts_entities else (rows != NO_ROW) & (counts > 0)
    return which[live], passages[live], np.maximum(counts[live], 1), rows[live] + part.start
