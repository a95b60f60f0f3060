"""The namespaces of one search, seen as one body of memories.

Their rows are numbered one after another, and statistics are taken over all of them. Scoring each
namespace apart would let the best of three irrelevant memories tie with the best of a thousand.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rearview.v1.filter_pb2 import Filter
from rearview_server.index.arrays import Column, Ints, Mask
from rearview_server.index.filtering import matching_rows
from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.index.namespaces import IndexedView
from rearview_server.index.sessions import NO_ROW


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    """One namespace, and the place of its rows in the corpus."""

    view: IndexedView
    index: NamespaceIndex
    start: int
    first_session: int
    allowed: Mask


class Corpus:
    def __init__(
        self,
        views: list[IndexedView],
        conditions: Filter,
        now_micros: int,
        as_of_micros: int | None,
    ) -> None:
        self.parts: list[Part] = []
        self.size = self.session_count = 0
        for view in views:
            at = now_micros if as_of_micros is None else as_of_micros
            allowed = matching_rows(view.index, view.stored, conditions, at)
            if as_of_micros is not None:
                allowed &= view.index.event_micros.values <= as_of_micros
            self.parts.append(Part(view, view.index, self.size, self.session_count, allowed))
            self.session_count += len(view.index.sessions)
            self.size += len(view.index)
        self._starts = [part.start for part in self.parts]
        self.allowed: Mask = join([part.allowed for part in self.parts])

    def split(self, rows: Ints) -> Iterator[tuple[Part, Ints]]:
        """Each part, with its own numbers for those of the sorted rows that it holds."""
        if len(self.parts) == 1:
            yield self.parts[0], rows
            return
        pieces = np.split(rows, rows.searchsorted(self._starts[1:]))
        for part, piece in zip(self.parts, pieces, strict=True):
            yield part, piece - part.start

    def part_of(self, row: int) -> Part:
        return self.parts[bisect_right(self._starts, row) - 1]

    def values(self, column: Callable[[NamespaceIndex], Column], rows: Ints) -> NDArray[Any]:
        if len(self.parts) == 1:
            return column(self.parts[0].index).values.take(rows)
        return join([column(part.index).values[own] for part, own in self.split(rows)])

    def linked(self, column: Callable[[NamespaceIndex], Column], rows: Ints) -> Ints:
        """The values of a column that holds rows, or NO_ROW."""
        if len(self.parts) == 1:
            return self.values(column, rows)
        links = [(part, column(part.index).values[own]) for part, own in self.split(rows)]
        return join([np.where(to == NO_ROW, NO_ROW, to + part.start) for part, to in links])


def join(pieces: list[NDArray[Any]]) -> NDArray[Any]:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
