"""The packed arrays inside an IndexEntry, and the hashes that stand for words in them."""

import struct
from collections.abc import Iterable, Sequence
from enum import IntFlag
from functools import lru_cache
from hashlib import blake2b
from itertools import starmap

import numpy as np

LENGTH = np.dtype("<u2")
HASH = np.dtype("<u8")
TERM = np.dtype([("key", "<u8"), ("passage", "<u2"), ("count", "<u2")])
"""A count of 0 marks a word that the text lacks: of an entity, or one that asks for the claim."""
NUMBER = np.dtype([("key", "<u8"), ("value", "<f8")])
DAY_RANGE = np.dtype([("first", "<i4"), ("last", "<i4")])
ASSERTION = np.dtype(
    [
        *((name, "<u8") for name in ("subject", "attribute", "value", "value_as_entity")),
        ("manner", "u1"),
        ("last_micros", "<i8"),
    ]
)

_TERM, _NUMBER, _DAY_RANGE = map(struct.Struct, ("<QHH", "<Qd", "<ii"))
_LONGEST_CACHED = 64

NEVER_EXPIRES = 2**63 - 1
NOT_SUPERSEDED = -(2**63)
"""As a supersede time. It also stands for a memory that its caller superseded, at no known time."""


class Trait(IntFlag):
    """What ranking knows of a memory, mostly of its wording."""

    BY_ASSISTANT = 1
    SPEAKS_OF_SELF = 2
    TELLS_TIME = 4
    TELLS_NAME = 8
    TELLS_AMOUNT = 16
    PINNED = 32
    """Or core."""


def hash_of(text: str) -> int:
    """A stable 64-bit hash. The empty string gives 0."""
    return _cached_hash(text) if len(text) <= _LONGEST_CACHED else _hash(text)


# For a memory's few items, struct is several times as quick as numpy.
def pack_terms(postings: Iterable[tuple[int, int, int]]) -> bytes:
    return b"".join(starmap(_TERM.pack, postings))


def pack_numbers(numbers: Iterable[tuple[int, float]]) -> bytes:
    return b"".join(starmap(_NUMBER.pack, numbers))


def pack_day_ranges(ranges: Iterable[tuple[int, int]]) -> bytes:
    return b"".join(starmap(_DAY_RANGE.pack, ranges))


def pack_hashes(hashes: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(hashes)}Q", *hashes)


def pack_lengths(lengths: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(lengths)}H", *lengths)


def _hash(text: str) -> int:
    if not text:
        return 0
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little")


_cached_hash = lru_cache(maxsize=32_768)(_hash)
