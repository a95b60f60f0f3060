"""Names in English, and in other text that marks names with capitals."""

import re
from collections.abc import Iterator
from functools import lru_cache

from rearview_server.text.entities.identifiers import NOT_A_QUANTITY
from rearview_server.text.entities.spans import Span, matches
from rearview_server.text.rules import Rules
from rearview_server.text.scripts import HAN
from rearview_server.text.words import STOP_WORDS, stem

_RULES = Rules("entities_en")
_COMMON = Rules("common_en")
_NEVER = (_RULES.words("never", "borrowed") | STOP_WORDS) - {"will"}
_TITLES = _RULES.words("titles")
_OPENERS = _RULES.words("openers")
_NAMES = _RULES.words("names")
_AMBIGUOUS = _RULES.words("ambiguous")
_NAME_MONTHS = _RULES.words("name_months")
_CONNECTORS = {word for phrase in _RULES.words("connectors") for word in phrase.split()}
_LEADING_STEMS = frozenset(map(stem, _COMMON.words("leading")))
_COMMON_STEMS = _LEADING_STEMS | frozenset(map(stem, _COMMON.words("other")))
_COMMON_ENDINGS = tuple(_COMMON.words("endings"))

_CAPITAL = "".join(filter(str.isupper, map(chr, range(0x530))))
_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏ\u0300-\u036fΆ-ԯḀ-ỿ"
_WORD = (
    rf"(?:(?:[A-Z]\.){{2,5}}|[A-HJ-Z]\.(?= [A-Z][a-z.])|(?:St|Mt)\.(?= )"
    rf"|(?:[{_CAPITAL}]|[a-z]{{1,3}}[A-Z])[{_LETTER}]{{0,40}}+"
    rf"(?:[-'&][{_CAPITAL}][{_LETTER}]{{0,40}}+){{0,3}}+(?:\.(?:js|com|org|io|ai)\b|\+\+|#)?+"
    rf"(?![{_LETTER}_]|-\d|'t\b))"
)
_RUN = re.compile(
    rf"(?<![{_LETTER}_@#]){_WORD}(?: (?:{_RULES.pattern('connectors')} )?{_WORD}){{0,7}}"
)
_CAPITAL_LETTER = re.compile(f"[{_CAPITAL}]")
_LONGEST_SKIMMED = 4000
# A version, or a model number that is not counting something.
_NUMBER_AFTER = re.compile(
    rf" v?(?:\d++(?:\.\d++)++|\d{{1,3}}+(?! (?!(?:is|was|and|in|for|with|to|on)\b)[a-z]))"
    rf"(?![{_LETTER}个次天年月日号点元块]){NOT_A_QUANTITY}"
    rf"(?: {_RULES.pattern('model_suffixes')}\b){{0,2}}"
)
_VERB_AFTER = re.compile(rf"'s\b| (?:{_RULES.pattern('auxiliaries')}|[a-z]+ed|[a-z]{{3,}}s)\b")
_OBJECT_AFTER = re.compile(rf"-[a-z]| {_RULES.pattern('objects')}\b")
_TITLE_BEFORE = re.compile(rf"\b{_RULES.pattern('titles')}\.? \Z", re.IGNORECASE)
_DIGIT_AFTER = re.compile(r",? \d")
_DRAWN_OUT = re.compile(r"([a-z])\1\1")

_QUOTED_TITLE = re.compile(
    r'["“]([A-Z][\w\']*+(?: (?:[A-Z0-9][\w\']*+|[a-z]{1,4}+)){1,7})[.,!?]?["”]'
)
_NAMED = re.compile(
    r"\b(?:(?P<code>code[- ]?name[ds]?(?:(?: (?:for|of)(?: [\w']+){1,4}?)? (?:is|was|will be)|:)?"
    r"|project (?:is )?(?:called|named))|name is|name's|named|project(?= [\"“']))"
    r" [\"“']?(?P<name>[a-z][-a-z0-9]{1,40}+(?-i:(?: [A-Z][a-z]{1,40}+){0,2}))\b",
    re.IGNORECASE | re.ASCII,
)
_LATIN_IN_CHINESE = re.compile(
    r"(?<![-\w.@'/])[a-z]{2,40}+(?:[-.][a-z]++)*+(?:\+\+)?(?![-\w@'/])", re.ASCII
)
_HAN_BEFORE = re.compile(rf"[{HAN}、] ?\Z")
_HAN_AFTER = re.compile(rf" ?[{HAN}、]")


def english_spans(text: str) -> Iterator[Span]:
    for run in _runs(text):
        for words in _name_groups(run, text):
            yield from _name(words, text)
    lower = text.lower()
    if "name" in lower or "project" in lower:
        yield from _named(text)
    if '"' in text or "“" in text:
        yield from _quoted_titles(text)


def latin_in_chinese_spans(text: str) -> Iterator[Span]:
    """Lower-case words among Chinese ones, which are nearly always names of products."""
    for match in matches(_LATIN_IN_CHINESE, text):
        start, end = match.span()
        if _is_never_a_name(match[0]) or stem(match[0]) in _LEADING_STEMS:
            continue
        if _is_beside_chinese(text, start, end):
            yield start, end


