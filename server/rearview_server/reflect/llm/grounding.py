"""Whether what a model wrote is found in what it was shown."""

import re
from collections.abc import Iterable

from rearview_server.reflect.llm.answer import DroppedError
from rearview_server.reflect.llm.words import blanked, data, finder, words
from rearview_server.text.folding import fold
from rearview_server.text.scripts import UNSPACED, WORD
from rearview_server.text.statements.attributes import value_key
from rearview_server.text.terms import index_terms, query_terms
from rearview_server.text.words import STOP_WORDS, stem

Span = tuple[int, int]

COPIES_EXAMPLE = "it repeats the prompt's example"

_LEAST_SHARE_OF_LINE = 0.25
# A lighter term is a part of a Chinese word, which any long text has by chance.
_LEAST_WEIGHT_OF_WORD = 0.8
_LEAST_SHARE_OF_VALUE = 2 / 3
_MAX_LINE_LENGTH = 2000
_MAX_GAP_IN_VALUE = 16
_PIECE = re.compile(f"{WORD}|[{UNSPACED}]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_NUMBER = re.compile(r"\d{3,}")
_ORDINAL_ENDING = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")
_FILLERS = frozenset(term for word in words("fillers") for term in index_terms(word))
_EXAMPLE_TERMS = frozenset(it for word in data("prompt")["telltales"] for it in index_terms(word))


class Ground:
    """Texts that a line may draw on."""

    def __init__(self, texts: Iterable[str]) -> None:
        text = "\n".join(texts)
        self._terms = frozenset(index_terms(text))
        self._numbers = _numbers(text)

    def check(self, line: str) -> None:
        """Raises DroppedError unless the line could be a rewording of something here."""
        if len(line) > _MAX_LINE_LENGTH:
            raise DroppedError("it is too long")
        if is_placeholder(line):
            raise DroppedError("it is a placeholder")
        weights = query_terms(line)
        if (weights.keys() & _EXAMPLE_TERMS) - self._terms:
            raise DroppedError(COPIES_EXAMPLE)
        weights = {term: weight for term, weight in weights.items() if term not in _FILLERS}
        shared = [weight for term, weight in weights.items() if term in self._terms]
        shares_word = max(shared, default=0) >= _LEAST_WEIGHT_OF_WORD
        if not shares_word or sum(shared) < _LEAST_SHARE_OF_LINE * sum(weights.values()):
            raise DroppedError("the turns do not support it")
        if _numbers(line) - self._numbers:
            raise DroppedError("it has a number that the turns do not")


def is_placeholder(text: str) -> bool:
    return not any(map(str.isalnum, blanked(fold(text), finder("placeholders"))))


def is_from_example(text: str) -> bool:
    return not _EXAMPLE_TERMS.isdisjoint(index_terms(text))


def locate(phrase: str, sentence: str, optional: str = "") -> Span | None:
    """Where the sentence has the phrase, allowing for case, inflection and light rewording.

    The phrase may add words that are in `optional`, as "vegan diet" does for the attribute "diet".
    """
    if exact := re.search(_whole(phrase), sentence, re.IGNORECASE):
        return exact.span()
    found = [(_root(it[0]), it.span()) for it in _PIECE.finditer(sentence)]
    spare = set(_roots(optional))
    for spelling in (phrase, value_key(phrase)):
        wanted = _roots(spelling)
        if span := _span_of(wanted, found) or _span_of(
            [w for w in wanted if w not in spare], found
        ):
            return span
    return None


def _whole(phrase: str) -> str:
    """So that "12" is not found in "120" or "12.5", nor "tea" in "team"."""
    start = r"(?<![a-z\d])(?<!\d[.,])" if phrase[0].isascii() else ""
    end = r"(?![a-z\d]|[.,]\d)" if phrase[-1].isascii() else ""
    return start + re.escape(phrase) + end


def _span_of(wanted: list[str], found: list[tuple[str, Span]]) -> Span | None:
    """The best run of the sentence's words that are wanted, if it has enough of them."""
    runs: list[list[tuple[str, Span]]] = []
    gap = 2 if any(map(_UNSPACED.match, wanted)) else _MAX_GAP_IN_VALUE
    for root, span in found:
        if match := next((it for it in wanted if _are_akin(it, root)), None):
            if not runs or span[0] - runs[-1][-1][1][1] > gap:
                runs.append([])
            runs[-1].append((match, span))
    best = max(runs, key=lambda run: len(dict(run)), default=[])
    missing = set(wanted) - dict(best).keys()
    # One character makes another name of 南京路, and one digit another number.
    is_crucial = any(_UNSPACED.match(it) or not it.isalpha() for it in missing)
    if not best or is_crucial or len(dict(best)) < _LEAST_SHARE_OF_VALUE * len(set(wanted)):
        return None
    return best[0][1][0], best[-1][1][1]


def _roots(phrase: str) -> list[str]:
    pieces = _PIECE.findall(fold(phrase))
    return [_root(it) for it in pieces if it not in STOP_WORDS and it != "的"]


def _root(word: str) -> str:
    return stem(_ORDINAL_ENDING.sub("", fold(word)))


def _are_akin(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    ending = long.removeprefix(short)
    return one == other or (len(short) > 3 and ending != long and ending in words("endings"))


def _numbers(text: str) -> set[str]:
    folded = fold(text)
    return set(_NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", folded)))
