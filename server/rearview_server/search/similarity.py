"""Compares a query's vector with the vectors of a corpus."""

import math

import numpy as np

from rearview_server.index.arrays import Floats, Ints, Mask
from rearview_server.index.vector_rows import VectorRows
from rearview_server.search.corpus import Corpus, Part, join

_SAMPLE_ROWS = 256
# A few memories say little of how cosines spread, so some rows of a usual spread are assumed.
_USUAL_SPREAD, _ASSUMED_ROWS = 0.1, 10
# Near copies hardly spread at all, which must not make an outlier of every other memory.
_LEAST_SPREAD, _LOWEST_DEVIATION = 0.02, -2.0


class Similarity:
    """It passes over the namespaces that are not named, whose vectors are of another kind."""

    def __init__(self, corpus: Corpus, query: Floats, namespaces: set[str]) -> None:
        self._corpus = corpus
        self._query = query
        self._vectors: dict[Part, VectorRows] = {
            part: part.index.vectors
            for part in corpus.parts
            if part.index.vectors is not None and part.view.record.info.name in namespaces
        }

    def nearest(self, count: int, among: Mask) -> Ints:
        found = [np.empty(0, np.int64)]
        for part, vectors in self._vectors.items():
            allowed = among[part.start : part.start + len(part.index)]
            found.append(vectors.nearest_rows(self._query, count, allowed) + part.start)
        return np.concatenate(found)

    def cosines(self, rows: Ints) -> Floats:
        """For sorted rows, the cosine with each one's best passage, or NaN if it has no vector."""
        return join([self._cosines(part, own) for part, own in self._corpus.split(rows)])

    def standardised(self, rows: Ints) -> Floats:
        """In deviations from the mean over all memories, so that one weight suits any embedder."""
        cosines = sample = self.cosines(rows)
        is_live = join([part.index.is_live.values for part in self._corpus.parts])
        if len(rows) < np.count_nonzero(is_live):
            live = np.flatnonzero(is_live)
            sample = self.cosines(live[:: 1 + len(live) // _SAMPLE_ROWS])
        sample = sample[~np.isnan(sample)]
        mean = sample.sum() / max(len(sample), 1)
        squares = (sample - mean) @ (sample - mean) + _ASSUMED_ROWS * _USUAL_SPREAD**2
        spread = max(math.sqrt(squares / (len(sample) + _ASSUMED_ROWS)), _LEAST_SPREAD)
        scores: Floats = np.maximum((cosines - mean) / spread, _LOWEST_DEVIATION)
        return scores

    def best_passage(self, part: Part, row: int) -> int:
        vectors = self._vectors.get(part)
        if vectors is None or (count := vectors.slot_count.values[row]) < 2:
            return 0
        slots = vectors.first_slot.values[row] + np.arange(count)
        return int(vectors.faiss.products(self._query, slots).argmax())

    def _cosines(self, part: Part, rows: Ints) -> Floats:
        best = np.full(len(rows), np.nan, np.float32)
        if (vectors := self._vectors.get(part)) is None:
            return best
        counts = vectors.slot_count.values[rows]
        if (counts == 1).all():
            return vectors.faiss.products(self._query, vectors.first_slot.values[rows])
        if (has_vector := counts > 0).any():
            products = vectors.faiss.products(self._query, vectors.slots_of(rows))
            best[has_vector] = np.maximum.reduceat(products, (counts.cumsum() - counts)[has_vector])
        return best
