"""Shortens an item to the room that there is, and marks where."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from itertools import accumulate, islice, zip_longest

from rearview_server.context.items import Item, Line, cost_of
from rearview_server.context.wording import CUT_MARK
from rearview_server.reflect.summary_text import REQUESTS_HEADINGS
from rearview_server.text.token_count import QUARTERS, character_costs

_MARK_COST = cost_of(CUT_MARK)
_LEAST_KEPT = 4 * QUARTERS
_BROKEN_WORD = re.compile(r"(?<=\s)[!-~]{1,24}\Z")
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？\n]")
_SPEAKER = re.compile(r"\A(?:- )?(?:[^:：]{1,40}(?:: |：))?")
_MOST_TERMS, _MOST_MATCHES = 32, 200
_LEAST_TERM_WEIGHT = 0.5


def cut_to_head(item: Item, room: int) -> Line | None:
    kept = _head(item.body, room - item.overhead - _MARK_COST)
    return Line(item, kept + CUT_MARK, is_cut=True) if kept else None


def cut_to_ends(item: Item, room: int) -> Line | None:
    """A long message tends to put its point first or last."""
    half = (room - item.overhead - _MARK_COST) // 2
    head, tail = _head(item.body, half), _head(item.body[: -half - 1 : -1], half)[::-1]
    if not head or not tail:
        return cut_to_head(item, room)
    return Line(item, head + CUT_MARK + tail, is_cut=True)


def cut_to_match(item: Item, room: int, terms: Mapping[str, float]) -> Line | None:
    """Keeps the passage that has the most of the query's terms."""
    length = room - item.overhead - 2 * _MARK_COST
    start = _best_start(item.body, terms, length)
    if start and (kept := _head(item.body[start:], length)):
        ending = CUT_MARK if start + len(kept) < len(item.body) else ""
        return Line(item, CUT_MARK + kept + ending, is_cut=True)
    return cut_to_head(item, room)


def cut_summary(item: Item, room: int, is_said: Callable[[str], bool]) -> Line | None:
    """Keeps lines from each of its parts in turn, but none that the context says elsewhere."""
    lines = item.body.split("\n")
    parts: dict[int, list[int]] = {}
    heading = -1
    for place, line in enumerate(lines):
        if line.endswith((":", "：")):
            heading = place
        elif line.strip() and not is_said(_SPEAKER.sub("", line)):
            parts.setdefault(heading, []).append(place)

    if parts and lines[first := min(parts)] in REQUESTS_HEADINGS:  # Those have been answered.
        parts[first] = parts.pop(first)
    kept: set[int] = set()
    left = room - item.overhead - _MARK_COST
    for places in zip_longest(*parts.values()):
        for heading, place in zip(parts, places, strict=True):
            added = {heading, place} - kept - {-1} if place is not None else set()
            if (cost := sum(cost_of(lines[each] + "\n") for each in added)) <= left:
                kept |= added
                left -= cost
    if not kept:
        return cut_to_head(item, room) if len(parts) == 1 and -1 in parts else None
    return Line(item, "".join(lines[each] + "\n" for each in sorted(kept)) + CUT_MARK, is_cut=True)


def _head(text: str, room: int) -> str:
    if room < _LEAST_KEPT:
        return ""
    # No character costs less than 1.
    length = bisect_right(list(accumulate(character_costs(text[:room]))), room)
    head = text[:length]
    if text[length : length + 1].strip():
        # Half a number or an identifier would read as another one.
        head = _BROKEN_WORD.sub("", head)
    return head.rstrip()


def _best_start(text: str, terms: Mapping[str, float], room: int) -> int:
    wanted = [term for term, weight in terms.items() if weight >= _LEAST_TERM_WEIGHT]
    matches = sorted(
        (match.start(), term, 1 / len(found))
        for term in wanted[:_MOST_TERMS]
        for found in [_occurrences(term, text)]
        for match in found
    )
    reach = max(room, 0) // (2 if text.isascii() else 2 * QUARTERS)
    places = [place for place, _, _ in matches]

    def worth(first: int) -> float:
        end = bisect_right(places, places[first] + reach)
        window = matches[first : min(end, first + _MOST_TERMS)]
        return sum({term: rarity for _, term, rarity in window}.values())

    place = places[max(range(len(places)), key=worth)] if places else 0
    if place <= reach:
        return 0
    ends = [match.end() for match in _SENTENCE_END.finditer(text, place - reach, place)]
    return ends[-1] if ends else place


def _occurrences(term: str, text: str) -> list[re.Match[str]]:
    # A stem may end in an "i" that the word does not have.
    matches = re.finditer(re.escape(term.removesuffix("i") or term), text, re.IGNORECASE)
    return list(islice(matches, _MOST_MATCHES))
