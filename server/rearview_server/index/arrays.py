"""Array types, and an array that grows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Arrays = dict[str, NDArray[Any]]
"""A part of an index, as it is saved."""

NO_ROW = -1


class Column:
    """An array with amortised appends. `values` is a view, good until the next append."""

    __slots__ = ("_buffer", "values")

    def __init__(self, dtype: DTypeLike, *item_shape: int) -> None:
        self.adopt(np.empty((0, *item_shape), dtype))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def nbytes(self) -> int:
        """Room that was never written to is not resident."""
        return self.values.nbytes

    def adopt(self, items: NDArray[Any]) -> None:
        self._buffer: NDArray[Any] = items
        self.values: NDArray[Any] = items

    def reserve(self, more: int) -> None:
        """Makes room for more items. Readers may go on meanwhile, as no value changes."""
        size, old = len(self.values), self._buffer
        if size + more > len(old):
            grown = np.empty((max(size + more, size + size // 2), *old.shape[1:]), old.dtype)
            grown[:size] = self.values
            self._buffer, self.values = grown, grown[:size]

    def extend(self, items: NDArray[Any] | list[Any]) -> None:
        self.pad(len(items), items)

    def pad(self, count: int, value: Any) -> None:
        self.reserve(count)
        start = len(self.values)
        self._buffer[start : start + count] = value
        self.values = self._buffer[: start + count]


def runs(starts: NDArray[Any], lengths: NDArray[Any]) -> Ints:
    """The ranges [start, start + length), one after another."""
    ends = lengths.cumsum(dtype=np.int64)
    total = int(ends[-1]) if len(ends) else 0
    joined: Ints = (starts - (ends - lengths)).repeat(lengths) + np.arange(total)
    return joined


def top(scores: NDArray[Any], count: int) -> Ints:
    """The positions of the highest scores, in no order."""
    if len(scores) <= count:
        return np.arange(len(scores))
    return scores.argpartition(-count)[-count:]


def hashes(values: Iterable[int]) -> Hashes:
    return np.fromiter(values, np.uint64)


def join(pieces: list[NDArray[Any]]) -> NDArray[Any]:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def distinct(numbers: NDArray[Any]) -> NDArray[Any]:
    """Sorted. For a few hundred numbers, np.unique takes several times as long."""
    ordered = np.sort(numbers)
    is_first = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    firsts: NDArray[Any] = ordered[is_first]
    return firsts


def locate(ordered: NDArray[Any], wanted: NDArray[Any]) -> tuple[Ints, Mask]:
    """Where each wanted number is among sorted ones, and whether it is there at all."""
    places = ordered.searchsorted(wanted)
    if not len(ordered):
        return places, np.zeros(len(wanted), np.bool_)
    return places, ordered.take(places, mode="clip") == wanted


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def within(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}/"
    return {name.removeprefix(start): it for name, it in arrays.items() if name.startswith(start)}
