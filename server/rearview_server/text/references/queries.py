"""Whether a query leans on the conversation, and what sort of thing it has left out."""

import re
from dataclasses import dataclass, replace

from rearview_server.text.entities import extract_entities
from rearview_server.text.folding import narrow
from rearview_server.text.references.phrases import Phrase, noun_phrases, without_dates
from rearview_server.text.references.sorts import (
    PEOPLE,
    RULES,
    Sort,
    is_generic,
    leading_noun,
    sort_of,
)
from rearview_server.text.rules import Rules, any_of
from rearview_server.text.scripts import HAN, WORD
from rearview_server.text.words import STOP_WORDS, stem

# A longer query says enough by itself.
_MAX_CHARACTERS = 200
_MAX_OWN_WORDS = 5


def _any_word(words: frozenset[str]) -> str:
    """English ones only as whole words."""
    english, chinese = (
        {it for it in words if it.isascii()},
        {it for it in words if not it.isascii()},
    )
    return rf"(?a:\b{any_of(english)}\b)" + (f"|{any_of(chinese)}" if chinese else "")


_PRONOUNS = {
    **dict.fromkeys(RULES.words("male_pronouns"), Sort.MAN),
    **dict.fromkeys(RULES.words("female_pronouns"), Sort.WOMAN),
    **dict.fromkeys(RULES.words("plural_pronouns"), Sort.NAME),
    **dict.fromkeys(RULES.words("thing_pronouns"), Sort.THING),
    **dict.fromkeys(RULES.words("place_pronouns"), Sort.PLACE),
}
_PLACES_IN_LIST = RULES.numbers("places_in_list")
_ASPECTS = frozenset(map(stem, RULES.words("aspects")))

_WORD = re.compile(rf"({WORD})(?:'\w+)?")
_HAN_RUN = re.compile(f"[{HAN}]+")
_ACRONYM = re.compile("[A-Z]{2,4}")
_PRONOUN = re.compile(_any_word(frozenset(_PRONOUNS)))
_PLACE_IN_LIST = re.compile(_any_word(frozenset(_PLACES_IN_LIST)))
_OTHER = re.compile(_any_word(RULES.words("others")))
_PARTICIPANT = re.compile(_any_word(RULES.words("participants")))
_OWNED = re.compile(r"(?a:\b(?:my|our|your|user's)\b)|我们?的?")
_REQUEST = re.compile(_any_word(RULES.words("requests")))
_CLAUSE_MARK = re.compile(r"[,;?，；？。]")
_OPENER = rf"\W*(?:{_any_word(RULES.words('continuations'))})"
_CONTINUES = re.compile(rf"{_OPENER}|.{{1,10}}呢\W*$")
_ONLY_CONTINUES = re.compile(rf"(?:{_OPENER}|(?=\W*呢))\W*(?:呢\W*)?")
_NOT_POINTING = re.compile(rf"{RULES.pattern('not_pointing_zh')}|(?a:\bIT\b(?=.*[a-z]))")
_SAYS_NOTHING = re.compile(
    any_of(Rules("terms").words("function_words") | RULES.words("aspects_zh"))
)
_DUMMY = re.compile(
    r"(?:(?<=\bis )|(?<=\bare )|(?<=\bwas )|(?<=\bwere )|(?<=\bhas ))there(?= \w)"
    r"|\bthere(?='s| (?:is|are|was|were)\b)"
    rf"|(?<=time is )it\b|\bit(?=(?:'s)? (?:\w+ ){{0,3}}{RULES.pattern('weather')})"
    r"|\bit(?=(?:'s)? (?:\w+ ){1,2}(?:for \w+ )?to \w+ (?!(?:with|on|in|at|while)\b)\w)"
    r"|\bthat(?= (?:i|we|you|he|she|they|my|the)\b)"
)
_DEMONSTRATIVE = re.compile(
    rf"(?a:\b{RULES.pattern('demonstratives')}\b|\bthe (?:\w+ )?ones?\b)"
    rf"|[那这](?:一?{RULES.pattern('classifiers_zh')}|(?={RULES.pattern('uncounted_zh')}))"
)


@dataclass(frozen=True, slots=True)
class Reference:
    sort: Sort = Sort.THING
    noun: str = ""
    """What the query calls it, as in "that order"."""
    is_doubtful: bool = False
    """It may well be complete, unless the turns put a name to its noun, or list some things."""
    repeats_question: bool = False
    """It asks the last question again about something else, as in "and Bob?"."""
    place_in_list: int | None = None
    """1 for "the second one"."""
    is_the_other: bool = False


def read_reference(query: str) -> Reference | None:
    """None for a query that stands alone."""
    if len(query) > _MAX_CHARACTERS or not any(map(str.isalpha, query)):
        return None
    query = narrow(query)
    text = _NOT_POINTING.sub(_blank, without_dates(query))
    # "İ".lower() is two characters, which would shift every place after it.
    lower = _DUMMY.sub(_blank, "".join(character.lower()[0] for character in text))
    if _own_words(lower) > _MAX_OWN_WORDS:
        return None
    if names := [it for it in extract_entities(query) if not _ACRONYM.fullmatch(it)]:
        return _beside_names(text, lower, names)
    if text != query and _ONLY_CONTINUES.fullmatch(lower):
        return Reference(repeats_question=True)
    pointing = _by_position(lower) or _by_pronoun(text, lower) or _by_demonstrative(text, lower)
    # A date, or the "it" of "what time is it?", makes a question whole.
    return pointing or (_by_omission(text, lower) if lower == query.lower() else None)


