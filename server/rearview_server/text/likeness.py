"""Whether two texts say the same."""

import re
from dataclasses import dataclass

from rearview_server.text.folding import fold
from rearview_server.text.gist import gist_of
from rearview_server.text.phrases import Classes, Phrases
from rearview_server.text.scripts import UNSPACED, WORD
from rearview_server.text.topics import PRODUCTS
from rearview_server.text.words import STOP_WORDS, stem

__all__ = ["gist_of", "is_same_problem", "is_same_solution"]

_RULES = Phrases("likeness")
_CONCEPTS = Classes(_RULES, "concepts")
_LIGHT = STOP_WORDS | {stem(word) for word in _RULES.words("light")}
_LIGHT_ZH = _RULES.finder("light_zh")
_OPPOSITES = [frozenset(pair.split("/")) for pair in _RULES.words("opposites")]
_ACTIONS = _RULES.words("actions")
_FAULTS = _RULES.words("faults")
_REFUSAL = _RULES.finder("refusals")
_REMEDY_LABEL = _RULES.finder("remedy_labels")

_LONGEST_TEXT = 1000
_CHARACTER_WEIGHT = 0.5  # Most Chinese words have two.
_LEAST_SHARED = 2.0
# Shared words must outweigh, by this much, those that the terser text has to itself.
_PROBLEM_MARGIN = 2.5
_SOLUTION_MARGIN = 3.0

_NAME = re.compile(r"(?<![\w./-])[a-z\d/][a-z\d]*+(?:[-_./:][a-z\d]++)*+", re.ASCII)
_AMOUNT = re.compile(rf"(\d++(?:\.\d++)?)(?:{_RULES.pattern('units')})?")
_CODE = re.compile(r"[1-5]\d\d|\d{4,5}|(?:e|err|ora|ts|cve|0x)[-_]?\d[\w-]*")
_MEASURED = re.compile(rf" ?(?:%|{_RULES.pattern('units')}(?![a-z]))")
_WORD = re.compile(rf"{WORD}|[{UNSPACED}]")
_TARGET = re.compile(rf"(?:\b(?:to|with)\b|{_RULES.pattern('targets_zh')}) ?(?:the )?(\w++)")
_SOURCE = re.compile(r"(?:\b(?:from|replaced?|instead of)\b|[从把将]) ?(?:the )?([a-z\d]++|\w\w)")


@dataclass(frozen=True, slots=True)
class _Reading:
    terms: dict[str, float]
    """With one term for all the words of a concept."""
    products: set[str]
    codes: set[str]
    names: set[str]
    """Hosts, paths and settings."""
    amounts: set[str]


def is_same_problem(one: str, other: str) -> bool:
    """Whether they tell of one fault in one thing, though in other words."""
    if gist_of(one) == gist_of(other):
        return True
    first, second = _read(_start(one)), _read(_start(other))
    faults = first.terms.keys() & _FAULTS, second.terms.keys() & _FAULTS
    if _name_other_things(first, second) or _are_opposed(first, second):
        return False
    if all(faults) and not faults[0] & faults[1]:
        return False
    return _overlap(first, second, _PROBLEM_MARGIN)


def is_same_solution(one: str, other: str) -> bool:
    """Whether they do one thing to one thing, in the same direction and to the same value."""
    if gist_of(one) == gist_of(other):
        return True
    one, other = _remedy(_start(one)), _remedy(_start(other))
    first, second = _read(one), _read(other)
    if _name_other_things(first, second) or _are_opposed(first, second):
        return False
    if bool(_REFUSAL.search(one)) != bool(_REFUSAL.search(other)) or _are_reversed(one, other):
        return False
    actions = first.terms.keys() & _ACTIONS, second.terms.keys() & _ACTIONS
    if _diverge(*actions) or _diverge(first.amounts, second.amounts):
        return False
    return _overlap(first, second, _SOLUTION_MARGIN)


def _start(text: str) -> str:
    return fold(text[:_LONGEST_TEXT])


def _remedy(solution: str) -> str:
    """Rivals may well agree on the cause, so only what follows "Fix:" is compared."""
    label = _REMEDY_LABEL.search(solution)
    return solution[label.end() :] if label else solution


def _read(folded: str) -> _Reading:
    codes, names, amounts = set(), set(), set()
    for found in _NAME.finditer(folded):
        name = found[0]
        if _CODE.fullmatch(name) and not _MEASURED.match(folded, found.end()):
            codes.add(name)
        elif amount := _AMOUNT.fullmatch(name):
            amounts.add(amount[1])
        elif re.search(r"[\d_./]", name):
            names.add(name)
    products = set(PRODUCTS.found_in(folded))
    rest = PRODUCTS.blank(folded).replace("_", " ")
    terms = dict.fromkeys([*_CONCEPTS.found_in(rest), *products, *codes, *names], 1.0)
    for word in _WORD.findall(_LIGHT_ZH.sub(" ", _CONCEPTS.blank(rest))):
        if len(word) == 1 and not word.isascii():
            terms[word] = _CHARACTER_WEIGHT
        elif len(word) > 1 and not word[0].isdigit() and not {word, stem(word)} & _LIGHT:
            terms[stem(word)] = 1.0
    terms.pop("light", None)
    return _Reading(terms, products, codes, names, amounts)


def _name_other_things(first: _Reading, second: _Reading) -> bool:
    return (
        _diverge(first.products, second.products)
        or _diverge(first.codes, second.codes)
        or _diverge(first.names, second.names)
    )


def _diverge(one: set[str], other: set[str]) -> bool:
    """One text may say more than the other, but not something else."""
    return bool(one - other and other - one)


def _are_opposed(first: _Reading, second: _Reading) -> bool:
    return any(
        _diverge(first.terms.keys() & pair, second.terms.keys() & pair) for pair in _OPPOSITES
    )


def _are_reversed(one: str, other: str) -> bool:
    """As are "from A to B" and "from B to A"."""
    return all(
        set(_SOURCE.findall(first)) & set(_TARGET.findall(second))
        for first, second in ((one, other), (other, one))
    )


def _overlap(first: _Reading, second: _Reading, margin: float) -> bool:
    shared = sum(weight for term, weight in first.terms.items() if term in second.terms)
    least, most = sorted(sum(it.terms.values()) - shared for it in (first, second))
    if shared < _LEAST_SHARED:
        return shared > 0 and most == 0
    return shared >= margin * least and shared >= most / 3
