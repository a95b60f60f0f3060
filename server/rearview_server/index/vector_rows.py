"""Which FAISS slots hold the vectors of which rows. A long memory has one for each passage."""

from typing import Any

import numpy as np

from rearview_server.index.arrays import Column, Floats, Ints, Mask, runs
from rearview_server.index.sessions import NO_ROW
from rearview_server.index.vectors import VectorIndex


def unit_rows(vectors: Floats) -> Floats:
    # In double precision, as the squares of a caller's numbers may overflow or vanish in single.
    wide = vectors.astype(np.float64)
    wide /= np.linalg.norm(wide, axis=1, keepdims=True)
    return wide.astype(np.float32)


class VectorRows:
    def __init__(self, dimension: int, graph: Any = None) -> None:
        self.faiss = VectorIndex(dimension, graph)
        self.saved_count = len(self.faiss)
        """How many slots the saved graph holds."""
        self.live_count = 0
        self.row_of_slot = Column(np.int32)
        self.row_of_slot.extend(np.full(len(self.faiss), NO_ROW))
        self.first_slot = Column(np.int32)
        self.slot_count = Column(np.int32)

    @property
    def nbytes(self) -> int:
        return self.faiss.nbytes + self.row_of_slot.nbytes + 2 * self.first_slot.nbytes

    def grow_to(self, row_count: int) -> None:
        for column in (self.first_slot, self.slot_count):
            column.extend(np.zeros(row_count - len(column)))

    def add(self, rows: Ints, counts: Ints, vectors: Floats) -> None:
        firsts = len(self.faiss) + np.cumsum(counts) - counts
        vectors = unit_rows(vectors)
        self.faiss.add(vectors)
        self.row_of_slot.extend(np.full(len(vectors), NO_ROW))
        self.assign(rows, firsts, counts)

    def assign(self, rows: Ints, firsts: Ints, counts: Ints) -> None:
        """Gives rows the slots that already hold their vectors."""
        self.first_slot.values[rows], self.slot_count.values[rows] = firsts, counts
        slots = runs(firsts, counts)
        self.row_of_slot.values[slots] = rows.repeat(counts)
        self.live_count += len(slots)

    def remove(self, rows: Ints) -> None:
        slots = self.slots_of(rows)
        self.row_of_slot.values[slots] = NO_ROW
        self.slot_count.values[rows] = 0
        self.live_count -= len(slots)

    def slots_of(self, rows: Ints) -> Ints:
        return runs(self.first_slot.values[rows], self.slot_count.values[rows])

    def nearest_rows(self, query: Floats, count: int, allowed: Mask) -> Ints:
        """At least `count` of the allowed rows nearest the query, if there are so many."""
        owners = self.row_of_slot.values
        allowed_slots = allowed[owners] & (owners != NO_ROW)
        found = [np.empty(0, np.int64)]
        while count > 0 and len(slots := self.faiss.nearest(query, count, allowed_slots)):
            found.append(rows := np.unique(owners[slots]).astype(np.int64))
            # The passages of a few long memories may have taken most places. Look again past them.
            count -= len(rows)
            allowed_slots[self.slots_of(rows)] = False
        return np.concatenate(found)
