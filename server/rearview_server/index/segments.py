"""A block of postings that never changes: sorted keys, and each key's documents in order."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rearview_server.index.arrays import Hashes, runs

# A merge copies so many at a time, so that it needs little memory and often lets go of the GIL.
_POSTINGS_PER_STEP = 32_768


class Segment(NamedTuple):
    keys: Hashes
    bounds: NDArray[np.int32]
    documents: NDArray[np.int32]
    values: NDArray[Any]

    @property
    def size(self) -> int:
        return len(self.documents)

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.bounds.nbytes + self.documents.nbytes + self.values.nbytes


def segment_of(keys: Hashes, documents: NDArray[Any], values: NDArray[Any]) -> Segment:
    """The postings of one key must come in the order of their documents."""
    order = keys.argsort(kind="stable")
    keys = keys[order]
    bounds = _changes(keys).astype(np.int32)
    return Segment(keys[bounds[:-1]], bounds, documents[order].astype(np.int32), values[order])


def merged(segments: Sequence[Segment]) -> Segment:
    """Earlier segments hold earlier documents, so whole lists move and none is sorted again."""
    keys = np.concatenate([part.keys for part in segments])
    lengths = np.concatenate([part.bounds[1:] - part.bounds[:-1] for part in segments])
    documents = np.concatenate([part.documents for part in segments])
    values = np.concatenate([part.values for part in segments])

    order = keys.argsort(kind="stable")
    sources = (lengths.cumsum() - lengths)[order]
    keys, lengths = keys[order], lengths[order]
    targets = np.zeros(len(keys) + 1, np.int32)
    lengths.cumsum(out=targets[1:])
    firsts = _changes(keys)
    whole = Segment(
        keys[firsts[:-1]], targets[firsts], np.empty_like(documents), np.empty_like(values)
    )
    steps = targets.searchsorted(np.arange(0, len(documents), _POSTINGS_PER_STEP, dtype=np.int32))
    for start, end in pairwise([*steps.tolist(), len(keys)]):
        moved = runs(sources[start:end], lengths[start:end])
        whole.documents[targets[start] : targets[end]] = documents.take(moved)
        whole.values[targets[start] : targets[end]] = values.take(moved)
    return whole


def _changes(keys: Hashes) -> NDArray[np.intp]:
    """Where each run of equal keys starts, and where the last one ends."""
    is_edge = np.ones(len(keys) + 1, np.bool_)
    np.not_equal(keys[1:], keys[:-1], out=is_edge[1:-1])
    return is_edge.nonzero()[0]
