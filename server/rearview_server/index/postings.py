"""An inverted index from 64-bit keys to numbered documents, each with a value."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rearview_server.index.arrays import Hashes, Ints, runs

# A segment absorbs the next one while it is small, or not many times larger. That keeps few
# segments to search, at a cost for each posting that is logarithmic in the size of the index.
_SMALL_SEGMENT = 4096
_MERGE_RATIO = 4


class Matches(NamedTuple):
    """Postings, as parallel arrays."""

    which: Ints
    """The position, among the keys asked for, of each posting's key."""
    documents: NDArray[np.int32]
    values: NDArray[Any]


@dataclass(frozen=True, slots=True)
class _Segment:
    keys: Hashes
    bounds: Ints
    documents: NDArray[np.int32]
    values: NDArray[Any]

    @classmethod
    def of(cls, keys: Hashes, documents: NDArray[Any], values: NDArray[Any]) -> "_Segment":
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        bounds = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1], [True])))
        return cls(keys[bounds[:-1]], bounds, documents[order].astype(np.int32), values[order])

    def merged(self, later: "_Segment") -> "_Segment":
        both = (self, later)
        return self.of(
            np.concatenate([np.repeat(part.keys, np.diff(part.bounds)) for part in both]),
            np.concatenate([part.documents for part in both]),
            np.concatenate([part.values for part in both]),
        )

    def find(self, keys: Hashes) -> Matches:
        places = self.keys.searchsorted(keys)
        found = (self.keys.take(places, mode="clip") == keys).nonzero()[0]
        places = places[found]
        starts = self.bounds[places]
        lengths = self.bounds[places + 1] - starts
        postings = runs(starts, lengths)
        return Matches(found.repeat(lengths), self.documents[postings], self.values[postings])


class Postings:
    """Append-only. Whoever owns the documents knows which of them are gone."""

    def __init__(self, value_type: DTypeLike = np.uint8) -> None:
        self._value_type = np.dtype(value_type)
        self._segments: list[_Segment] = []

    @property
    def nbytes(self) -> int:
        return sum(
            part.keys.nbytes + part.bounds.nbytes + part.documents.nbytes + part.values.nbytes
            for part in self._segments
        )

    def add(
        self, keys: Hashes, documents: NDArray[Any], values: NDArray[Any] | None = None
    ) -> None:
        if not len(keys):
            return
        values = np.ones(len(keys), self._value_type) if values is None else values
        segment = _Segment.of(keys, documents, values.astype(self._value_type))
        while self._segments and len(self._segments[-1].documents) <= max(
            _SMALL_SEGMENT, _MERGE_RATIO * len(segment.documents)
        ):
            segment = self._segments.pop().merged(segment)
        self._segments.append(segment)

    def find(self, keys: Hashes) -> Matches:
        parts = [segment.find(keys) for segment in self._segments]
        if len(parts) == 1:
            return parts[0]
        if not parts:
            return Matches(
                np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, self._value_type)
            )
        return Matches(*(np.concatenate(field) for field in zip(*parts, strict=True)))
