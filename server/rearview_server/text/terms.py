"""The keyword terms of memories and queries."""

import re
from collections.abc import Iterator
from operator import add

from rearview_server.text.folding import fold
from rearview_server.text.rules import Rules
from rearview_server.text.scripts import EMOJI, FLAG_LETTERS, UNSPACED, WORD
from rearview_server.text.words import analyse, stem

__all__ = ["fold", "index_terms", "query_terms"]

_RULES = Rules("terms")
_CONTENT_WORDS = _RULES.words("content_words")
_LISTED_WORD = re.compile(_RULES.pattern("function_words", "content_words"))
_MASK = "_"

_IDENTIFIER_PART_WEIGHT = 0.5
# A character between function words is most likely a word of its own.
_LONE_CHARACTER_WEIGHT = 0.8
_INNER_CHARACTER_WEIGHT = 0.4
_FUNCTION_CHARACTER_WEIGHT = 0.1
# By how many of its two characters belong to function words.
_BIGRAM_WEIGHTS = (1.0, 0.3, 0.1)

_THOUSANDS_COMMA = r"(?<=\d)(?<!\d{4}),(?=\d{3}(?!\d))"
_JOINER = rf"(?:[-.@']|_++|(?<=\d):(?=\d\d)|{_THOUSANDS_COMMA})"
_LANGUAGE_SIGN = r"(?<=[a-z])(?:\+\+|#(?![a-z\d]))"
_TOKEN = re.compile(
    rf"({WORD}(?:{_JOINER}{WORD})*(?:{_LANGUAGE_SIGN})?)"
    rf"|([{UNSPACED}]+)"
    rf"|([{FLAG_LETTERS}]{{2}}|[{EMOJI}])"
)


def index_terms(text: str) -> list[str]:
    """The BM25 terms of a text, in order and with repeats."""
    tokens = _TOKEN.findall(fold(text))
    terms: list[str] = []
    for token, run, emoji in tokens:
        if token:
            word = analyse(token)
            terms += word.terms
            terms += word.parts
        elif run:
            terms += _characters_and_bigrams(run)
        else:
            terms.append(emoji)
    return terms or _stop_terms(tokens)


def query_terms(text: str) -> dict[str, float]:
    """The distinct terms of a query, each with a weight above 0 and at most 1."""
    tokens = _TOKEN.findall(fold(text))
    weights: dict[str, float] = {}
    for term, weight in _weighted_terms(tokens):
        if weight > weights.get(term, 0.0):
            weights[term] = weight
    return weights or dict.fromkeys(_stop_terms(tokens), 1.0)


def _characters_and_bigrams(run: str) -> list[str]:
    terms = [""] * (2 * len(run) - 1)
    terms[::2] = run
    terms[1::2] = map(add, run, run[1:])
    return terms


def _stop_terms(tokens: list[tuple[str, str, str]]) -> list[str]:
    words = (word for token, _, _ in tokens for word in token.replace("'", "").split("-"))
    return [stem(word) for word in words]


def _weighted_terms(tokens: list[tuple[str, str, str]]) -> Iterator[tuple[str, float]]:
    for token, run, emoji in tokens:
        if token:
            word = analyse(token)
            for term in word.terms:
                yield term, 1.0
            for term in word.parts:
                yield term, _IDENTIFIER_PART_WEIGHT
        elif run:
            yield from _weighted_run(run)
        else:
            yield emoji, 1.0


def _weighted_run(run: str) -> Iterator[tuple[str, float]]:
    masked = _MASK + _LISTED_WORD.sub(_mask_function_word, run) + _MASK
    for position, character in enumerate(run):
        before, own, after = masked[position : position + 3]
        if own == _MASK:
            yield character, _FUNCTION_CHARACTER_WEIGHT
        elif before == after == _MASK:
            yield character, 1.0 if len(run) == 1 else _LONE_CHARACTER_WEIGHT
        else:
            yield character, _INNER_CHARACTER_WEIGHT
        if position + 1 < len(run):
            yield run[position : position + 2], _BIGRAM_WEIGHTS[(own + after).count(_MASK)]


def _mask_function_word(match: re.Match[str]) -> str:
    word = match[0]
    return word if word in _CONTENT_WORDS else _MASK * len(word)
