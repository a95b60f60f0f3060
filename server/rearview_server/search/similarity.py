"""Compares a query's vector with the vectors of a corpus."""

import math
from collections.abc import Collection

import numpy as np

from rearview_server.index.arrays import Floats, Ints, Mask, join
from rearview_server.search.corpus import Corpus, Part

_SAMPLE_ROWS = 256
_MOST_LISTED = 32_768
# A few memories say little of how cosines spread, so some rows of a usual spread are assumed.
_USUAL_SPREAD, _ASSUMED_ROWS = 0.1, 10
# Near copies hardly spread at all, which must not make an outlier of every other memory.
_LEAST_SPREAD, _LOWEST_DEVIATION = 0.02, -2.0


class Similarity:
    """It passes over the namespaces that are not named, whose vectors are of another kind."""

    def __init__(self, corpus: Corpus, query: Floats, namespaces: Collection[str]) -> None:
        self._corpus = corpus
        self._query = query
        self._vectors = {
            part: part.index.vectors for part in corpus.parts if part.name in namespaces
        }

    def nearest(self, count: int, among: Mask) -> Ints:
        found = [np.empty(0, np.int64)]
        for part, vectors in self._vectors.items():
            allowed = among[part.start : part.start + len(part.index)]
            found.append(vectors.nearest_rows(self._query, count, allowed) + part.start)
        return np.concatenate(found)

    def nearest_of(self, count: int, rows: Ints) -> Ints:
        """For sorted rows."""
        found = [np.empty(0, np.int64)]
        for part, own in self._corpus.split(rows):
            if part in self._vectors:
                found.append(self._vectors[part].nearest_of(self._query, count, own) + part.start)
        return np.concatenate(found)

    def cosines(self, rows: Ints) -> Floats:
        """For sorted rows, the cosine with each one's best passage, or NaN if it has no vector."""
        return join([self._cosines(part, own) for part, own in self._corpus.split(rows)])

    def standardised(self, rows: Ints, weight: float) -> tuple[Floats, Mask]:
        """In deviations from the mean over all memories, so that one weight suits any embedder.

        It gives 0 for a row with no vector, and tells which have one.
        """
        cosines = sample = self.cosines(rows)
        if len(rows) < sum(part.index.live_rows for part in self._corpus.parts):
            sample = self.cosines(self._live_sample())
        if math.isnan(total := np.add.reduce(sample)):
            total = np.add.reduce(sample := sample[~np.isnan(sample)])
        mean = float(total) / max(len(sample), 1)
        sample = sample - mean
        squares = float(sample.dot(sample)) + _ASSUMED_ROWS * _USUAL_SPREAD**2
        spread = max(math.sqrt(squares / (len(sample) + _ASSUMED_ROWS)), _LEAST_SPREAD)
        scores = np.maximum((cosines - mean) * (weight / spread), _LOWEST_DEVIATION * weight)
        scores[lacks_vector := np.isnan(scores)] = 0
        return scores, ~lacks_vector

    def best_passage(self, part: Part, row: int) -> int:
        vectors = self._vectors.get(part)
        return 0 if vectors is None else vectors.best_passage(self._query, row)

    def _live_sample(self) -> Ints:
        corpus = self._corpus
        if corpus.size > _MOST_LISTED:  # The dead among them have no vector, and so drop out.
            return np.arange(0, corpus.size, corpus.size // _SAMPLE_ROWS)
        live = join([part.index.is_live.values for part in corpus.parts]).nonzero()[0]
        return live[:: 1 + len(live) // _SAMPLE_ROWS]

    def _cosines(self, part: Part, rows: Ints) -> Floats:
        if (vectors := self._vectors.get(part)) is None:
            return np.full(len(rows), np.nan, np.float32)
        return vectors.cosines(self._query, rows)
