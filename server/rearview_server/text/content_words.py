"""Where the content words of a text stand, so that a model's tokens can be matched to them."""

import re
from typing import NamedTuple

from rearview_server.text.folding import fold
from rearview_server.text.scripts import WORD
from rearview_server.text.words import analyse

_WORD = re.compile(rf"({WORD})(?:['’]{WORD})?")
_DIGIT = re.compile(r"\d")


class ContentWord(NamedTuple):
    term: str
    start: int
    end: int


def content_words(text: str) -> list[ContentWord]:
    """Leaves out numbers and identifiers: to a model 12345 is like 12354, so they match exactly."""
    return [
        ContentWord(terms[0], *match.span(1))
        for match in _WORD.finditer(text)
        if not _DIGIT.search(match[1]) and (terms := analyse(fold(match[0])).terms)
    ]
