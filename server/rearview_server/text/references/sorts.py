"""The sorts of thing that a query may point at, and the nouns that tell them."""

import re
from enum import Enum, auto

from rearview_server.text.rules import Rules, any_of
from rearview_server.text.words import stem

RULES = Rules("references")


class Sort(Enum):
    THING = auto()
    RECORD = auto()
    """Known by an identifier."""
    PLACE = auto()
    PERSON = auto()
    MAN = auto()
    WOMAN = auto()
    NAME = auto()
    """A name that could be anything's."""


PEOPLE = frozenset({Sort.PERSON, Sort.MAN, Sort.WOMAN})

_SECTIONS = {
    "records": Sort.RECORD,
    "places": Sort.PLACE,
    "people": Sort.PERSON,
    "men": Sort.MAN,
    "women": Sort.WOMAN,
}
_SORTS = {stem(noun): sort for name, sort in _SECTIONS.items() for noun in RULES.words(name)}
_SYNONYMS = {stem(noun): key for noun, key in RULES.table("synonyms").items()}
_CHINESE_NOUN = any_of(noun for noun in _SORTS | _SYNONYMS if not noun.isascii())
_CHINESE_HEAD = re.compile(f"{_CHINESE_NOUN}$")
_CHINESE_START = re.compile(_CHINESE_NOUN)


def head_of(phrase: str) -> str:
    """The noun that a phrase ends in, as far as it can be told."""
    last = phrase.rpartition(" ")[2].lower()
    if last.isascii():
        return stem(last)
    return known[0] if (known := _CHINESE_HEAD.search(last)) else last[-2:]


def is_generic(noun: str) -> bool:
    """Whether it is a noun such as "hotel", of which a person has several to tell apart."""
    return head_of(noun) in _SYNONYMS or _SORTS.get(head_of(noun)) is Sort.RECORD


def leading_noun(chinese: str) -> str:
    """The noun that unsegmented text starts with: a known one, or else two characters."""
    return known[0] if (known := _CHINESE_START.match(chinese)) else chinese[:2]


def sort_of(phrase: str) -> Sort:
    return _SORTS.get(head_of(phrase), Sort.THING)


def names_same(noun: str, phrase: str) -> bool:
    """Whether the phrase holds the noun, or ends in a synonym of it."""
    head = head_of(noun)
    if head in _SYNONYMS and _SYNONYMS[head] == _SYNONYMS.get(head_of(phrase)):
        return True
    return head in map(stem, phrase.lower().split()) if head.isascii() else head in phrase
