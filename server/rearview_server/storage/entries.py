"""The packed arrays inside an IndexEntry, and the hashes that stand for words in them."""

from enum import IntFlag
from hashlib import blake2b

import numpy as np

LENGTH = np.dtype("<u2")
HASH = np.dtype("<u8")
TERM = np.dtype([("key", "<u8"), ("passage", "<u2"), ("count", "<u2")])
"""A count of 0 marks a word of one of the caller's entities, which the text itself lacks."""
NUMBER = np.dtype([("key", "<u8"), ("value", "<f8")])
DAY_RANGE = np.dtype([("first", "<i4"), ("last", "<i4")])

NEVER_EXPIRES = 2**63 - 1


class Trait(IntFlag):
    """What ranking knows of a memory's wording."""

    BY_ASSISTANT = 1
    SPEAKS_OF_SELF = 2
    TELLS_TIME = 4
    TELLS_NAME = 8
    TELLS_AMOUNT = 16


def hash_of(text: str) -> int:
    """A stable 64-bit hash. The empty string gives 0."""
    if not text:
        return 0
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little")
