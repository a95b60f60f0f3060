"""Synthetic vectors with the shape of sentence embeddings."""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

_DIRECTIONS = 16_381
# Each part's share of a vector's squared length.
_MEAN, _FIELD, _TOPIC, _SESSION, _WORDS, _NOISE = 0.10, 0.12, 0.20, 0.08, 0.44, 0.06
_TOPICS_A_FIELD = 12
_QUERY_DRIFT = 0.55


class Geometry:
    """A vector is a shared mean, plus a field, a topic, a session, its words and noise.

    All but the noise come from one table of directions whose spectrum decays, in a random basis.
    """

    def __init__(self, seed: int, dimension: int) -> None:
        random = np.random.RandomState([seed, dimension])
        spectrum = (np.arange(dimension) + 6.0) ** -0.5
        basis = np.linalg.qr(random.standard_normal((dimension, dimension))).Q
        table = (random.standard_normal((_DIRECTIONS, dimension)) * spectrum) @ basis
        self._table = _unit(table.astype(np.float32))
        self._mean = _unit(random.standard_normal((1, dimension)).astype(np.float32))

    def memories(
        self,
        topics: NDArray[np.int64],
        sessions: NDArray[np.int64],
        words: NDArray[np.int64],
        weights: NDArray[np.float32],
        random: np.random.RandomState,
    ) -> Vectors:
        """`words` and `weights` have a row for each memory. A weight of 0 marks no word."""
        vectors = np.zeros((len(topics), self._table.shape[1]), np.float32)
        for column, weight in zip(words.T, weights.T, strict=True):
            rows = np.flatnonzero(weight)
            vectors[rows] += self._directions(column[rows], 0) * weight[rows, None]
        vectors = _unit(vectors) * _WORDS**0.5 + self._mean * _MEAN**0.5
        vectors += self._directions(topics % _TOPICS_A_FIELD, 1) * _FIELD**0.5
        vectors += self._directions(topics, 2) * _TOPIC**0.5
        vectors += self._directions(sessions, 3) * _SESSION**0.5
        vectors += self._noise(len(vectors), random) * _NOISE**0.5
        return _unit(vectors)

    def near(self, vectors: Vectors, random: np.random.RandomState) -> Vectors:
        """As far from each as a question's embedding is from its answer's."""
        picks = random.randint(_DIRECTIONS, size=(2, len(vectors)))
        drift = self._table[picks].sum(axis=0) + self._noise(len(vectors), random) + self._mean / 2
        return _unit(vectors + drift * _QUERY_DRIFT)

    def _directions(self, keys: NDArray[np.int64], part: int) -> Vectors:
        return self._table[(keys * 7919 + part * 4099) % _DIRECTIONS]

    def _noise(self, count: int, random: np.random.RandomState) -> Vectors:
        shape = count, self._table.shape[1]
        noise = np.frombuffer(random.bytes(shape[0] * shape[1]), np.int8).reshape(shape)
        return _unit(noise.astype(np.float32) + 0.5)


def _unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / lengths[:, None], np.float32)
