"""Array types, and an array that grows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Hashes = NDArray[np.uint64]


class Column:
    """An array with amortised appends. `values` is a view, good until the next append."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._buffer: NDArray[Any] = np.empty(0, dtype)
        self.values: NDArray[Any] = self._buffer

    def __len__(self) -> int:
        return len(self.values)

    @property
    def nbytes(self) -> int:
        return self._buffer.nbytes

    def extend(self, items: NDArray[Any] | list[Any]) -> None:
        start, end = len(self.values), len(self.values) + len(items)
        if end > len(self._buffer):
            grown = np.empty(max(end, start + start // 2), self._buffer.dtype)
            grown[:start] = self.values
            self._buffer = grown
        self._buffer[start:end] = items
        self.values = self._buffer[:end]


def runs(starts: NDArray[Any], lengths: NDArray[Any]) -> Ints:
    """The ranges [start, start + length), one after another."""
    ends = np.cumsum(lengths, dtype=np.int64)
    total = int(ends[-1]) if len(ends) else 0
    joined: Ints = np.repeat(starts - (ends - lengths), lengths) + np.arange(total)
    return joined


def top(scores: NDArray[Any], count: int) -> Ints:
    """The positions of the highest scores, in no order."""
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.argpartition(scores, -count)[-count:]


def hashes(values: Iterable[int]) -> Hashes:
    return np.fromiter(values, np.uint64)
