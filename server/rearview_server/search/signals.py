"""The default plan's signals, as pure functions over arrays. docs/search.md describes each."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rearview_server.clock import MICROS_PER_DAY
from rearview_server.index.arrays import Floats, Ints, Mask
from rearview_server.text.intent import Side

# People tell of things after they happen, so a date reaches further forward than back.
_FADE_AFTER_DAYS, _FADE_BEFORE_DAYS = 7.0, 3.0
_REMOTE, _FURTHEST = 3.0, 50.0
_MOST_EXTRA_DAYS_IN_MENTION = 31
_RECENCY_HALF_DAYS = 180

_SHORT_TERMS, _LONG_TERMS = 12, 30
_MOST_VERBOSITY = 1.5

# Distance in a conversation is counted in terms, which suits one-line messages and long turns
# alike. A match fades by a factor of e over these distances.
_FADE_EARLIER_TERMS, _FADE_NEARBY_TERMS = 100.0, 200.0
_LONGEST_STRIDE_TERMS = 30
_STRIDE_OF_UNSEEN_TURN = 12
_MOST_UNSEEN_TURNS = 30
_REACH = 12  # Memories of the shortlist, to each side.


def distance_in_time(days: NDArray[Any], ranges: Sequence[tuple[int, int]]) -> Floats:
    """0 inside any of the ranges. Outside, 1 is the distance over which a date fades by e."""
    away = np.full(len(days), _FURTHEST)
    for first, last in ranges:
        outside = np.maximum((days - last) / _FADE_AFTER_DAYS, (first - days) / _FADE_BEFORE_DAYS)
        np.minimum(away, outside, out=away)
    distance: Floats = np.maximum(away, 0).astype(np.float32)
    return distance


def widened(ranges: Sequence[tuple[int, int]], distance: float) -> list[tuple[int, int]]:
    before, after = int(distance * _FADE_BEFORE_DAYS), int(distance * _FADE_AFTER_DAYS)
    return [(first - before, last + after) for first, last in ranges]


def remoteness(distance: Floats) -> Floats:
    """From 0 to -1, more slowly than nearness fades, as a day or two is easily misremembered."""
    penalty: Floats = np.expm1(distance / -_REMOTE)
    return penalty


def recency(event_micros: NDArray[Any]) -> NDArray[np.float64]:
    """1 for the latest, and fading before it."""
    half_life = _RECENCY_HALF_DAYS * MICROS_PER_DAY
    latest = int(np.maximum.reduce(event_micros))
    freshness: NDArray[np.float64] = half_life / (half_life + latest - event_micros)
    return freshness


def overlaps(firsts: NDArray[Any], lasts: NDArray[Any], ranges: Sequence[tuple[int, int]]) -> Mask:
    """Which mentions meet one of the ranges. "Last year" is too vague to meet "4 May"."""
    meets = np.zeros(len(firsts), np.bool_)
    for first, last in ranges:
        is_precise = lasts - firsts <= last - first + _MOST_EXTRA_DAYS_IN_MENTION
        meets |= (firsts <= last) & (lasts >= first) & is_precise
    return meets


def side_fit(about: Side | None, by_assistant: Mask, is_turn: Mask) -> Floats:
    """-1 for a turn from the other side than the query asks about."""
    if about is None or not np.count_nonzero(by_assistant):
        return np.zeros(len(is_turn), np.float32)
    is_other_side = by_assistant if about is Side.USER else is_turn & ~by_assistant
    fit: Floats = -is_other_side.astype(np.float32)
    return fit


def brevity(lengths: Floats) -> Floats:
    shortfall: Floats = np.minimum(np.log((1 + lengths) / (1 + _SHORT_TERMS)), 0)
    return shortfall


def verbosity(lengths: Floats) -> Floats:
    excess: Floats = np.log((1 + lengths) / (1 + _LONG_TERMS))
    return -_between(excess, 0, _MOST_VERBOSITY)


class Places(NamedTuple):
    """Where memories stand in their conversations. They are in order of session, then of turn."""

    session: Ints
    position: Floats
    """In terms."""
    run: Ints
    """Rises by 1 when the speaker changes, and by more past turns that are not here."""


def places(
    session: Ints, rows: Ints, lengths: Floats, voices: Ints, follows_directly: Mask
) -> Places:
    """`follows_directly` says, from the second memory on, that no turn is missing before it."""
    strides = np.minimum(lengths, _LONGEST_STRIDE_TERMS)
    unseen = np.where(
        follows_directly, 0, _between(rows[1:] - rows[:-1] - 1, 0, _MOST_UNSEEN_TURNS)
    )
    position, run = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.int64)
    position[1:] = ((strides[1:] + strides[:-1]) / 2 + 1 + unseen * _STRIDE_OF_UNSEEN_TURN).cumsum()
    run[1:] = np.where(follows_directly, voices[1:] != voices[:-1], 2).cumsum()
    return Places(session, position, run)


def in_context(matches: Floats, weights: Floats, at: Places, asks: Mask) -> dict[str, Floats]:
    """Each term takes its best match among a memory and its neighbours, faded by distance.

    So a question whose words are spread over several messages is still matched as a whole.
    """
    sources = _neighbours(len(at.session))
    so_far = sources[: _REACH + 1]
    distance = np.abs(at.position.take(sources) - at.position)
    distance[at.session.take(sources) != at.session] = np.inf
    # By neighbour, then term, then memory, so that each maximum runs over whole planes.
    candidates = matches.take(sources, axis=1).transpose(1, 0, 2)

    nearby = np.exp(distance * np.float32(-1 / _FADE_NEARBY_TERMS))
    earlier = np.exp(distance[: _REACH + 1] * np.float32(-1 / _FADE_EARLIER_TERMS))
    asked = earlier * (np.where(asks, at.run + 1, -1).take(so_far) == at.run)

    def best(fading: Floats) -> Floats:
        faded = candidates[: len(fading)] * fading[:, np.newaxis]
        sums: Floats = weights.dot(np.maximum.reduce(faded))
        return sums

    return {
        "nearby_words": best(nearby),
        "earlier_words": best(earlier),
        "answers_question": best(asked),
    }


@lru_cache(maxsize=16)
def _neighbours(count: int) -> Ints:
    return _between(np.arange(count) + np.arange(-_REACH, _REACH + 1)[:, np.newaxis], 0, count - 1)


def _between(values: NDArray[Any], least: float, most: float) -> NDArray[Any]:
    """np.clip spends longer on its arguments than on a short array."""
    bounded: NDArray[Any] = np.minimum(np.maximum(values, least), most)
    return bounded
