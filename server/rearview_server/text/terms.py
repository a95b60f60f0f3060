"""The keyword terms of memories and queries."""

import re
from collections.abc import Iterator
from functools import lru_cache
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
_CLAUSE_MARK = re.compile(r"，|[—―](?!\d)")
_MAX_CACHED_LENGTH = 32


def index_terms(text: str) -> list[str]:
    """The BM25 terms of a text, in order and with repeats."""
    folded = _fold_clauses(text)
    terms: list[str] = []
    for piece in folded.split():
        # Most pieces are everyday words, so looking them up beats reading them again.
        is_word = len(piece) <= _MAX_CACHED_LENGTH and piece.isascii()
        terms += _cached_piece_terms(piece) if is_word else _piece_terms(piece)
    return terms or _stop_terms(folded)


def query_terms(text: str) -> dict[str, float]:
    """The distinct terms of a query, each with a weight above 0 and at most 1."""
    folded = _fold_clauses(text)
    weights: dict[str, float] = {}
    for piece in folded.split():
        is_word = len(piece) <= _MAX_CACHED_LENGTH and piece.isascii()
        for term, weight in _cached_weighted_terms(piece) if is_word else _weighted_terms(piece):
            if weight > weights.get(term, 0.0):
                weights[term] = weight
    return weights or dict.fromkeys(_stop_terms(folded), 1.0)


def _fold_clauses(text: str) -> str:
    # Once folded, these marks would look like the joiners inside "1,000" and "ZX-4417".
    return fold(text if text.isascii() else _CLAUSE_MARK.sub(" ", text))


def _piece_terms(piece: str) -> tuple[str, ...]:
    terms: list[str] = []
    for token, run, emoji in _TOKEN.findall(piece):
        if token:
            word = analyse(token)
            terms += word.terms + word.parts
        elif run:
            terms += _characters_and_bigrams(run)
        else:
            terms.append(emoji)
    return tuple(terms)


_cached_piece_terms = lru_cache(maxsize=20_000)(_piece_terms)


def _characters_and_bigrams(run: str) -> list[str]:
    terms = [""] * (2 * len(run) - 1)
    terms[::2] = run
    terms[1::2] = map(add, run, run[1:])
    return terms


def _stop_terms(folded: str) -> list[str]:
    tokens = _TOKEN.findall(folded)
    words = (word for token, _, _ in tokens for word in token.replace("'", "").split("-"))
    return [stem(word) for word in words]


def _weighted_terms(folded: str) -> Iterator[tuple[str, float]]:
    for token, run, emoji in _TOKEN.findall(folded):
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


@lru_cache(maxsize=10_000)
def _cached_weighted_terms(piece: str) -> tuple[tuple[str, float], ...]:
    return tuple(_weighted_terms(piece))


def _weighted_run(run: str) -> Iterator[tuple[str, float]]:
    masked = _MASK + _LISTED_WORD.sub(_mask_function_word, run) + _MASK
    for position, character in enumerate(run):
        before, own, after = masked[position], masked[position + 1], masked[position + 2]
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
