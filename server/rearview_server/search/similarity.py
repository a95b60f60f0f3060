"""Compares a query's vector with the vectors of a corpus."""

import numpy as np

from rearview_server.index.arrays import Floats, Ints, Mask
from rearview_server.index.vector_rows import VectorRows
from rearview_server.search.corpus import Corpus, Part, join

# The mean of a few vectors is mostly their own content, so it is shrunk as if by so many zeros.
_CENTRE_PRIOR = 8


class Similarity:
    """It passes over the namespaces whose vectors are not of the query's kind."""

    def __init__(self, corpus: Corpus, query: Floats, namespaces: set[str]) -> None:
        self._corpus = corpus
        self._query = query
        self._vectors: dict[Part, VectorRows] = {
            part: part.index.vectors
            for part in corpus.parts
            if part.index.vectors is not None and part.view.record.info.name in namespaces
        }
        self._slot_scores: dict[Part, tuple[Ints, Ints, Floats]] = {}

    def centre(self) -> Floats:
        """What the corpus's vectors have in common, which says nothing about any one of them."""
        total, count = np.zeros(len(self._query)), _CENTRE_PRIOR
        for vectors in self._vectors.values():
            total, count = total + vectors.total, count + vectors.live_count
        return (total / count).astype(np.float32)

    def nearest(self, count: int, among: Mask) -> Ints:
        found = [np.empty(0, np.int64)]
        for part in self._corpus.parts:
            if (vectors := self._vectors.get(part)) is not None:
                allowed = among[part.start : part.start + len(part.index)]
                found.append(vectors.nearest_rows(self._query, count, allowed) + part.start)
        return np.concatenate(found)

    def scores(self, rows: Ints, centre: Floats | None = None) -> Floats:
        """For sorted rows, the cosine with each one's best passage, or NaN if it has no vector.

        With a centre, it is taken from the memories' vectors first.
        """
        return join([self._scores(part, own, centre) for part, own in self._corpus.split(rows)])

    def best_passage(self, part: Part, row: int) -> int:
        """Of a row that was scored."""
        if part not in self._slot_scores:
            return 0
        rows, bounds, scores = self._slot_scores[part]
        place = rows.searchsorted(row)
        own = scores[bounds[place] : bounds[place + 1]]
        return int(own.argmax()) if len(own) else 0

    def _scores(self, part: Part, rows: Ints, centre: Floats | None) -> Floats:
        best = np.full(len(rows), np.nan, np.float32)
        vectors = self._vectors.get(part)
        if vectors is None or not len(slots := vectors.slots_of(rows)):
            return best
        if centre is None:
            scores = vectors.faiss.products(self._query[np.newaxis], slots)[0]
        else:
            with_query, with_centre = vectors.faiss.products(np.stack((self._query, centre)), slots)
            lengths = np.sqrt(np.maximum(1 - 2 * with_centre + centre @ centre, 1e-6))
            scores = (with_query - self._query @ centre) / lengths
        counts = vectors.slot_count.values[rows]
        bounds = np.concatenate(([0], np.cumsum(counts)))
        self._slot_scores[part] = rows, bounds, scores
        has_vector = counts > 0
        best[has_vector] = np.maximum.reduceat(scores, bounds[:-1][has_vector])
        return best
