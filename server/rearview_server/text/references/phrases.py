"""Guess at noun phrases with no tagger: they are what is left between the words of grammar."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from rearview_server.text.dates import find_dates
from rearview_server.text.references.sorts import RULES, is_generic
from rearview_server.text.rules import Rules
from rearview_server.text.scripts import HAN, WORD
from rearview_server.text.words import STOP_WORDS, stem

BLANK = "·"
"""Stands in for each character of a date or a name."""

_MAX_WORDS = 4
_MAX_CHARACTERS = 8
_ANY_DAY = date(2000, 6, 15)

_BREAKS = STOP_WORDS | RULES.words("fillers") | Rules("entities_en").words("never")
_BREAKS -= RULES.words("men", "women")
_DETERMINERS = RULES.words("determiners")
_VERBS = frozenset(map(stem, Rules("common_en").words("leading")))
_IRREGULAR = frozenset(Rules("terms").table("irregular_forms"))
_NAME_FOLLOWS = re.compile(rf" (?:number |id )?#?{BLANK}")
_TOKEN = re.compile(rf"({WORD}(?:-{WORD})*)('\w+)?|\S")

_WHOLE_WORDS = RULES.words("whole_words_zh")
_CLASSIFIER = RULES.pattern("classifiers_zh")
_CHINESE_PIECE = re.compile(
    rf"(?:(?:[那这哪每一两三四五几\d]++|(?<=[了有])){_CLASSIFIER})"
    rf"|{RULES.pattern('whole_words_zh', 'fillers_zh')}|[^{HAN}]"
)
_INTRODUCED = re.compile(rf"(?:{RULES.pattern('introducers_zh')}|{_CLASSIFIER}|我|我们)$")
_SHORT_NOUNS = RULES.words("men", "women", "people", "places", "records") | {
    *RULES.table("synonyms")
}


class Phrase(NamedTuple):
    text: str
    start: int
    end: int
    is_introduced: bool
    """A word such as "the" or "一台" makes it sure to be a noun phrase."""


def noun_phrases(text: str) -> list[Phrase]:
    """In order."""
    found = [*_english(text), *(() if text.isascii() else _chinese(text))]
    return sorted(found, key=lambda phrase: phrase.start)


def without_dates(text: str) -> str:
    """Every other character keeps its place. A date added to a query would steer the search."""
    for mention in find_dates(text, _ANY_DAY):
        text = text[: mention.start] + BLANK * (mention.end - mention.start) + text[mention.end :]
    return text


def _english(text: str) -> Iterator[Phrase]:
    run: list[re.Match[str]] = []
    is_introduced = False
    for token in _TOKEN.finditer(f"{text}."):
        word = (token[1] or "").lower()
        # "Order" is a verb, but not in "order A-12".
        is_introduced |= is_generic(word) and bool(_NAME_FOLLOWS.match(text, token.end()))
        belongs = _may_be_in_phrase(word, token[2], is_introduced, is_first=not run)
        if belongs:
            run.append(token)
        if run and (not belongs or token[2]):
            start, end = run[-_MAX_WORDS:][0].start(), run[-1].end(1)
            yield Phrase(text[start:end], start, end, is_introduced)
            run = []
        if not run:
            is_possessive = belongs and token[2] == "'s"
            is_introduced = word in _DETERMINERS or is_possessive


def _may_be_in_phrase(word: str, clitic: str | None, is_introduced: bool, is_first: bool) -> bool:
    if len(word) < 2 or word in _BREAKS or word[0].isdigit() or clitic not in (None, "'s"):
        return False
    if is_first and is_introduced:
        return True
    if word.endswith(("ed", "ly")) and not word.endswith("eed") and len(word) > 4:
        return False
    if is_first:
        return stem(word) not in _VERBS and word not in _IRREGULAR
    is_inflected_verb = stem(word) in _VERBS and word.endswith(("s", "ing"))
    return word not in _IRREGULAR and not is_inflected_verb


def _chinese(text: str) -> Iterator[Phrase]:
    start = 0
    for piece in _CHINESE_PIECE.finditer(f"{text}。"):
        if piece[0] in _WHOLE_WORDS:
            continue
        end = piece.start()
        if end - start >= 2 or text[start:end] in _SHORT_NOUNS:
            is_introduced = _INTRODUCED.search(text, max(start - 2, 0), start) is not None
            end = min(end, start + _MAX_CHARACTERS)
            yield Phrase(text[start:end], start, end, is_introduced)
        start = piece.end()
