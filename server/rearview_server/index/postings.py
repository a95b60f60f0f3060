"""An inverted index from 64-bit keys to numbered documents, each with a value."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rearview_server.index.arrays import Arrays, Hashes, Ints, locate, under, within
from rearview_server.index.segments import Segment, merged, segment_of

# A segment absorbs the next one while it is small, or not many times larger. That keeps few
# segments to search, at a cost for each posting that is logarithmic in the size of the index.
_SMALL_SEGMENT = 2048
_MERGE_RATIO = 4
# A Write makes no larger merge than the first of these. The background makes the rest.
_MOST_MERGED_BY_A_WRITE = 131_072
_MOST_MERGED = 6_000_000


class Matches(NamedTuple):
    """Postings, as parallel arrays."""

    which: Ints
    """The position, among the keys asked for, of each posting's key."""
    documents: NDArray[np.int32]
    values: NDArray[Any]


class Lists:
    """The postings of some keys, not yet copied. A key has a list in each segment that holds it."""

    __slots__ = ("_value_type", "documents", "sizes", "values", "which")

    def __init__(self, segments: list[Segment], keys: Hashes, value_type: np.dtype[Any]) -> None:
        self._value_type = value_type
        self.which: list[int] = []
        self.sizes: list[int] = []
        self.documents: list[NDArray[np.int32]] = []
        self.values: list[NDArray[Any]] = []
        wanted = keys.tolist()
        for known, bounds, documents, values in segments:
            for position, place in enumerate(known.searchsorted(keys).tolist()):
                if place < len(known) and known.item(place) == wanted[position]:
                    start, end = bounds.item(place), bounds.item(place + 1)
                    self.which.append(position)
                    self.sizes.append(end - start)
                    self.documents.append(documents[start:end])
                    self.values.append(values[start:end])

    def whole(self) -> Matches:
        return self._joined(self.sizes, self.documents, self.values)

    def among(self, wanted: NDArray[np.int32]) -> Matches:
        """Only the postings of these documents, in time that hardly grows with the lists."""
        places = []
        for documents in self.documents:
            at, is_there = locate(documents, wanted)
            places.append(at[is_there])
        return self._joined(
            list(map(len, places)),
            [documents.take(at) for documents, at in zip(self.documents, places, strict=True)],
            [values.take(at) for values, at in zip(self.values, places, strict=True)],
        )

    def _joined(
        self, sizes: list[int], documents: list[NDArray[np.int32]], values: list[NDArray[Any]]
    ) -> Matches:
        if not sizes:
            nothing = np.empty(0, np.int64)
            return Matches(nothing, np.empty(0, np.int32), np.empty(0, self._value_type))
        which = np.array(self.which).repeat(sizes)
        return Matches(which, np.concatenate(documents), np.concatenate(values))


class Postings:
    """Append-only. Whoever owns the documents knows which of them are gone.

    Only the holder of the namespace's write lock replaces `segments`, and it does so in one step.
    """

    __slots__ = ("_value_type", "segments")

    def __init__(self, value_type: DTypeLike = np.uint8) -> None:
        self._value_type = np.dtype(value_type)
        self.segments: list[Segment] = []

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self.segments)

    def lists(self, keys: Hashes) -> Lists:
        return Lists(self.segments, keys, self._value_type)

    def find(self, keys: Hashes) -> Matches:
        return self.lists(keys).whole()

    def plus(
        self, keys: Hashes, documents: NDArray[Any], values: NDArray[Any] | None = None
    ) -> list[Segment]:
        """The segments as they will be with these later documents. Nothing changes yet."""
        if not len(keys):
            return self.segments
        values = np.ones(len(keys), self._value_type) if values is None else values
        segments = [*self.segments, segment_of(keys, documents, values.astype(self._value_type))]
        start = _start_of_merge(segments, len(segments), _MOST_MERGED_BY_A_WRITE)
        return (
            segments
            if start == len(segments) - 1
            else [*segments[:start], merged(segments[start:])]
        )

    def due_for_merge(self) -> list[Segment]:
        """Neighbours that a Write has left apart, if there are any."""
        segments = self.segments
        for end in range(len(segments), 1, -1):
            start = _start_of_merge(segments, end, _MOST_MERGED)
            if end - start > 1:
                return segments[start:end]
        return []

    def replace(self, parts: list[Segment], whole: Segment) -> None:
        """Unless a Write has merged one of them meanwhile."""
        places = [n for n, it in enumerate(self.segments) if any(it is part for part in parts)]
        if len(places) == len(parts):
            self.segments = [*self.segments[: places[0]], whole, *self.segments[places[-1] + 1 :]]

    def saved(self) -> Arrays:
        parts = (under(str(n), it._asdict()) for n, it in enumerate(self.segments))
        return {name: array for part in parts for name, array in part.items()}

    def restore(self, arrays: Arrays) -> None:
        count = len(arrays) // len(Segment._fields)
        self.segments = [Segment(**within(str(n), arrays)) for n in range(count)]


def _start_of_merge(segments: list[Segment], end: int, most: int) -> int:
    start, size = end - 1, segments[end - 1].size
    while start:
        earlier = segments[start - 1].size
        if earlier > max(_SMALL_SEGMENT, _MERGE_RATIO * size) or earlier + size > most:
            break
        start, size = start - 1, size + earlier
    return start
