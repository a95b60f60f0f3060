"""A vector for each content word, from the same run of the model that embeds the whole text.

Matching word to word finds "taekwondo" for "martial arts", where one vector for a whole message
blurs it. A memory keeps only the sign of each dimension, a thirty-second of the size, which was
measured to rank as well.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from rearview_server.models.embedder import Vector
from rearview_server.text.content_words import ContentWord

# For roughly normal components, the cosine with a vector's signs is this share of the true one.
_SIGN_FIDELITY = (2 / np.pi) ** 0.5


def pool_words(
    words: Iterable[ContentWord], tokens: NDArray[np.float32], token_ends: Sequence[int]
) -> dict[str, Vector]:
    """Sums the vectors of the tokens in each word, over all the words that share a term."""
    pooled: dict[str, Vector] = {}
    for term, start, end in words:
        first, last = bisect_left(token_ends, start + 1), bisect_left(token_ends, end)
        if first < len(token_ends):
            vector = tokens[first] if first == last else tokens[first : last + 1].mean(axis=0)
            pooled[term] = pooled[term] + vector if term in pooled else vector
    return pooled


def encode_words(vectors: Sequence[Vector]) -> bytes:
    return np.packbits(np.array(vectors) > 0, axis=1).tobytes()


def code_bytes(dimension: int) -> int:
    return (dimension + 7) // 8


def code_cosines(unit_vectors: NDArray[np.float32], codes: bytes) -> NDArray[np.float32]:
    """Estimates the cosine of each coded word, in rows, with each vector, in columns."""
    dimension = unit_vectors.shape[1]
    bits = np.unpackbits(np.frombuffer(codes, np.uint8)).reshape(-1, 8 * code_bytes(dimension))
    scaled = unit_vectors * np.float32(1 / (_SIGN_FIDELITY * dimension**0.5))
    cosines: NDArray[np.float32] = bits[:, :dimension].astype(np.float32) @ (2 * scaled.T)
    cosines -= scaled.sum(axis=1)
    return cosines