def _beside_names(text: str, lower: str, names: list[str]) -> Reference | None:
    """A name says what a query is about, but not in "has she met Bob?" or "and Bob?"."""
    if pronoun := _by_pronoun(text, lower[: max(text.find(names[0]), 0)]):
        return pronoun
    if not any(map(str.isdigit, "".join(names))):
        pointing = _by_demonstrative(text, lower)
        if pointing and pointing.sort is Sort.RECORD:
            return replace(pointing, is_doubtful=True)
    for name in names:
        lower = lower.replace(name.lower(), " ")
    return Reference(repeats_question=True) if _ONLY_CONTINUES.fullmatch(lower) else None


def _by_position(lower: str) -> Reference | None:
    if _own_words(lower) > 3 or _OWNED.search(lower):
        return None
    if place := _PLACE_IN_LIST.search(lower):
        return Reference(place_in_list=_PLACES_IN_LIST[place[0]], is_doubtful=True)
    return Reference(is_the_other=True, is_doubtful=True) if _OTHER.search(lower) else None


def _by_pronoun(text: str, lower: str) -> Reference | None:
    """A pronoun that nothing before it in the query could stand for. A person's comes first."""
    found = [(_PRONOUNS[match[0]], match.start()) for match in _PRONOUN.finditer(lower)]
    for sort, start in sorted(found, key=lambda each: each[0] not in PEOPLE):
        if not _has_antecedent(text[:start], sort):
            return Reference(sort)
    return None


def _has_antecedent(before: str, sort: Sort) -> bool:
    earlier_clauses = " ".join(_CLAUSE_MARK.split(before)[:-1])
    if _own_words(earlier_clauses) > 1:
        return True
    phrases = [it.text for it in noun_phrases(before) if it.is_introduced]
    if sort in PEOPLE:
        return any(sort_of(word) in PEOPLE for phrase in phrases for word in phrase.split())
    if sort is Sort.PLACE:
        return Sort.PLACE in map(sort_of, phrases)
    return any(map(_own_words, phrases))


def _by_demonstrative(text: str, lower: str) -> Reference | None:
    phrases = noun_phrases(text)
    for match in _DEMONSTRATIVE.finditer(lower):
        # After a noun, "that" opens a clause: "the book that I lent".
        follows_noun = any(it.is_introduced and it.end + 1 == match.start() for it in phrases)
        if match[0] == "that" and follows_noun:
            continue
        noun = next((_noun(it) for it in phrases if 0 <= it.start - match.end() <= 1), "")
        # "That blue teapot from my aunt" describes its thing, and does not only point.
        return Reference(sort_of(noun), noun, is_doubtful=_own_words(lower) > 3)
    return None


def _by_omission(text: str, lower: str) -> Reference | None:
    """A query such as "and the refund?" or "多少钱？", with no word that points."""
    lower = _REQUEST.sub(_blank, lower)
    own_words = _own_words(lower)
    if own_words > 2 or _is_keywords(text):
        return None
    phrases = (it for it in noun_phrases(text) if it.is_introduced or not it.text.isascii())
    noun = next(map(_noun, phrases), "")
    if _OWNED.search(lower):
        return Reference(sort_of(noun), noun, is_doubtful=True) if is_generic(noun) else None
    if _CONTINUES.match(lower):
        return Reference(sort_of(noun), noun)
    if _PARTICIPANT.search(lower) and not is_generic(noun):
        return None
    if not own_words or (noun and is_generic(noun) and own_words == _own_words(noun) == 1):
        return Reference(sort_of(noun), noun)
    return Reference(sort_of(noun), noun, is_doubtful=True) if noun else None


def _noun(phrase: Phrase) -> str:
    """Without what is asked of it, as "due" is in "is that project due?"."""
    if not phrase.text.isascii():
        return leading_noun(phrase.text)
    words = phrase.text.split()
    while len(words) > 1 and stem(words[-1].lower()) in _ASPECTS:
        words.pop()
    return " ".join(words)


def _is_keywords(text: str) -> bool:
    """A search for "refund policy" is no question."""
    if text.rstrip()[-1:] in "?？":
        return False
    if _HAN_RUN.search(text):
        return any(it.text == text.strip() for it in noun_phrases(text))
    return STOP_WORDS.isdisjoint(_WORD.findall(text.lower()))


def _own_words(text: str) -> int:
    """Roughly how many words say what the query is about."""
    words = [it for it in _WORD.findall(text.lower().replace("n't", "")) if it not in STOP_WORDS]
    characters = sum(map(len, _HAN_RUN.findall(_SAYS_NOTHING.sub(" ", text))))
    return sum(stem(word) not in _ASPECTS for word in words) + (characters + 1) // 2


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
