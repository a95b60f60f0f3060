"""The vectors of a namespace's rows. A long memory has one for each passage."""

from collections.abc import Callable

import numpy as np

from rearview_server.index.arrays import (
    NO_ROW,
    Arrays,
    Column,
    Floats,
    Ints,
    Mask,
    distinct,
    runs,
    top,
    under,
    within,
)
from rearview_server.index.sketch import Sketch
from rearview_server.index.vectors import ByteVectors, ExactVectors

# Comparing so many rows in full takes about as long as the sketch would.
_FEW_ROWS, _FEW_SHARE = 2048, 0.012
_NEARLY_ALL, _MOST_OF_THEM = 0.8, 0.7


def unit_rows(vectors: Floats) -> Floats:
    # In double precision, as the squares of a caller's numbers may overflow or vanish in single.
    wide = vectors.astype(np.float64)
    wide /= np.sqrt(np.vecdot(wide, wide))[:, np.newaxis]
    return wide.astype(np.float32)


class VectorRows:
    def __init__(self, most_exact: int) -> None:
        self._most_exact = most_exact
        self.store: ExactVectors | ByteVectors | None = None
        self.sketch: Sketch | None = None
        """The background makes one for a store of bytes."""
        self.row_of_slot = Column(np.int32)
        self._is_live = Column(np.bool_)
        self.first_slot = Column(np.int32)
        self.slot_count = Column(np.int32)

    @property
    def dimension(self) -> int:
        return 0 if self.store is None else self.store.dimension

    @property
    def nbytes(self) -> int:
        parts = (self.store, self.sketch, *self._columns().values())
        return sum(part.nbytes for part in parts if part is not None)

    def grow(self, row_count: int) -> None:
        for column in (self.first_slot, self.slot_count):
            column.pad(row_count, 0)

    def prepare(self, vectors: Floats) -> Callable[[Ints, Ints], None]:
        """Gives the step that adds them, which takes their rows and how many each row has."""
        vectors, store = unit_rows(vectors), self.store
        if store is None:
            store = ExactVectors(vectors.shape[1])
        if isinstance(store, ExactVectors) and len(store) + len(vectors) >= self._most_exact:
            store = ByteVectors.of(store.all) if len(store) else ByteVectors(vectors.mean(axis=0))
        add_to_store = store.prepare(vectors)

        def add(rows: Ints, counts: Ints) -> None:
            self.first_slot.values[rows] = len(store) + counts.cumsum() - counts
            self.slot_count.values[rows] = counts
            self.row_of_slot.extend(rows.repeat(counts))
            self._is_live.pad(len(vectors), True)
            add_to_store()
            self.store = store

        return add

    def remove(self, rows: Ints) -> None:
        slots = self.slots_of(rows)
        self.row_of_slot.values[slots], self._is_live.values[slots] = NO_ROW, False
        self.slot_count.values[rows] = 0

    def slots_of(self, rows: Ints) -> Ints:
        return runs(self.first_slot.values[rows], self.slot_count.values[rows])

    def cosines(self, query: Floats, rows: Ints) -> Floats:
        """With each row's best passage, or NaN if it has no vector."""
        counts = self.slot_count.values.take(rows)
        if self.store is not None and not np.count_nonzero(counts != 1):
            return self.store.products(query, self.first_slot.values.take(rows))
        best = np.full(len(rows), np.nan, np.float32)
        if self.store is not None and np.count_nonzero(has_vector := counts > 0):
            products = self.store.products(query, self.slots_of(rows))
            best[has_vector] = np.maximum.reduceat(products, (counts.cumsum() - counts)[has_vector])
        return best

    def best_passage(self, query: Floats, row: int) -> int:
        if self.store is None or (count := self.slot_count.values[row]) < 2:
            return 0
        slots = self.first_slot.values[row] + np.arange(count)
        return int(self.store.products(query, slots).argmax())

    def nearest_of(self, query: Floats, count: int, rows: Ints) -> Ints:
        """The `count` nearest of these rows, in no order. Of those that tie, the last written."""
        cosines = self.cosines(query, rows)
        has_vector = ~np.isnan(cosines)
        rows = rows[has_vector]
        return rows[top(cosines[has_vector] + rows * 1e-15, count)]

    def nearest_rows(self, query: Floats, count: int, allowed: Mask) -> Ints:
        """The same of the allowed rows, and approximate if there are very many."""
        sketch, passing = self.sketch, int(np.count_nonzero(allowed))
        if sketch is None or passing <= max(_FEW_ROWS, _FEW_SHARE * len(allowed)):
            return self.nearest_of(query, count, allowed.nonzero()[0])
        later = self.row_of_slot.values[sketch.slots :]
        found = [later[(later != NO_ROW) & allowed.take(later)]]
        owners, slots = self.row_of_slot.values, self._is_live.values[: sketch.slots]
        if passing >= _NEARLY_ALL * len(allowed):
            # To tell which slots pass takes as long as the search, and seldom changes it.
            nominees = owners.take(sketch.nominate(query, count, slots))
            kept = distinct(nominees[allowed.take(nominees)])
            if len(kept) >= max(count, _MOST_OF_THEM * len(nominees)):
                return self._nearest_among(query, count, [*found, kept])
        slots, missing = slots & allowed.take(owners[: sketch.slots]), count
        # The passages of a few long memories may take most places. Then it looks again past them.
        while missing > 0 and len(nominees := sketch.nominate(query, count, slots)):
            found.append(rows := distinct(owners.take(nominees)))
            taken = self.slots_of(rows)
            slots[taken[taken < len(slots)]] = False
            missing -= len(rows)
        return self._nearest_among(query, count, found)

    def _nearest_among(self, query: Floats, count: int, found: list[Ints]) -> Ints:
        return self.nearest_of(query, count, distinct(np.concatenate(found)).astype(np.int64))

    def saved(self) -> Arrays:
        arrays = {name: column.values.copy() for name, column in self._columns().items()}
        return arrays if self.store is None else arrays | under("store", self.store.saved())

    def saved_sketch(self) -> Arrays:
        """Apart, as it takes long and needs no lock on the one thread that changes it."""
        return {} if self.sketch is None else under("sketch", self.sketch.saved())

    def restore(self, arrays: Arrays) -> None:
        for name, column in self._columns().items():
            column.adopt(arrays[name])
        if "exact" in (store := within("store", arrays)):
            self.store = ExactVectors(store["exact"].shape[1])
            self.store.prepare(store["exact"])()
        elif store:
            self.store = ByteVectors.restored(store)
        if sketch := within("sketch", arrays):
            self.sketch = Sketch.restored(sketch)

    def _columns(self) -> dict[str, Column]:
        return {name: it for name, it in vars(self).items() if isinstance(it, Column)}
