"""What a turn speaks of: its names and noun phrases, each with its sort."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from rearview_server.text.entities import extract_entities
from rearview_server.text.folding import narrow
from rearview_server.text.references.phrases import BLANK, Phrase, noun_phrases, without_dates
from rearview_server.text.references.sorts import PEOPLE, RULES, Sort, names_same, sort_of
from rearview_server.text.rules import Rules, any_of

_MAX_NAME_LENGTH = 60

_CHINESE = Rules("entities_zh")
_GIVEN_NAMES = {
    **dict.fromkeys(RULES.words("male_names", "male_characters_zh"), Sort.MAN),
    **dict.fromkeys(RULES.words("female_names", "female_characters_zh"), Sort.WOMAN),
}
_TITLES = {
    **dict.fromkeys(RULES.words("titles"), Sort.PERSON),
    **dict.fromkeys(RULES.words("titles_male"), Sort.MAN),
    **dict.fromkeys(RULES.words("titles_female"), Sort.WOMAN),
}
_PLACE_PREPOSITIONS = RULES.words("place_prepositions")
_CHINESE_PLACES = _CHINESE.words("places", "organisations")
_CHINESE_PERSON = re.compile(
    rf"[小老阿]?{_CHINESE.pattern('plain_surnames', 'other_surnames')}.{{0,3}}|[小阿].|(.)\1|.+·.+"
)
_SURNAME = any_of(_CHINESE.words("plain_surnames") | RULES.words("surnames_zh"))
_LIKE_A_NAME = re.compile(rf"{_SURNAME}..?|[小老阿大].|.[姨婶嫂叔伯]")
_NO_NAMES = _CHINESE.words("false_surnames")
_PERSON_FOLLOWS = re.compile(rf"{RULES.pattern('before_people_zh')}$")
_WORD_BEFORE = re.compile(r"([A-Za-z]+)\.? \Z")
# What may stand between a noun and its name: "my sister, Ana", "order number is 1042".
_APPOSITION = re.compile(
    r"[ ,:#(，\"“《》”]*(?:(?:number|no\.|id|is|was|called|named|号|是|为|叫|的)[ ,:#\"“《]*){0,3}"
)
_APPOSITION_AFTER = re.compile(
    r"[ ,，\"”》]*(?:(?:is|was|是) ?)?(?:my|our|the|an?|我们?的?|的|[这那].)? ?"
)


@dataclass(frozen=True, slots=True)
class Mention:
    text: str
    start: int
    end: int
    sort: Sort
    is_name: bool = False
    is_introduced: bool = False
    noun: str = ""
    """For a name, the phrase beside it that says what it is."""

    def is_called(self, noun: str) -> bool:
        return names_same(noun, self.text) or bool(self.noun and names_same(noun, self.noun))


def find_mentions(text: str, known_names: Iterable[str] = ()) -> list[Mention]:
    """In order. `known_names` are taken as names too, where the text has them."""
    text = narrow(text)
    spans = _name_spans(text, [*extract_entities(text), *known_names])
    rest = without_dates(text)
    for start, end in spans:
        rest = rest[:start] + BLANK * (end - start) + rest[end:]
    phrases = [_phrase(text, phrase) for phrase in noun_phrases(rest)]
    names = [_name(text, start, end, phrases) for start, end in spans]
    return sorted([*names, *phrases], key=lambda mention: mention.start)


def _phrase(text: str, phrase: Phrase) -> Mention:
    """Chinese has no capitals, so a phrase may be a name that the rules for entities passed by."""
    sort = sort_of(phrase.text)
    if sort is Sort.THING and not phrase.text.isascii() and phrase.text not in _NO_NAMES:
        if _LIKE_A_NAME.fullmatch(phrase.text):
            sort = _GIVEN_NAMES.get(phrase.text[-1], Sort.NAME)
        elif len(phrase.text) <= 3 and _PERSON_FOLLOWS.search(text[: phrase.start]):
            sort = Sort.NAME
    return Mention(phrase.text, phrase.start, phrase.end, sort, is_introduced=phrase.is_introduced)


def _name_spans(text: str, names: list[str]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for name in sorted(dict.fromkeys(names), key=len, reverse=True):
        if not 0 < len(name) <= _MAX_NAME_LENGTH:
            continue
        pattern = rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])"
        for match in re.finditer(pattern, text, re.IGNORECASE if name.islower() else 0):
            if all(match.end() <= start or end <= match.start() for start, end in spans):
                spans.append(match.span())
    return spans


def _name(text: str, start: int, end: int, phrases: list[Mention]) -> Mention:
    before = (
        it for it in phrases if it.end <= start and _APPOSITION.fullmatch(text, it.end, start)
    )
    after = (
        it for it in phrases if end <= it.start and _APPOSITION_AFTER.fullmatch(text, end, it.start)
    )
    beside = [it.text for it in (*before, *after)]
    noun = next((it for it in beside if sort_of(it) is not Sort.THING), beside[0] if beside else "")
    name = text[start:end]
    previous = _WORD_BEFORE.search(text, max(start - 16, 0), start)
    sort = _sort_of_name(name, noun, previous[1].lower() if previous else "")
    return Mention(name, start, end, sort, is_name=True, noun=noun)


def _sort_of_name(name: str, noun: str, word_before: str) -> Sort:
    if any(map(str.isdigit, name)):
        return Sort.RECORD
    if name in _CHINESE_PLACES or sort_of(name) is Sort.PLACE:
        return Sort.PLACE
    given = name.partition(" ")[0].lower() if name.isascii() else name[-1]
    is_chinese_person = not name.isascii() and _CHINESE_PERSON.fullmatch(name)
    signs = [
        _TITLES.get(word_before),
        sort_of(name),
        sort_of(noun),
        _GIVEN_NAMES.get(given) if name.isascii() or is_chinese_person else None,
        Sort.PERSON if is_chinese_person else None,
    ]
    if people := [sign for sign in signs if sign in PEOPLE]:
        return next((sign for sign in people if sign and sign is not Sort.PERSON), Sort.PERSON)
    if word_before in _PLACE_PREPOSITIONS or sort_of(noun) is Sort.PLACE:
        return Sort.PLACE
    return Sort.THING if word_before in ("the", "a", "an") or name.isupper() else Sort.NAME
