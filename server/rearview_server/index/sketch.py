"""A FAISS index that nominates a large namespace's nearest vectors from a bit a dimension.

It is IVF with 4-bit product codes, which a core scans at some 3 ns a vector. The nominees are then
compared in full. Its ids are slots.
"""

import math
from collections.abc import Callable
from typing import Any, Self

import faiss
import numpy as np

from rearview_server.index.arrays import Arrays, Floats, Ints, Mask, top

# Leaving cells out loses more than the codes do, so a search scans at least so many vectors.
_LEAST_SCANNED = 131_072
_LEAST_SCANNED_SHARE = 0.1
_LEAST_NOMINATED, _MOST_NOMINATED = 192, 4096
_VECTORS_PER_CELL = 1000
_TRAINED_PER_CELL, _LEAST_TRAINED = 40, 8192
_TRIAL_QUERIES, _TRIAL_HITS, _TRIAL_RECALL = 100, 10, 0.98
# Queries are less like the stored vectors than those are like one another.
_MARGIN = 1.5
# What passes a stricter filter may all lie far from the query, so then every cell is scanned.
_LEAST_SHARE_FOR_CELLS = 0.5
# Far from the query, vectors are harder to tell apart, so a filter gets more nominees.
_SHARE_AS_IF_ALL = 0.95

LEAST_VECTORS = 256
"""That it can be trained on."""


class Sketch:
    """Adding needs the namespace's gate to itself, once searches can see the sketch."""

    def __init__(self, index: Any, trained_slots: int) -> None:
        self._index = index
        self.trained_slots = trained_slots
        """How many the namespace had when the cells were drawn."""
        self.slots = 0
        """It covers the slots before this one."""
        self._scanned_share, self._nominated = 1.0, _LEAST_NOMINATED

    @classmethod
    def trained(cls, slots: Ints, fetch: Callable[[Ints], Floats], slot_count: int) -> Self:
        """Empty, and fitted to the vectors in these slots."""
        cells = max(len(slots) // _VECTORS_PER_CELL, 1) if 2 * len(slots) > _LEAST_SCANNED else 1
        cells = min(cells, 2 * math.isqrt(len(slots)))
        sample = fetch(_sample(slots, max(cells * _TRAINED_PER_CELL, _LEAST_TRAINED)))
        # Few dimensions leave no errors to cancel out, so each gets more bits.
        per_code = 4 if sample.shape[1] >= 256 else 2 if sample.shape[1] >= 64 else 1
        codes = 2 * math.ceil(sample.shape[1] / per_code / 2)
        index: Any = faiss.index_factory(codes * per_code, f"IVF{cells},PQ{codes}x4fs")
        index.cp.spherical = True
        for clustering in (index.cp, index.pq.cp):
            clustering.niter, clustering.min_points_per_centroid = 8, 1
        sketch = cls(index, slot_count)
        index.train(sketch._padded(sample))
        return sketch

    @classmethod
    def restored(cls, arrays: Arrays) -> Self:
        trained_slots, slots, share, nominated = arrays["numbers"].tolist()
        sketch = cls(faiss.deserialize_index(arrays["index"]), int(trained_slots))
        sketch.slots, sketch._scanned_share, sketch._nominated = int(slots), share, int(nominated)
        return sketch

    @property
    def nbytes(self) -> int:
        index = self._index
        # Its lists double as they grow.
        return int(1.5 * index.ntotal * (index.code_size + 8) + 4 * index.nlist * index.d)

    def add(self, vectors: Floats, slots: Ints, end_slot: int) -> None:
        if len(slots):
            self._index.add_with_ids(self._padded(vectors), slots)
        self.slots = end_slot

    def calibrate(self, slots: Ints, vectors_of: Callable[[Ints], Floats]) -> None:
        """Tries some of its vectors as queries, to see how wide and how deep a search must look."""
        index, cell_ranks, depths = self._index, [], []
        trials = _sample(slots, _TRIAL_QUERIES)
        for own, query in zip(trials.tolist(), self._padded(vectors_of(trials)), strict=True):
            found = self._search(query, _MOST_NOMINATED // 2, index.nlist, None)
            vectors = self._padded(vectors_of(found := found[found != own]))
            # Of those that tie, the first to be nominated will do.
            best = top(np.vecdot(vectors, query) - 1e-7 * np.arange(len(found)), _TRIAL_HITS)
            cells = index.quantizer.search(query[np.newaxis], index.nlist)[1][0]
            cell_ranks += cells.argsort()[index.quantizer.assign(vectors[best], 1)[:, 0]].tolist()
            depths += best.tolist()
        if depths:
            share = _MARGIN * (np.quantile(cell_ranks, _TRIAL_RECALL) + 1) / index.nlist
            self._scanned_share = max(float(share), _LEAST_SCANNED_SHARE)
            depth = int(_MARGIN * np.quantile(depths, _TRIAL_RECALL))
            self._nominated = min(max(depth, _LEAST_NOMINATED), _MOST_NOMINATED)

    def nominate(self, query: Floats, count: int, allowed: Mask) -> Ints:
        """Allowed slots, among which are nearly all of the `count` nearest."""
        index, passing = self._index, int(np.count_nonzero(allowed)) / len(allowed)
        if not passing:
            return np.empty(0, np.int64)
        share = max(self._scanned_share, _LEAST_SCANNED / max(index.ntotal, 1)) / passing
        share = min(share, 1) if passing >= _LEAST_SHARE_FOR_CELLS else 1
        # The more vectors there are, the closer the runners-up come, and trials understate it.
        depth = max(self._nominated, math.isqrt(index.ntotal), 3 * count // 2)
        depth *= 2 if passing < _SHARE_AS_IF_ALL else 1
        query = self._padded(query[np.newaxis])[0]
        return self._search(
            query, depth, math.ceil(share * index.nlist), None if passing == 1 else allowed
        )

    def saved(self) -> Arrays:
        numbers = [self.trained_slots, self.slots, self._scanned_share, self._nominated]
        return {"index": faiss.serialize_index(self._index), "numbers": np.array(numbers)}

    def _search(self, query: Floats, count: int, cells: int, allowed: Mask | None) -> Ints:
        parameters = faiss.SearchParametersIVF()
        parameters.nprobe = cells
        if allowed is not None:
            # The parameters hold bare pointers to these two, so the names must outlive the search.
            bitmap = np.packbits(allowed, bitorder="little")
            selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
            parameters.sel = selector
        slots: Ints = self._index.search(query[np.newaxis], count, params=parameters)[1][0]
        return slots[slots >= 0]

    def _padded(self, vectors: Floats) -> Floats:
        missing = self._index.d - vectors.shape[1]
        return np.pad(vectors, [(0, 0), (0, missing)]) if missing else vectors


def _sample(items: Ints, count: int) -> Ints:
    chance = np.random.default_rng(len(items))
    return items[np.sort(chance.choice(len(items), min(count, len(items)), replace=False))]
