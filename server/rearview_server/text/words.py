"""The terms of one folded token in a spaced script: a word, a number or an identifier."""

import re
import threading
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import Stemmer

from rearview_server.text.rules import Rules

_RULES = Rules("terms")
STOP_WORDS = _RULES.words("stop_words")
_CLITICS = _RULES.words("clitics")
_NUMBER_ENDINGS = _RULES.words("number_endings")
_BASE_FORMS = _RULES.table("irregular_forms")

# Terms become storage keys, so their size has a limit.
_MAX_TERM_LENGTH = 128
_MAX_CACHED_LENGTH = 40
# From this length, dashes between digits are layout, as in a phone number, and not a range.
_LONG_NUMBER_LENGTH = 8

_PART = re.compile(r"\d++(?:\.\d++)*+|[^-\d_.@:+#]++")
_NO_CENTS = re.compile(r"(?<=\d\d)\.00$")
_IDENTIFIER_SIGN = re.compile(r"[\d_.@+#]")
_LOOSE_JOINER = re.compile(r"(?<!\d)[-_.]|[-_.](?!\d)")

_local = threading.local()


class Word(NamedTuple):
    """A token's own terms and, if it is an identifier, those of its parts."""

    terms: tuple[str, ...]
    parts: tuple[str, ...] = ()


def analyse(token: str) -> Word:
    """The terms of a token; none for a stop word."""
    return _analyse_cached(token) if len(token) <= _MAX_CACHED_LENGTH else _analyse(token)


def stem(word: str) -> str:
    # A Stemmer keeps state between calls, so threads cannot share one.
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return str(_local.stemmer.stemWord(_BASE_FORMS.get(word, word[:_MAX_TERM_LENGTH])))


def _analyse(token: str) -> Word:
    word = _analyse_solid(_NO_CENTS.sub("", _without_clitics(token).replace(",", "")))
    # "l'hôpital" and "O'Brien" are also found by what the apostrophe sets apart.
    pieces = [piece for piece in token.split("'") if piece not in _CLITICS]
    if len(pieces) == 1 or not word.terms:
        return word
    apart = (stem(it) for it in pieces if len(it) > 2 and it.isalpha() and it not in STOP_WORDS)
    return Word(word.terms, (*word.parts, *apart))


def _analyse_solid(token: str) -> Word:
    parts = _PART.findall(token)
    terms = tuple(stem(part) for part in parts if part not in STOP_WORDS)
    if len(parts) == 2 and parts[0].isdigit() and parts[1] in _NUMBER_ENDINGS:
        terms = terms[:1]
    if parts == [token] or not (_IDENTIFIER_SIGN.search(token) or _is_split_word(parts)):
        return Word(terms)
    whole = _whole(token)
    # "ZX-4417" must be found inside "ZX-4417-rev2".
    terms += tuple(_whole(a + b) for a, b in pairwise(parts) if a.isalpha() and b.isdigit())
    return Word((whole,), tuple(term for term in terms if term != whole))


_analyse_cached = lru_cache(maxsize=10_000)(_analyse)


def _without_clitics(token: str) -> str:
    # Only auxiliary verbs take "n't", and they are all stop words.
    if token.endswith("n't"):
        return ""
    head, *tails = token.split("'")
    return head + "".join(tail for tail in tails if tail not in _CLITICS)


def _is_split_word(parts: list[str]) -> bool:
    """Whether a hyphenated word is also written solid, as e-mail and wi-fi are."""
    return len(parts) == 2 and len(parts[0]) <= 2 and parts[0] not in STOP_WORDS


def _whole(identifier: str) -> str:
    """One spelling for an identifier, whichever joiners it was typed with."""
    if "@" in identifier:
        return identifier[:_MAX_TERM_LENGTH]
    whole = _LOOSE_JOINER.sub("", identifier)
    if len(whole) >= _LONG_NUMBER_LENGTH:
        whole = whole.replace("-", "").replace("_", "")
    return stem(whole) if whole.isalpha() else whole[:_MAX_TERM_LENGTH]
