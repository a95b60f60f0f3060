"""A vector for each content word, from the same run of the model that embeds the whole text.

Matching word to word finds "taekwondo" for "martial arts", where one vector for a whole message
blurs it. A memory keeps only the sign of each dimension, a thirty-second of the size, which was
measured to rank as well.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from rearview_server.models.embedder import Vector
from rearview_server.text.content_words import ContentWord

# For roughly normal components, the cosine with a vector's signs is this share of the true one.
_SIGN_FIDELITY = (2 / np.pi) ** 0.5
# Eight even levels, with the step, in standard deviations, that best fits a normal distribution.
_PLANE_BITS = np.array([1, 2, 4], np.uint8)
_LEVELS, _LEVEL_STEP = 8, 0.586
_LEVEL_FIDELITY = 0.963


def pool_words(
    words: Iterable[ContentWord], tokens: NDArray[np.float32], token_ends: Sequence[int]
) -> dict[str, Vector]:
    """Sums the vectors of the tokens in each word, over all the words that share a term."""
    pooled: dict[str, Vector] = {}
    for term, start, end in words:
        first, last = bisect_left(token_ends, start + 1), bisect_left(token_ends, end)
        if first < len(token_ends):
            vector = tokens[first] if first == last else _mean(tokens[first : last + 1])
            pooled[term] = pooled[term] + vector if term in pooled else vector
    return pooled


def encode_words(vectors: Sequence[Vector]) -> bytes:
    return _packed(np.array(vectors) > 0).tobytes()


def code_bytes(dimension: int) -> int:
    """FAISS compares codes 64 bits at a time."""
    return 8 * -(-dimension // 64)


def code_cosines(unit_vectors: NDArray[np.float32], codes: bytes) -> NDArray[np.float32]:
    """Estimates the cosine of each vector, in rows, with each coded word, in columns.

    Each vector is rounded to a weighted sum of a few planes of signs. Its product with a code is
    then a sum of Hamming distances, and the codes need not be unpacked to 32 times their size.
    """
    count, dimension = unit_vectors.shape
    levels = unit_vectors * np.float32(dimension**0.5 / _LEVEL_STEP) + _LEVELS // 2
    levels = np.minimum(np.maximum(levels, 0), _LEVELS - 1).astype(np.uint8)
    planes = _packed(levels[:, np.newaxis] & _PLANE_BITS[:, np.newaxis])
    size = code_bytes(dimension)
    distances = np.empty((count, len(_PLANE_BITS), len(codes) // size), np.int32)
    faiss.hammings(  # type: ignore[attr-defined]
        faiss.swig_ptr(planes),
        faiss.swig_ptr(np.frombuffer(codes, np.uint8)),
        count * len(_PLANE_BITS),
        len(codes) // size,
        size,
        faiss.swig_ptr(distances),
    )
    # A plane's product with a code is dimension - 2 * distance, and it weighs half its bit.
    scale = _LEVEL_STEP / (_SIGN_FIDELITY * _LEVEL_FIDELITY)
    per_plane = _PLANE_BITS * np.float32(-scale / dimension)
    cosines: NDArray[np.float32] = per_plane @ distances.astype(np.float32)
    cosines += scale * (_LEVELS - 1) / 2
    return cosines


def _mean(rows: NDArray[np.float32]) -> Vector:
    mean: Vector = np.add.reduce(rows) / len(rows)
    return mean


def _packed(bits: NDArray[Any]) -> NDArray[np.uint8]:
    packed = np.packbits(bits, axis=-1)
    if padding := code_bytes(bits.shape[-1]) - packed.shape[-1]:
        packed = np.pad(packed, [(0, 0)] * (bits.ndim - 1) + [(0, padding)])
    return packed