def _runs(text: str) -> Iterator[re.Match[str]]:
    """The matches of `_RUN`, tried only where one could begin."""
    if len(text) > _LONGEST_SKIMMED:
        yield from matches(_RUN, text)
        return
    position = 0
    while capital := _CAPITAL_LETTER.search(text, position):
        start = capital.start()
        if start > position and "a" <= text[start - 1] <= "z":  # As in "iPhone".
            run = _RUN.search(text, max(start - 3, position))
            if run is None:
                return
        else:
            run = _RUN.match(text, start)
        position = run.end() if run else start + 1
        if run:
            yield run


def _name_groups(run: re.Match[str], text: str) -> Iterator[list[Span]]:
    """Split a run of capitalised words at those that are never part of a name."""
    words = run[0].split(" ")
    if len(words) == 1 and words[0].lower() in _NEVER and words[0] != "US":
        return
    group: list[Span] = []
    start = run.start()
    for word in words:
        end = start + len(word)
        lower = word.lower()
        is_surname = lower in _NAME_MONTHS and len(words) > 1 and not _DIGIT_AFTER.match(text, end)
        if word in _CONNECTORS or word == "US" or is_surname or not _is_never_a_name(lower):
            group.append((start, end))
        elif group:
            yield group
            group = []
        start = end + 1
    if group:
        yield group


def _name(words: list[Span], text: str) -> Iterator[Span]:
    opens = _opens_sentence(text, words[0][0]) and not _is_beside_chinese(text, *words[0])
    first = words[0]
    if opens and len(words) > 1 and _opens_before_name(words, text):
        words = words[1:]
    words = _trimmed(words, text)
    if not words:
        return
    opens = opens and words[0] == first
    start, end = words[0][0], words[-1][1]
    name = text[start:end]
    number = _NUMBER_AFTER.match(text, end)
    if name.lower() in _NAME_MONTHS or len(name.rstrip(".")) == 1 or _is_shouted(name):
        return
    # A verb or a greeting also gets a capital after a comma: "Great, See you then".
    doubtful = opens or (text[start - 2 : start] == ", " and _is_leading_word(name.lower()))
    if len(words) == 1 and doubtful and not _is_name_at_start(name, text, end):
        return
    yield start, end
    if number:
        yield start, number.end()


def _opens_before_name(words: list[Span], text: str) -> bool:
    """Whether the first word of a sentence only stands before the name that follows it."""
    first, second = (text[start:end].lower() for start, end in words[:2])
    # "Will Smith said" and "Will Alice come?"
    if first == "will":
        return not _VERB_AFTER.match(text, words[-1][1])
    # "Photos of Paris" is about Paris; "Bank of China" is not about China.
    return _is_leading_word(first) or (second == "of" and first.endswith("s") and is_common(first))


def _trimmed(words: list[Span], text: str) -> list[Span]:
    # "Project Falcon" and "the project Falcon" name the same thing.
    if len(words) > 1 and text[slice(*words[0])] == "Project":
        words = words[1:]
    kept = [index for index, word in enumerate(words) if text[slice(*word)] not in _CONNECTORS]
    return words[kept[0] : kept[-1] + 1] if kept else []


def _opens_sentence(text: str, start: int) -> bool:
    before = text[max(start - 12, 0) : start]
    last = before.rstrip(" ")[-1:]
    if last == ".":
        return not _TITLE_BEFORE.search(before)
    return not (last.isalnum() or last in (",", "&", "/"))


def _is_beside_chinese(text: str, start: int, end: int) -> bool:
    return not text.isascii() and bool(
        _HAN_AFTER.match(text, end) or _HAN_BEFORE.search(text, max(start - 2, 0), start)
    )


def _is_name_at_start(word: str, text: str, end: int) -> bool:
    """Whether a word would have its capital even if it did not open a sentence."""
    lower = word.lower()
    if lower in _NAMES or not word[1:].islower():
        return True
    if lower in _AMBIGUOUS:
        return _VERB_AFTER.match(text, end) is not None
    return not (is_common(lower) or _OBJECT_AFTER.match(text, end))


def _is_shouted(name: str) -> bool:
    """Whether capitals are for emphasis. Short ones are left to be acronyms."""
    return len(name) > 3 and name.isupper() and all(map(is_common, name.lower().split()))


def _is_never_a_name(lower: str) -> bool:
    return lower in _NEVER or lower in _TITLES or _DRAWN_OUT.search(lower) is not None


@lru_cache(maxsize=4096)
def _is_leading_word(lower: str) -> bool:
    if lower in _NAMES or lower in _AMBIGUOUS:
        return False
    return (
        lower in _OPENERS
        or stem(lower) in _LEADING_STEMS
        or (lower.endswith(("ing", "ly", "ed")) and lower != "united")
    )


@lru_cache(maxsize=4096)
def is_common(lower: str) -> bool:
    return lower in _OPENERS or lower.endswith(_COMMON_ENDINGS) or stem(lower) in _COMMON_STEMS


def _named(text: str) -> Iterator[Span]:
    """Names that are announced, and so need no capital."""
    for match in matches(_NAMED, text):
        name = match["name"].lower()
        is_quoted = text[match.start("name") - 1] != " "
        if name not in _NEVER and (match["code"] or is_quoted or not is_common(name)):
            yield match.span("name")


def _quoted_titles(text: str) -> Iterator[Span]:
    for match in matches(_QUOTED_TITLE, text):
        if match[1].rpartition(" ")[2][0].isupper() and match[1][-2:] != " I":
            yield match.span(1)
