"""The terms of a plain query that are matched one by one, and how much each one counts."""

import numpy as np

from rearview_server.index.arrays import Floats, Ints
from rearview_server.models.embedder import EmbeddedQuery
from rearview_server.search.keywords import KeywordScores

_MOST_TERMS = 48
_MOST_WORD_VECTORS = 16


class WeightedTerms:
    """The heaviest terms that some memory holds or that have a vector, heaviest first."""

    def __init__(
        self, given: dict[str, float], keywords: KeywordScores, embedded: EmbeddedQuery | None
    ) -> None:
        words = {} if embedded is None else embedded.words
        names = list(given)
        weights, holders = keywords.weights.tolist(), keywords.holders.tolist()
        usable = (n for n, name in enumerate(names) if holders[n] or name in words)
        kept = sorted(usable, key=weights.__getitem__, reverse=True)[:_MOST_TERMS]

        self.positions: Ints = np.array(kept, np.int64)
        """Among the query's terms."""
        self.strength = min(sum(given[names[n]] for n in kept), 1.0)
        """Below 1 when only slight terms are left, which must not stand for the whole query."""
        total = sum(weights[n] for n in kept)
        shares = [self.strength * weights[n] / total for n in kept]
        self.weights: Floats = np.array(shares, np.float32)

        self.with_vector = [place for place, n in enumerate(kept) if names[n] in words]
        del self.with_vector[_MOST_WORD_VECTORS:]
        self._vectors = np.array([words[names[kept[place]]] for place in self.with_vector])

    def unit_vectors(self) -> Floats:
        return _unit(self._vectors)

    def focus(self, whole_query: Floats) -> Floats:
        """The query's vector, drawn towards its rare words and away from its grammar."""
        if not self.with_vector:
            return whole_query
        weights = self.weights[self.with_vector]
        share = weights.sum()
        return _unit(share * _unit(weights @ self._vectors) + (1 - share) * whole_query)


def _unit(vectors: Floats) -> Floats:
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    units: Floats = vectors / np.maximum(lengths, np.float32(1e-9))
    return units
