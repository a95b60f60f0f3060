"""The terms of a plain query that are matched one by one, and how much each one counts."""

import math

import numpy as np

from rearview_server.index.arrays import Floats, Ints
from rearview_server.models.embedder import EmbeddedQuery
from rearview_server.search.keywords import Keywords

_MOST_TERMS = 48
_MOST_WORD_VECTORS = 16
_LEAST_LENGTH = 1e-9


class WeightedTerms:
    """The heaviest terms that some memory holds or that have a vector, heaviest first."""

    def __init__(
        self, given: dict[str, float], keywords: Keywords, embedded: EmbeddedQuery | None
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
        lengths = np.sqrt(np.vecdot(self._vectors, self._vectors))
        units: Floats = self._vectors / np.maximum(lengths, _LEAST_LENGTH)[:, np.newaxis]
        return units

    def focus(self, whole_query: Floats) -> Floats:
        """The query's vector, drawn towards its rare words and away from its grammar."""
        if not self.with_vector:
            return whole_query
        weights = self.weights.take(self.with_vector)
        share = sum(weights.tolist())
        return _of_length(
            1, _of_length(share, weights.dot(self._vectors)) + (1 - share) * whole_query
        )


def _of_length(length: float, vector: Floats) -> Floats:
    return vector * np.float32(length / max(math.sqrt(vector.dot(vector)), _LEAST_LENGTH))
