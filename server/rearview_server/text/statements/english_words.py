"""Runs of English words, and what sort of word each is."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from rearview_server.text.rules import Rules
from rearview_server.text.statements.language import Language
from rearview_server.text.statements.lexicon import singular
from rearview_server.text.statements.sentence import Sentence
from rearview_server.text.words import STOP_WORDS, stem

MAX_WORDS = 7
_LONGEST_CACHED = 40
WORD = re.compile(r"(?:st|dr|mr|mrs|ms|mt|prof)\.|&|[$£€#@]?\w++(?:[-'./@:&+]\w++|,\d{3})*+[+#%]*+")
_IDENTIFIER = re.compile(r"[a-z][a-z\d]*+(?:[-_.][a-z\d]++)++|[a-z]++\d[a-z\d]*+")

Words = list[re.Match[str]]


def phrase_words(english: Language, low: str, start: int, limit: int) -> Words:
    """The words up to a preposition, a conjunction or a time."""
    words: Words = []
    stops, time = english.words["stops"], english.syntax("time")
    for word in _run(low, start, limit):
        if word[0] in stops or time.match(low, word.start()):
            break
        words.append(word)
    return words


def name_words(english: Language, sentence: Sentence, start: int, limit: int) -> Words:
    """The words with capitals, and the numbers and small words that join them."""
    words: Words = []
    kept = 0
    for word in _run(sentence.low, start, limit):
        written = sentence.plain[word.start() : word.end()]
        is_capital = written != word[0] or (not written.isascii() and written.upper() == written)
        if words:
            belongs = is_capital or word[0].isdigit() or word[0] in english.words["connectors"]
        else:
            is_small = word[0] in STOP_WORDS and word[0] not in english.words["given_names"]
            belongs = is_capital and (written.isupper() or not is_small)
        if not belongs or word[0] in english.words["not_names"]:
            break
        words.append(word)
        if is_capital or word[0].isdigit():
            kept = len(words)
    return words[:kept]


def is_identifier(english: Language, word: str) -> bool:
    """Its parts tell "payments-api" from "well-being"."""
    if not _IDENTIFIER.fullmatch(word):
        return False
    parts = word.split("-")
    return not all(map(str.isalpha, parts)) or not english.words["systems"].isdisjoint(parts)


def is_common(english: Language, word: str) -> bool:
    """Whether it is an ordinary word, which has a capital only where a sentence begins."""
    return (_is_common_cached if len(word) <= _LONGEST_CACHED else _is_common)(english, word)


def _is_common(english: Language, word: str) -> bool:
    if (
        word in _names()
        or word in english.words["given_names"]
        or word in english.words["known_names"]
    ):
        return False
    is_listed = stem(word) in _common_stems() or singular(word) in english.words["ordinary"]
    return is_listed or english.syntax("ordinary_suffix").search(word) is not None


_is_common_cached = lru_cache(maxsize=8192)(_is_common)


def is_verb(word: str) -> bool:
    return stem(word) in _verb_stems()


def _run(low: str, start: int, limit: int) -> Iterator[re.Match[str]]:
    for _ in range(MAX_WORDS):
        if not (word := WORD.match(low, start, limit)):
            return
        yield word
        if not low.startswith(" ", word.end()):
            return
        start = word.end() + 1


@cache
def _verb_stems() -> frozenset[str]:
    return frozenset(map(stem, Rules("common_en").words("leading")))


@cache
def _common_stems() -> frozenset[str]:
    words = Rules("common_en").words("other") | Rules("entities_en").words("never", "openers")
    return _verb_stems().union(map(stem, words | STOP_WORDS))


@cache
def _names() -> frozenset[str]:
    return Rules("entities_en").words("names", "ambiguous")
