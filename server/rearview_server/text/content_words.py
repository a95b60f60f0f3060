"""Where the content words of a text stand, so that a model's tokens can be matched to them."""

import re
from functools import lru_cache
from typing import NamedTuple

from rearview_server.text.folding import fold
from rearview_server.text.scripts import WORD
from rearview_server.text.words import analyse

_WORD = re.compile(rf"({WORD})(?:['’]{WORD})?")
_DIGIT = re.compile(r"\d")
_LONGEST_CACHED = 32


class ContentWord(NamedTuple):
    term: str
    start: int
    end: int


def content_words(text: str) -> list[ContentWord]:
    """Leaves out numbers and identifiers: to a model 12345 is like 12354, so they match exactly."""
    words, offset = [], 0
    for piece in text.split(" "):
        for term, start, end in (_cached if len(piece) <= _LONGEST_CACHED else _words_of)(piece):
            words.append(ContentWord(term, offset + start, offset + end))
        offset += len(piece) + 1
    return words


def _words_of(piece: str) -> list[tuple[str, int, int]]:
    return [
        (terms[0], *match.span(1))
        for match in _WORD.finditer(piece)
        if not _DIGIT.search(match[1]) and (terms := analyse(fold(match[0])).terms)
    ]


_cached = lru_cache(maxsize=10_000)(_words_of)
