"""A text as the date rules see it, with what surrounds a phrase."""

import re
from datetime import date

from rearview_server.text.dates.cycles import Tense
from rearview_server.text.folding import narrow
from rearview_server.text.rules import Rules

_ENGLISH = Rules("dates_en")
_CHINESE = Rules("dates_zh")

_LOOK_BACK = 48
_CLAUSE_REACH = 100
_CLAUSE_BREAK = re.compile(r"[.!?;] |[\n。！？；]| but | - ")
_FUTURE = re.compile(
    rf"'ll\b|\b{_ENGLISH.pattern('future_cues')}\b|{_CHINESE.pattern('future_cues')}", re.ASCII
)
_PAST = re.compile(
    rf"\b{_ENGLISH.pattern('past_cues')}\b|{_CHINESE.pattern('past_cues')}", re.ASCII
)
_PAST_VERB = re.compile(rf"\b(?!{_ENGLISH.pattern('not_past')}\b)[a-z]{{2,}}ed\b", re.ASCII)
# "What was she planning in May?" looks back, whatever was planned.
_PAST_AUXILIARY = re.compile(r"\b(?:did|was|were)\b", re.ASCII)
# The present tense of a diary: "it is on Friday", "I have a flight on", "booked it for".
_APPOINTMENT = re.compile(
    rf"\b(?:(?:is|are|starts|opens|ends) on|(?:have|has) an?(?: \w+){{1,3}} on"
    rf"|{_ENGLISH.pattern('booking_verbs')}(?: \w+){{0,4}} (?:for|until)) \Z",
    re.ASCII,
)


def compile_phrase(pattern: str) -> re.Pattern[str]:
    """Compile a pattern in which a space stands for a short gap, and " ?" for an optional one."""
    pattern = pattern.replace("\\ ", " ").replace(" ?", r"\s{0,2}").replace(" ", r"\s{1,2}")
    # With ASCII rules, there is a word boundary between a Han character and a letter or digit.
    return re.compile(pattern, re.ASCII)


def compile_lead(pattern: str) -> re.Pattern[str]:
    """Compile a pattern for `Reading.before`."""
    return compile_phrase(rf"(?:{pattern})\Z")


class Reading:
    """`cased` and the lower-case `text` both keep every position of the original."""

    def __init__(self, text: str, today: date) -> None:
        self.cased = narrow(text)
        # This is the one character whose lower case is longer than itself.
        self.text = self.cased.replace("İ", "I").lower()
        self.today = today

    def before(self, position: int, lead: re.Pattern[str]) -> re.Match[str] | None:
        return lead.search(self.text, max(position - _LOOK_BACK, 0), position)

    def after(self, position: int, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, position)

    def is_capital(self, position: int) -> bool:
        return self.cased[position].isupper()

    def tense(self, start: int, end: int) -> Tense:
        """Whether the clause around a span looks back or ahead."""
        before = _CLAUSE_BREAK.split(self.text[max(start - _CLAUSE_REACH, 0) : start])[-1]
        after = _CLAUSE_BREAK.split(self.text[end : end + _CLAUSE_REACH], maxsplit=1)[0]
        clause = f"{before} {after}"
        if _APPOINTMENT.search(before) and not _PAST_AUXILIARY.search(before):
            return Tense.FUTURE
        if not _FUTURE.search(clause):
            return (
                Tense.PAST if _PAST.search(clause) or _PAST_VERB.search(clause) else Tense.UNKNOWN
            )
        if _PAST_AUXILIARY.search(before):
            return Tense.PAST
        # With cues both ways, those that lead up to the date decide.
        if _FUTURE.search(before):
            return Tense.FUTURE
        if _PAST.search(before) or _PAST_VERB.search(before):
            return Tense.PAST
        return Tense.UNKNOWN if _PAST.search(after) else Tense.FUTURE
