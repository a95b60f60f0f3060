"""BM25's parts, and the value that a term's posting holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SATURATION = 1.2  # k1
_LENGTH_PENALTY = 0.4  # b

MOST_IMPACT = 255


def rarity(holders: NDArray[Any], population: int) -> NDArray[np.float64]:
    """The inverse document frequency, in the form that is always above 0.

    An estimate of the holders may pass the population.
    """
    holders = np.minimum(holders, population)
    weights: NDArray[np.float64] = np.log((population + 1) / (holders + 0.5))
    return weights


def gains(counts: NDArray[Any], lengths: NDArray[Any], mean_length: float) -> NDArray[Any]:
    """What a term of weight 1 adds to the score of a passage."""
    damping = lengths * (_SATURATION * _LENGTH_PENALTY / mean_length)
    damping += _SATURATION * (1 - _LENGTH_PENALTY)
    damping += counts
    scores: NDArray[Any] = counts * np.float32(_SATURATION + 1) / damping
    return scores


def posting_values(
    counts: NDArray[Any], lengths: NDArray[Any], mean_length: float
) -> NDArray[np.uint16]:
    """The count in the low byte. The high one is the impact: the gain, as of now and roughly."""
    counts = np.minimum(counts, 255)
    impacts = gains(np.maximum(counts, 1), lengths, mean_length) * (MOST_IMPACT / (_SATURATION + 1))
    values: NDArray[np.uint16] = np.ceil(impacts).astype(np.uint16) << 8 | counts
    return values


def counts_in(values: NDArray[np.uint16]) -> NDArray[np.uint8]:
    return values.astype(np.uint8)


def impacts_in(values: NDArray[np.uint16]) -> NDArray[np.uint16]:
    return values >> np.uint16(8)
