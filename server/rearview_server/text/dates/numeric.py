"""Dates written in digits alone, in any language."""

import re
from datetime import date

from rearview_server.text.dates import cycles, periods
from rearview_server.text.dates.periods import Unit
from rearview_server.text.dates.phrases import Grammar, Meaning
from rearview_server.text.dates.reading import Reading, compile_lead, compile_phrase
from rearview_server.text.rules import Rules

GRAMMAR = Grammar()

_ENGLISH = Rules("dates_en")
_LABEL = compile_lead(
    rf"(?:\b{_ENGLISH.pattern('labels')}|{Rules('dates_zh').pattern('labels')})[:是为]? ?"
)
_YEAR_PREPOSITION = compile_lead(rf"\b{_ENGLISH.pattern('year_prepositions')} ")
_LOOSE_YEAR_PREPOSITION = compile_lead(rf"\b{_ENGLISH.pattern('loose_year_prepositions')} ")
_NO_NOUN = compile_phrase(rf"(?! [a-z])| {_ENGLISH.pattern('after_months')}\b")
_DAY_PREPOSITION = compile_lead(rf"\b{_ENGLISH.pattern('day_prepositions')} ")
# "A budget of 2000" is an amount far more often than a year.
_RECENT_YEARS = frozenset(range(1950, 2040)) - {2000}
_LIKELY_YEARS = range(1500, 2100)

# Neither end may be inside a longer number, an amount or an identifier.
_START = r"(?=\d)(?<![\w./#$€£¥])(?<![a-z]-)"
_END = r"(?![\d%]|[./]\d|-\d{1,3}\b|(?!t\d)[a-z_])"


@GRAMMAR.rule("-/.", rf"{_START}(\d{{4}})([-/.])(\d\d?)\2(\d\d?){_END}")
def _year_first(match: re.Match[str], reading: Reading) -> Meaning:
    if match[2] == "." and (
        int(match[1]) not in _LIKELY_YEARS or reading.before(match.start(), _LABEL)
    ):
        return Meaning(None)
    return Meaning(periods.one_day(date(int(match[1]), int(match[3]), int(match[4]))), Unit.DAY)


@GRAMMAR.rule("-/.", rf"{_START}(\d\d?)([-/.])(\d\d?)\2((?:19|20)\d\d){_END}")
def _year_last(match: re.Match[str], reading: Reading) -> Meaning:
    month, day = sorted((int(match[1]), int(match[3])))
    # 01/02/2024 is in January or in February, depending on the writer.
    if (day <= 12 and day != month) or (match[2] == "." and reading.before(match.start(), _LABEL)):
        return Meaning(None)
    return Meaning(periods.one_day(date(int(match[4]), month, day)), Unit.DAY)


@GRAMMAR.rule("/", rf"{_START}(\d\d?)/(\d\d?){_END}")
def _day_and_month(match: re.Match[str], reading: Reading) -> Meaning | None:
    month, day = sorted((int(match[1]), int(match[2])))
    # Without "on" it may be a score or a fraction, and 24/7 is no day even then.
    if not 1 <= month <= 12 < day or match[0] == "24/7":
        return None
    weak = not reading.before(match.start(), _DAY_PREPOSITION)
    return Meaning(cycles.days_of_year(month, day, day), Unit.DAY, weak)


@GRAMMAR.rule("-/", rf"{_START}((?:19|20)\d\d)[-/](0[1-9]|1[0-2]){_END}")
def _year_and_month(match: re.Match[str], reading: Reading) -> Meaning:
    weak = not reading.before(match.start(), _YEAR_PREPOSITION)
    return Meaning(periods.months(int(match[1]), int(match[2])), Unit.MONTH, weak)


@GRAMMAR.rule(
    "12",
    rf"(?<![\w./#$€£¥])[12]\d{{3}}{_END}(?!,\d{{3}}\b| {_ENGLISH.pattern('counted')}\b)",
)
def _year(match: re.Match[str], reading: Reading) -> Meaning:
    year = int(match[0])
    sure = (year in _LIKELY_YEARS and reading.before(match.start(), _YEAR_PREPOSITION)) or (
        year in _RECENT_YEARS
        and reading.before(match.start(), _LOOSE_YEAR_PREPOSITION)
        and reading.after(match.end(), _NO_NOUN)
    )
    return Meaning(periods.months(year, 1, 12), Unit.YEAR, not sure)


@GRAMMAR.rule("'", r"'(?<=\s')(\d\d)\b(?!')")
def _short_year(match: re.Match[str], reading: Reading) -> Meaning:
    weak = not reading.before(match.start(), _YEAR_PREPOSITION)
    return Meaning(periods.year_ending_in(int(match[1]), reading.today), Unit.YEAR, weak)
