"""A namespace's vectors in FAISS.

Each vector has a slot, in order of arrival. New vectors go to a flat index, which is exact and
cheap to append to. In a large namespace a background thread moves them on to an HNSW graph, so the
graph holds the oldest slots and the flat index the rest.
"""

from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from rearview_server.index.arrays import Floats, Ints, Mask, top

_GRAPH_LAYOUT = "HNSW32,SQfp16"  # Half-precision needs no training, and loses next to nothing.
_GRAPH_LINK_BYTES = 272
_MOST_DECODED_AT_ONCE = 2048
_BUILD_BEAM = 80
_SEARCH_BEAM = 192
# A graph walk gets lost when few of its nodes may be returned. Below this share, scan them all.
_LEAST_SHARE_FOR_WALK = 0.2


class VectorIndex:
    """Append-only, and not locked: its namespace's gate guards it."""

    def __init__(self, dimension: int, graph: Any = None) -> None:
        self.dimension = dimension
        self.graph = graph
        self._flat: Any = faiss.IndexFlatIP(dimension)
        self._flat_start = self.graph_size
        self._flat_rows = np.empty((0, dimension), np.float32)

    def __len__(self) -> int:
        return self._flat_start + len(self._flat_rows)

    @property
    def graph_size(self) -> int:
        return 0 if self.graph is None else int(self.graph.ntotal)

    @property
    def nbytes(self) -> int:
        return self._flat_rows.nbytes + self.graph_size * (2 * self.dimension + _GRAPH_LINK_BYTES)

    def add(self, unit_vectors: Floats) -> None:
        self._flat.add(unit_vectors)
        count = self._flat.ntotal
        # A view of FAISS's own buffer, which any add may move.
        values = faiss.rev_swig_ptr(self._flat.get_xb(), count * self.dimension)
        self._flat_rows = values.reshape(count, self.dimension)

    def extend_graph(self, count: int) -> None:
        """Moves the next `count` vectors into the graph."""
        if self.graph is None:
            self.graph = faiss.index_factory(
                self.dimension, _GRAPH_LAYOUT, faiss.METRIC_INNER_PRODUCT
            )
            self.graph.hnsw.efConstruction = _BUILD_BEAM
        start = self.graph_size - self._flat_start
        self.graph.add(self._flat_rows[start : start + count])
        if 2 * (start + count) >= len(self._flat_rows):
            rest = self._flat_rows[start + count :].copy()
            self._flat, self._flat_start = faiss.IndexFlatIP(self.dimension), self.graph_size
            self._flat_rows = rest[:0]
            if len(rest):
                self.add(rest)

    def fetch(self, slots: Ints) -> Floats:
        in_flat = slots >= self._flat_start
        vectors = np.empty((len(slots), self.dimension), np.float32)
        vectors[in_flat] = self._flat_rows[slots[in_flat] - self._flat_start]
        if not in_flat.all():
            storage: Any = faiss.downcast_index(self.graph.storage)
            codes = faiss.rev_swig_ptr(storage.codes.data(), storage.codes.size())
            vectors[~in_flat] = storage.sa_decode(
                codes.reshape(self.graph_size, -1)[slots[~in_flat]]
            )
        return vectors

    def products(self, query: Floats, slots: NDArray[Any]) -> Floats:
        """The exact inner product of the query with each slot's vector."""
        if self._flat_start or not len(slots):
            blocks = np.array_split(slots, 1 + len(slots) // _MOST_DECODED_AT_ONCE)
            return np.concatenate([self.fetch(block) @ query for block in blocks])
        # FAISS reads these through bare pointers, so their types and layouts must be exact.
        query, labels = np.ascontiguousarray(query, np.float32), slots.astype(np.int64)
        products = np.empty(len(slots), np.float32)
        self._flat.compute_distance_subset(
            1, faiss.swig_ptr(query), len(slots), faiss.swig_ptr(products), faiss.swig_ptr(labels)
        )
        return products

    def nearest(self, query: Floats, count: int, allowed: Mask) -> Ints:
        """The allowed slots with the highest inner product, in no order."""
        unabsorbed = allowed[self._flat_start :].copy()
        unabsorbed[: self.graph_size - self._flat_start] = False
        scores, slots = _search(self._flat, query, count, unabsorbed, faiss.SearchParameters())
        slots += self._flat_start
        if self.graph_size:
            graph_scores, graph_slots = self._search_graph(query, count, allowed[: self.graph_size])
            scores = np.concatenate((scores, graph_scores))
            slots = np.concatenate((slots, graph_slots))
        return slots[top(scores, count)]

    def _search_graph(self, query: Floats, count: int, allowed: Mask) -> tuple[Floats, Ints]:
        allowed_count = int(np.count_nonzero(allowed))
        share = allowed_count / len(allowed)
        if share >= _LEAST_SHARE_FOR_WALK:
            walk = faiss.SearchParametersHNSW()
            walk.efSearch = int(max(_SEARCH_BEAM, count) / share)
            scores, slots = _search(self.graph, query, count, allowed, walk)
            # A walk comes up short when all that is near the query has been filtered out.
            if len(slots) >= min(count, allowed_count):
                return scores, slots
        return _search(self.graph.storage, query, count, allowed, faiss.SearchParameters())


def _search(
    index: Any, query: Floats, count: int, allowed: Mask, parameters: Any
) -> tuple[Floats, Ints]:
    if not allowed.any():
        return np.empty(0, np.float32), np.empty(0, np.int64)
    # The parameters hold bare pointers to these two, so the names must outlive the search.
    bitmap = np.packbits(allowed, bitorder="little")
    selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
    if not allowed.all():
        parameters.sel = selector
    scores, slots = index.search(query[np.newaxis], count, params=parameters)
    found = slots[0] >= 0
    return scores[0][found], slots[0][found]
