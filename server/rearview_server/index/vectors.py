"""A namespace's unit vectors, by slot in order of arrival: exact while few, and then in bytes.

Both stores are append-only, and not locked: their namespace's gate guards them.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from rearview_server.index.arrays import Arrays, Column, Floats

_MOST_DECODED_AT_ONCE = 256  # So many still fit in a core's cache.


class ExactVectors:
    def __init__(self, dimension: int) -> None:
        self.dimension = dimension
        self._flat: Any = faiss.IndexFlatIP(dimension)
        self.all: Floats = np.empty((0, dimension), np.float32)

    def __len__(self) -> int:
        return len(self.all)

    @property
    def nbytes(self) -> int:
        return self.all.nbytes

    def prepare(self, vectors: Floats) -> Callable[[], None]:
        return partial(self._add, vectors)

    def products(self, query: Floats, slots: NDArray[Any]) -> Floats:
        # FAISS reads these through bare pointers, so their types and layouts must be exact.
        query, labels = np.ascontiguousarray(query, np.float32), slots.astype(np.int64)
        products = np.empty(len(slots), np.float32)
        if len(slots):
            at = faiss.swig_ptr
            self._flat.compute_distance_subset(1, at(query), len(slots), at(products), at(labels))
        return products

    def saved(self) -> Arrays:
        return {"exact": self.all.copy()}

    def _add(self, vectors: Floats) -> None:
        self._flat.add(vectors)
        count = self._flat.ntotal
        # A view of FAISS's own buffer, which any add may move.
        values = faiss.rev_swig_ptr(self._flat.get_xb(), count * self.dimension)
        self.all = values.reshape(count, self.dimension)


class ByteVectors:
    """A byte a dimension, and a scale for each vector. A cosine is off by about 0.0004.

    It codes the difference from the mean, as some models' vectors all point much the same way.
    """

    def __init__(self, mean: Floats) -> None:
        self.dimension = len(mean)
        self._mean = mean
        self._codes = Column(np.int8, self.dimension)
        self._scales = Column(np.float32)

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        store = cls(vectors.mean(axis=0))
        store.prepare(vectors)()
        return store

    @classmethod
    def restored(cls, arrays: Arrays) -> Self:
        store = cls(arrays["mean"])
        store._codes.adopt(arrays["codes"])
        store._scales.adopt(arrays["scales"])
        return store

    def __len__(self) -> int:
        return len(self._scales)

    @property
    def nbytes(self) -> int:
        return self._codes.nbytes + self._scales.nbytes

    def prepare(self, vectors: Floats) -> Callable[[], None]:
        differences = vectors - self._mean
        scales = np.maximum(np.abs(differences).max(axis=1) / 127, np.float32(1e-12))
        differences /= scales[:, np.newaxis]
        codes = np.rint(differences, out=differences).astype(np.int8)
        self._codes.reserve(len(codes))

        def add() -> None:
            self._codes.extend(codes)
            self._scales.extend(scales)

        return add

    def products(self, query: Floats, slots: NDArray[Any]) -> Floats:
        codes, products = self._codes.values, np.empty(len(slots), np.float32)
        for start in range(0, len(slots), _MOST_DECODED_AT_ONCE):
            block = slice(start, start + _MOST_DECODED_AT_ONCE)
            # Not BLAS's matrix product, which would wake its threads.
            np.vecdot(
                codes.take(slots[block], axis=0).astype(np.float32), query, out=products[block]
            )
        products *= self._scales.values.take(slots)
        products += self._mean @ query
        return products

    def fetch(self, slots: NDArray[Any]) -> Floats:
        """It needs no lock, as a slot's vector never changes."""
        scales = self._scales.values.take(slots)[:, np.newaxis]
        vectors: Floats = self._codes.values.take(slots, axis=0) * scales
        vectors += self._mean
        return vectors

    def saved(self) -> Arrays:
        return {"mean": self._mean, "codes": self._codes.values, "scales": self._scales.values}
