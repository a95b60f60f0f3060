"""Reads the words around a value in a sentence: whom they are about, and whether they deny it.

These are checks on a claim that a model has made, so in doubt they refuse it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from rearview_server.reflect.llm.grounding import Span
from rearview_server.reflect.llm.words import blanked, data, finder, pattern
from rearview_server.text.statements.attributes import read_attribute
from rearview_server.text.statements.mood import Mood, is_asserted, moods
from rearview_server.text.statements.sentence import lower, plain_form

SELF = "self"
OTHER = "other"

_MAX_TEXT_LENGTH = 400
_EDGES = " ,;:，；：—"
_NEW_CLAUSE = re.compile(
    rf"[;，；—]|{pattern('contrasts')}"
    rf"|(?:,|\band\b|\bso\b) (?=(?:\w+ )?{pattern('selves', 'others', 'predicates')})"
)
_NEGATION = re.compile(rf"{pattern('negations')}|n't\b")
_REFUSED_INTAKE = re.compile(rf"(?:{_NEGATION.pattern}) ?{pattern('intakes')}")
_LEFT_BEHIND = re.compile(
    r"(?:\b(?:moved|moving|switched|changed)\b.* from|\bprefer \w\w\w.* (?:over|to)| than) "
    r"(?:\w+ )?$|(?:从|比起?|相比于?)$"
)
_AFTERTHOUGHT = re.compile(rf"\W*{pattern('afterthoughts')}")
_PERSON = re.compile(
    rf"(?P<self>{pattern('selves')})(?!(?:(?<=my)|(?<=our)) (?:[\w-]+ ){{0,2}}{pattern('people')})"
    rf"|(?P<other>{pattern('others')}|[小老][{data('words')['surnames']}])"
    rf"|(?:'s |(?<![我们户])的)(?P<kin_of_another>{pattern('people')})"
    rf"|(?P<companion>{pattern('companions')} ?(?:我的?)?)?"
    rf"(?:{pattern('determiners')} (?:[\w-]+ ){{0,2}}?|(?![a-z]))(?P<kin>{pattern('people')})"
)
_NAMED_SUBJECT = re.compile(
    r"(?:^|, |\b(?:and|but|that|know|because) )(?P<name>[A-Z][a-z]+)(?: [A-Z][a-z]+)?"
    rf"(?:'s\b|(?: \w+ly| also| just| now| still)? (?:{pattern('verbs')}|[a-z]{{2,}}(?:s|ed)\b))"
)
_IS_MINE = re.compile(r"(?: is| are|,) (?:my|our) |是我")
_ANY_SUBJECT = re.compile(rf"\b(?P<name>\w+) {pattern('personal_verbs')}")
_CHINESE_NAME = re.compile(
    rf"(?:^|，)(?P<name>[{data('words')['surnames']}][^\W我]{{1,2}}?)(?:也|很|不|最|现在)*+"
    r"(?:住|在|喜欢|爱|对|是|搬|有|讨厌|今年)"
)


@dataclass(frozen=True, slots=True)
class Polarity:
    is_negated: bool
    is_averse: bool
    is_over: bool
    """It speaks of how things were."""


class Clause:
    def __init__(self, sentence: str, value: Span) -> None:
        self.sentence = sentence
        self._value = value
        self._plain = plain_form(sentence)
        # 不过敏 ("not allergic") would be read as 不过 ("but").
        self._low = lower(self._plain).replace("不过敏", "没过敏")
        breaks = [it.span() for it in _NEW_CLAUSE.finditer(self._low)]
        self._start = max((end for _, end in breaks if end <= value[0]), default=0)
        self._end = min((at for at, _ in breaks if at >= value[1]), default=len(sentence))

    @property
    def value(self) -> str:
        return self.sentence[slice(*self._value)]

    @property
    def text(self) -> str:
        """The clause if it stands alone, and otherwise with what leads up to it."""
        stands_alone = finder("selves").search(self._low, self._start, self._value[0])
        start = max(self._start if stands_alone else 0, self._value[0] - _MAX_TEXT_LENGTH)
        return self.sentence[start : min(self._end, self._value[1] + _MAX_TEXT_LENGTH)].strip(
            _EDGES
        )

    @property
    def without_value(self) -> str:
        """The sentence in lower case. "New York" tells of no change, and 不丹 denies nothing."""
        start, end = self._value
        return self._low[:start] + " " * (end - start) + self._low[end:]

    def is_asserted(self) -> bool:
        start, end = self._value
        around = [mood for first, last, mood in moods(self._low) if first < end and last > start]
        is_quoted = "\ufffc" in self._low[start:end]
        return is_asserted(self.sentence) and set(around) == {Mood.ASSERTED} and not is_quoted

    def polarity(self, *, is_restriction: bool) -> Polarity:
        """For a restriction, "I can't eat nuts" is no denial, and "I'm not allergic" is one."""
        text = blanked(self.without_value, finder("harmless"))
        if is_restriction:
            text = blanked(text, _REFUSED_INTAKE)
        before, after = text[self._start : self._value[0]], text[self._value[1] : self._end]
        # In "I live in Paris, not London" what follows denies something else.
        is_topic = not finder("selves").search(before) or not after.isascii()
        scope = f"{before} {after.split(',')[0]}" if is_topic else before
        return Polarity(
            is_negated=bool(_NEGATION.search(scope) or _AFTERTHOUGHT.match(after)),
            is_averse=not is_restriction and finder("aversions").search(scope) is not None,
            is_over=bool(finder("endings_of_states").search(scope) or _LEFT_BEHIND.search(before)),
        )

    def person(self) -> str:
        """Whom it is about: SELF, OTHER, a relation such as "sister", or "" if it does not say."""
        people = sorted([*self._pronouns_and_kin(), *self._names()])
        before = [who for position, who in people if position < self._value[0]]
        after = [who for position, who in people if self._value[1] <= position < self._end]
        return before[-1] if before else after[0] if after else ""

    def _pronouns_and_kin(self) -> Iterable[tuple[int, str]]:
        for it in _PERSON.finditer(blanked(self._low, finder("not_others"))):
            if it["kin"] and not it["companion"]:
                yield it.start("kin"), read_attribute(it["kin"]).key
            elif it["other"] or it["kin_of_another"]:
                yield it.start(), OTHER
            # "Me" is no subject: "My sister lives near me in Leeds" is about her.
            elif it["self"] and it["self"] not in ("me", "us"):
                yield it.start(), SELF

    def _names(self) -> Iterable[tuple[int, str]]:
        no_name = finder("not_names", "selves", "determiners", "predicates", "people")
        for subject in (_NAMED_SUBJECT, _ANY_SUBJECT, _CHINESE_NAME):
            for it in subject.finditer(self._plain):
                name = it["name"].lower()
                is_adverb = name.endswith("ly") and len(name) > 5
                if not is_adverb and not no_name.match(name):
                    yield it.start("name"), OTHER

    def introduces_relation(self) -> bool:
        """As in "Ines is my sister", where the value comes before whose it is."""
        return _IS_MINE.match(self._low, self._value[1]) is not None


def is_negative(phrase: str) -> bool:
    """Whether an attribute or a value holds a denial of its own, as "no sugar" does."""
    text = blanked(lower(plain_form(phrase)).replace("_", " "), finder("harmless"))
    return _NEGATION.search(text) is not None or finder("aversions").search(text) is not None
