"""The vocabulary of claims: which attributes are the same, and how their values go together."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, wraps
from typing import TypeVar

from rearview_server.text.entities import entity_key
from rearview_server.text.folding import fold
from rearview_server.text.rules import Rules
from rearview_server.text.statements.lexicon import sections, singular
from rearview_server.text.terms import index_terms

ALIAS = "alias"

_RULES = Rules("attributes")
_ADDITIVE = _RULES.words("additive")
_VITAL = _RULES.words("vital")
_DENIALS = _RULES.table("denials")
_SYNONYMS = _RULES.table("synonyms")
_NOUNS = _RULES.table("nouns")
_CHOICES = _RULES.table("choices")
_VALUES = _RULES.table("values")
_ASKED_BY: dict[str, str] = sections("attributes")["asked_by"]
_KNOWN = dict.fromkeys(_SYNONYMS.values())
_CHINESE_NAMES = {word: key for word, key in (_NOUNS | _SYNONYMS).items() if not word.isascii()}
_CHINESE_CHOICES = sorted((it for it in _CHOICES if not it.isascii()), key=len, reverse=True)

_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_NAME_PART = re.compile(r"(?:[^\W_]|[\u0900-\u0df3\u0e01-\u0e4e])+")
_DENYING = re.compile(r"(?:not|no longer|does not|is not) |不再")
_CHOOSING = re.compile(
    r"(?:(?:favou?rite|fave?|go to) |最(?:喜欢|喜爱|爱)的?)(?P<favorite>.+)"
    r"|(?:preferred |偏好的?)(?P<preferred>.+)|(?P<preference>.+?)(?: preference|偏好)"
)
_RECORD_NUMBER = re.compile(
    rf"(?<![a-z]){_RULES.pattern('records')} ?{_RULES.pattern('numberings')}$"
)
_QUALIFIER = re.compile(r" (?:in|on|with|without|for|at) ")
_ARTICLE = re.compile(r"\s*(?:an?|the|some) +(?=\w\w)")
_PLAIN_WORD = re.compile(r"(?<![\w@.-])[a-z]{4,}+(?![\w@]|[.-]\w)")
_SIGN = re.compile(r"[$€£¥₹<>≤≥%]")
_CITY = re.compile(r"([^ -~]{2,4})(?<![超城都夜集股上])[市省]")
_NON_ASCII_RUN = re.compile(r"[^ -~]+")
_MAX_CACHED_LENGTH = 128

_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class Attribute:
    key: str
    """Shared by all of its spellings and synonyms, and by its denial."""
    denies: bool = False
    is_additive: bool = False
    """It holds many values at once, whatever a claim says."""
    is_vital: bool = False
    """To forget it could do harm."""


def _cached(function: Callable[[str], _Result]) -> Callable[[str], _Result]:
    """Only short arguments are kept, so that the cache is bounded in bytes too."""
    cached = lru_cache(maxsize=4096)(function)

    @wraps(function)
    def call(text: str) -> _Result:
        return cached(text) if len(text) <= _MAX_CACHED_LENGTH else function(text)

    return call


@_cached
def read_attribute(name: str) -> Attribute:
    """Any spelling or synonym gives the same key. An unknown name is put in snake case."""
    words = " ".join(_NAME_PART.findall(fold(_CAMEL_HUMP.sub(" ", name)).replace("'", "")))
    if words not in _DENIALS and (denying := _DENYING.match(words)):
        attribute = _attribute(words[denying.end() :] or words)
        return replace(attribute, denies=not attribute.denies)
    return _attribute(words or name.strip())


@_cached
def asking_terms(name: str) -> frozenset[str]:
    """The index terms by which a question asks for the attribute."""
    key = read_attribute(name).key
    family, _, noun = key.partition("_")
    if family not in ("favorite", "preferred"):
        family = noun = key
    words = [key.replace("_", " "), *_ASKED_BY.get(family, "").split()]
    if noun not in _ASKED_BY or noun != key:
        words += (word for word, named in _CHINESE_NAMES.items() if named == noun)
    return frozenset(term for word in words for term in _whole_terms(word))


@_cached
def value_key(value: str) -> str:
    """Shared by the ways of writing one value."""
    folded = fold(value).strip()
    if article := _ARTICLE.match(folded):
        folded = folded[article.end() :]
    if city := _CITY.fullmatch(folded):
        folded = city[1]
    key = entity_key(_PLAIN_WORD.sub(lambda word: singular(word[0]), folded))
    # To the key of a name a sign is layout, but -5 is not 5, nor $5 €5, nor blood type A- type A.
    if folded in ("a-", "b-", "ab-", "o-"):
        return folded
    if folded[:1] == "-" and folded[1:2].isdigit():
        return f"-{key}"
    return _VALUES.get(key, key) + "".join(_SIGN.findall(folded))


def known_attributes() -> list[str]:
    """The usual names, to offer to an LLM."""
    return [*_KNOWN, "dislikes"]


def is_known(name: str) -> bool:
    return read_attribute(name).key in _KNOWN


def choice_of(value: str) -> str:
    """The category in which a preferred value has rivals, or nothing."""
    folded = fold(value)
    head = folded if folded in _CHOICES else _QUALIFIER.split(folded, maxsplit=1)[0]
    words = [word if word in _CHOICES else singular(word) for word in head.split()]
    endings = (" ".join(words[start:]) for start in range(len(words)))
    if ending := next((it for it in endings if it in _CHOICES), None):
        return _CHOICES[ending]
    bare = re.sub(r"的?(?:位置|位子|模式|主题|沟通|联系|出行|支付|付款|缩进|交流)$", "", folded)
    ending = next((it for it in _CHINESE_CHOICES if bare.endswith(it) or folded == it), None)
    return _CHOICES.get(ending or bare.strip(), "")


def _attribute(words: str) -> Attribute:
    key = _DENIALS.get(words) or _SYNONYMS.get(words) or _choice_key(words) or words
    spaced = key.replace("_", " ")
    is_additive = spaced in _ADDITIVE or _RECORD_NUMBER.search(spaced) is not None
    return Attribute(key.replace(" ", "_"), words in _DENIALS, is_additive, spaced in _VITAL)


def _choice_key(words: str) -> str:
    if not (choosing := _CHOOSING.fullmatch(words)):
        return ""
    noun = choosing["favorite"] or choosing["preferred"] or choosing["preference"]
    if noun not in _NOUNS:
        noun = singular(noun)
    return f"{'favorite' if choosing['favorite'] else 'preferred'} {_NOUNS.get(noun, noun)}"


def _whole_terms(word: str) -> list[str]:
    """A character of a longer Chinese word would match too many questions."""
    lone = {run for run in _NON_ASCII_RUN.findall(word) if len(run) == 1}
    return [it for it in index_terms(word) if len(it) > 1 or it in lone or it.isascii()]
