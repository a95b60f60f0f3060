"""The namespaces of one search, seen as one body of memories.

Their rows are numbered one after another, and statistics are taken over all of them. Scoring each
namespace apart would let the best of three irrelevant memories tie with the best of a thousand.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rearview.v1.admin_service_pb2 import Namespace, NamespaceSettings
from rearview.v1.filter_pb2 import Filter
from rearview_server.clock import micros_of
from rearview_server.index.arrays import NO_ROW, Column, Ints, Mask, join
from rearview_server.index.filtering import matching_rows
from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.index.namespaces import IndexedView
from rearview_server.storage.records_pb2 import MemoryRecord

END_OF_TIME = 2**63 - 1


@dataclass(slots=True, eq=False)
class Part:
    """One namespace, and the place of its rows in the corpus."""

    name: str
    view: IndexedView
    index: NamespaceIndex
    start: int
    first_session: int
    allowed: Mask

    def row_of(self, sequence: int) -> int:
        """In the corpus."""
        return self.start + int(self.index.sequence.values.searchsorted(sequence))

    def sequence_of(self, row: int) -> int:
        sequence: int = self.index.sequence.values.item(row - self.start)
        return sequence


class Corpus:
    def __init__(
        self,
        views: list[IndexedView],
        conditions: Filter,
        now_micros: int,
        as_of_micros: int | None,
        policy_of: Callable[[Namespace], NamespaceSettings],
    ) -> None:
        self._conditions, self._as_of, self._policy_of = conditions, as_of_micros, policy_of
        self.at_micros = now_micros if as_of_micros is None else as_of_micros
        """When expiry is judged."""
        self.horizon_micros = END_OF_TIME if as_of_micros is None else as_of_micros
        """What was said later has changed nothing yet."""
        if conditions.HasField("end_time"):
            self.horizon_micros = min(self.horizon_micros, micros_of(conditions.end_time) - 1)
        self.parts: list[Part] = []
        self.size = self.session_count = 0
        for view in views:
            name, allowed = view.record.info.name, self._matching(view, conditions)
            self.parts.append(Part(name, view, view.index, self.size, self.session_count, allowed))
            self.session_count += len(view.index.sessions)
            self.size += len(view.index)
        self._starts = [part.start for part in self.parts]
        self.allowed: Mask = join([part.allowed for part in self.parts])

    @cached_property
    def current(self) -> Mask:
        """The rows that are not hidden by their state or time, whatever else the filter says."""
        conditions = Filter(include_archived=self._conditions.include_archived)
        return join([self._matching(part.view, conditions) for part in self.parts])

    @property
    def has_aliases(self) -> bool:
        return any(part.index.assertions.has_aliases for part in self.parts)

    @property
    def has_disputes(self) -> bool:
        return any(part.index.assertions.has_disputes for part in self.parts)

    def holds(self, kind: int) -> bool:
        """Or has held."""
        return any(kind in part.index.kinds for part in self.parts)

    def policy(self, part: Part) -> NamespaceSettings:
        return self._policy_of(part.view.record.info)

    def disputed(self, rows: Ints) -> Mask:
        """Which of the sorted rows may say something on which memories differ."""
        return self.values(lambda index: index.assertions.may_be_disputed, rows)

    def with_archive(self) -> "Corpus | None":
        """The same with archived memories let in, or None if that changes nothing."""
        holds_any = any(part.index.has_archived for part in self.parts)
        if self._conditions.include_archived or not holds_any:
            return None
        conditions = Filter(include_archived=True)
        conditions.MergeFrom(self._conditions)
        views = [part.view for part in self.parts]
        wider = Corpus(views, conditions, self.at_micros, self._as_of, self._policy_of)
        return None if np.array_equal(wider.allowed, self.allowed) else wider

    def read(self, row: int) -> tuple[Part, MemoryRecord]:
        part = self.part_of(row)
        record = part.view.stored.record(part.sequence_of(row))
        assert record is not None
        return part, record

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

    def _matching(self, view: IndexedView, conditions: Filter) -> Mask:
        return matching_rows(view.index, view.stored, conditions, self.at_micros, self._as_of)
