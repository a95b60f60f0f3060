"""The packed arrays inside an IndexEntry, and the hashes that stand for words in them."""

from enum import IntFlag
from hashlib import blake2b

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
    if not text:
        return 0
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little")
