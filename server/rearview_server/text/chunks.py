"""Cut text into sentences, and long text into chunks that fit a token limit."""

import re
from array import array
from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise
from string import ascii_letters, digits

from rearview_server.text.rules import Rules
from rearview_server.text.token_count import QUARTERS, character_costs, estimate_tokens

_RULES = Rules("sentences")
_LEADING = _RULES.words("leading")
_BEFORE_NUMBERS = _RULES.words("before_numbers")
_TRAILING = _RULES.words("trailing")

_CLOSERS = "\"'”’)\\]）】》」』"
_MARKS, _LINE_ENDS = ".!?…。！？；।", "\n\r\u2028\u2029"
# It begins with one set of characters, for which `re` scans quickly.
_STOP = re.compile(
    rf"[{_MARKS}{_LINE_ENDS}](?:(?<=[{_MARKS}])[{_MARKS}]*+([{_CLOSERS}]*+))?+(\s*+)"
)
_CERTAIN_STOP = re.compile("[。！？；।\n\r]")
_WORD_CHARACTERS = ascii_letters + digits + ".'"
_INITIALS = re.compile(r"[A-HJ-Z]|(?:[A-Za-z]\.)+[A-Za-z]")
_LOOK_BACK = 12

# Where to cut when no sentence ends in reach, best first.
_WEAKER_BREAKS = (
    re.compile(r"[,;:]\s+|[，、：—]"),
    re.compile(r"\s+"),
    re.compile(r"[^-\w.@+#'－．]|[^\x00-\u024f０-ｚ－．]"),
)


def split_sentences(text: str) -> list[str]:
    """The sentences of a text, each a stripped substring of it."""
    if not (ends := _sentence_ends(text)):
        return [sentence] if (sentence := text.strip()) else []
    bounds = [0, *ends, len(text)]
    return [sentence for start, end in pairwise(bounds) if (sentence := text[start:end].strip())]


def split_chunks(text: str, max_tokens: int, overlap_tokens: int) -> list[str]:
    """Substrings that cover the text in order, each within `max_tokens` by the estimate.

    Neighbours share up to `overlap_tokens`, and never more than half of `max_tokens`. A character
    that is over the limit by itself is a chunk of its own.
    """
    if not text or estimate_tokens(text) <= max_tokens:
        return [text]
    budget = max(max_tokens, 1) * QUARTERS
    overlap = min(max(overlap_tokens, 0) * QUARTERS, budget // 2)
    # A chunk must add this much, or early breaks would make a great many tiny chunks.
    least = overlap + (budget - overlap) // 4
    cost_before = array("q", accumulate(character_costs(text), initial=0))
    sentence_ends = _sentence_ends(text)

    chunks: list[str] = []
    start = end = 0
    while end < len(text):
        limit = bisect_right(cost_before, cost_before[start] + budget) - 1
        if limit <= end:
            if start < end:
                start = end
                continue
            limit = end + 1
        earliest = max(bisect_left(cost_before, cost_before[start] + least), end + 1)
        breaks = _best_breaks(text, sentence_ends, earliest, limit) if limit < len(text) else []
        end = breaks[-1] if breaks else limit
        chunks.append(text[start:end])

        earliest = max(bisect_left(cost_before, cost_before[end] - overlap), start + 1)
        breaks = _best_breaks(text, sentence_ends, earliest, end - 1)
        start = breaks[0] if breaks else end
    return chunks


def _best_breaks(text: str, sentence_ends: list[int], first: int, last: int) -> list[int]:
    """The places from `first` to `last` inclusive of the best kind of break that has any."""
    if first > last:
        return []
    if ends := sentence_ends[bisect_left(sentence_ends, first) : bisect_right(sentence_ends, last)]:
        return ends
    for pattern in _WEAKER_BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, first - 1, last)]:
            return ends
    return []


def _sentence_ends(text: str) -> list[int]:
    """Where each sentence but the last ends, counting the white space after it."""
    return [
        stop.end()
        for stop in _STOP.finditer(text)
        if stop.end() < len(text)
        and (stop[1] is None or _CERTAIN_STOP.search(stop[0]) or _ends_sentence(text, stop))
    ]


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    marks, (closers, space) = text[stop.start() : stop.start(1)], stop.groups()
    following = text[stop.end() : stop.end() + 1]
    if not space:
        # Chinese is often typed with ASCII marks; elsewhere this is a decimal, a URL or code.
        return following >= "\u3040" and marks[-1] in "!?"
    if closers or marks.endswith(("..", "…")):
        return not following.islower()
    if marks != ".":
        return True
    before = text[max(stop.start() - _LOOK_BACK, 0) : stop.start()]
    word = before[len(before.rstrip(_WORD_CHARACTERS)) :]
    return not (
        word.lower() in _LEADING
        or (word.lower() in _BEFORE_NUMBERS and following.isdigit())
        or (not following.isupper() if word.lower() in _TRAILING else _INITIALS.fullmatch(word))
        or _is_list_number(word, before)
    )


def _is_list_number(word: str, before: str) -> bool:
    return word.isdigit() and len(word) <= 2 and before[: -len(word)].rstrip(" ")[-1:] in "\n:："
