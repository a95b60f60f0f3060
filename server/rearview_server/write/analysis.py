"""Drafts a request's memories: a few in this process, and those of a bulk load in workers."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial

from rearview.v1.memory_pb2 import Memory
from rearview_server.cores import usable_cores
from rearview_server.precedence import FEW, one_at_a_time, paced
from rearview_server.storage.records_pb2 import IndexEntry, MemoryRecord
from rearview_server.write.drafts import Draft, Salience, draft_wordings
from rearview_server.write.workers import Workers
from rearview_server.write.worth import needs_salience, salience_of

_Packed = tuple[bytes, bytes, list[str], tuple[float, float, bool] | None]

# A part must be brief, or its worker would seem to have stalled.
_PART_MEMORIES, _PART_CHARACTERS = 50, 20_000
_LEAST_FOR_WORKERS = 20
# To start one costs about as much as to draft so many.
_MEMORIES_BEFORE_WORKERS = 2000
_IDLE_SECONDS = 30.0
# More would only wait for the server's process to store what they have drafted.
_MOST_WORKERS = 4
_WARM_UP_TEXTS = ("I moved to Leeds last May, and I love it!", "我去年五月搬到了杭州，很喜欢这里。")


def draft_in_parts(memories: Sequence[Memory], zone: str, now: int) -> Iterator[list[Draft]]:
    """In order, and without the caller's vectors.

    Workers go on with the later parts while the caller deals with one.
    """
    is_bulk = len(memories) >= _LEAST_FOR_WORKERS
    if is_bulk and _LOAD.grown_by(len(memories)) > _MEMORIES_BEFORE_WORKERS:
        _WORKERS.start()
    parts = list(_parts_of(memories))
    while parts and not (is_bulk and _WORKERS.are_ready):
        yield _drafted(parts.pop(0), zone, now)
    futures = [
        _WORKERS.submit(partial(_packed, [it.SerializeToString() for it in part], zone, now))
        for part in parts
    ]
    try:
        for part, future in zip(parts, futures, strict=True):
            if (packed := _WORKERS.result_of(future)) is None:
                yield _drafted(part, zone, now)
            else:
                yield list(map(_unpacked, paced(packed)))
    finally:
        for future in futures:
            future.cancel()


def _parts_of(memories: Sequence[Memory]) -> Iterator[Sequence[Memory]]:
    start = characters = 0
    for end, memory in enumerate(memories, 1):
        characters += len(memory.text)
        if end - start == _PART_MEMORIES or characters >= _PART_CHARACTERS or end == len(memories):
            yield memories[start:end]
            start, characters = end, 0


class _Load:
    """Counts the memories of bulk writes since the last lull."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._count = 0
        self._lull_at = 0.0

    def grown_by(self, count: int) -> int:
        with self._lock:
            now = time.monotonic()
            self._count = count + (self._count if now < self._lull_at else 0)
            self._lull_at = now + _IDLE_SECONDS
            return self._count


def _drafted(memories: Sequence[Memory], zone: str, now: int) -> list[Draft]:
    with one_at_a_time() if len(memories) > FEW else nullcontext():
        drafts = draft_wordings(memories, zone, now)
        for draft in paced(filter(needs_salience, drafts)):
            draft.salience = salience_of(draft)
        return drafts


def _packed(memories: list[bytes], zone: str, now: int) -> list[_Packed]:
    return [
        (
            draft.record.SerializeToString(),
            draft.entry.SerializeToString(),
            draft.passages,
            None if draft.salience is None else draft.salience[:],
        )
        for draft in _drafted(list(map(Memory.FromString, memories)), zone, now)
    ]


def _unpacked(packed: _Packed) -> Draft:
    record, entry, passages, salience = packed
    return Draft(
        MemoryRecord.FromString(record),
        IndexEntry.FromString(entry),
        passages,
        salience=None if salience is None else Salience(*salience),
    )


def _warm_up() -> None:
    """The rules are compiled on first use."""
    _drafted([Memory(text=text) for text in _WARM_UP_TEXTS], "", 0)


# The cores belong to the process, so these do too.
_WORKERS = Workers(min(usable_cores(), _MOST_WORKERS), _warm_up, _IDLE_SECONDS)
_LOAD = _Load()
