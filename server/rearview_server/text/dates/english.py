"""The simple date phrases of English."""

import re
from collections.abc import Iterable

from rearview_server.text.dates import cycles, periods
from rearview_server.text.dates.cycles import Tense
from rearview_server.text.dates.numerals import (
    ENGLISH_COUNT,
    ENGLISH_ORDINAL,
    english_count,
    english_number,
)
from rearview_server.text.dates.periods import Count, Unit
from rearview_server.text.dates.phrases import Grammar, Meaning
from rearview_server.text.dates.reading import Reading, compile_lead, compile_phrase
from rearview_server.text.rules import Rules, any_of

GRAMMAR = Grammar()

_RULES = Rules("dates_en")
UNITS = {word: Unit(unit) for word, unit in _RULES.table("units").items()}
WEEKDAYS = _RULES.numbers("weekdays")
THIRDS = _RULES.numbers("thirds")
_MONTHS = _RULES.numbers("months")
_SEASONS = _RULES.numbers("seasons")
_HOLIDAYS = _RULES.table("holidays")
_NAMED_DAYS = _RULES.numbers("named_days")
_SHIFTS = _RULES.numbers("shifts")
_PLAIN_MONTHS = _RULES.words("plain_months")
_VERB_MONTHS = _RULES.words("verb_months")
_CAPITAL_WEEKDAYS = _RULES.words("capital_weekdays")

_UNIT = any_of(UNITS)
_MONTH = any_of(_MONTHS)
_SHIFT = rf"(?:(?P<shift>{any_of(_SHIFTS)}) )"
_NOT_A_QUANTITY = rf"(?!%|:\d|[.,]\d{{1,3}}\b| {_RULES.pattern('counted')}\b| ?[ap]m\b)"
_DAY = rf"(?:{ENGLISH_ORDINAL}|\d\d?)"
_DAYS = rf"(?P<first>{_DAY})(?:(?: ?[-~] ?| (?:to|through|until|and) (?:the )?)(?P<last>{_DAY}))?"


def _lead(section: str) -> re.Pattern[str]:
    return compile_lead(rf"\b{_RULES.pattern(section)} ")


_DETERMINER = _lead("determiners")
_HABITUAL = _lead("habitual")
_SUBJECT = _lead("subjects")
_MONTH_PREPOSITION = _lead("month_prepositions")
_SEASON_PREPOSITION = _lead("season_prepositions")
_DAY_PREPOSITION = _lead("day_prepositions")
_HOLIDAY_PREPOSITION = _lead("holiday_prepositions")
_LABEL = _lead("labels")
_OF = compile_phrase(r" of\b")
_MONTH_FOLLOWER = compile_phrase(rf"(?! [a-z])| {_RULES.pattern('after_months')}\b")
_VERB_FOLLOWER = compile_phrase(rf" {_RULES.pattern('after_verbs')}\b")


def spaced(words: str) -> str:
    """Matched words as the tables spell them."""
    return " ".join(words.split())


def _last_words(phrases: Iterable[str]) -> set[str]:
    return {phrase.split()[-1] for phrase in phrases}


@GRAMMAR.rule(_last_words(_NAMED_DAYS), rf"\b{any_of(_NAMED_DAYS)}\b")
def _named_day(match: re.Match[str], reading: Reading) -> Meaning | None:
    if match[0].startswith("last") and reading.before(match.start(), _DETERMINER):
        return None
    shift = _NAMED_DAYS[spaced(match[0])]
    return Meaning(periods.calendar_period(Unit.DAY, reading.today, shift), Unit.DAY)


@GRAMMAR.rule(
    ["week", "weekend", "month", "quarter", "year"],
    rf"\b(?:{_SHIFT}(?P<unit>weekend|week|month|quarter|year)"
    r"|(?:the )?(?P<far_unit>weekend|week|month|year) (?P<far>before last|after next)"
    rf"(?! (?:{_UNIT}|{any_of(WEEKDAYS)})\b))\b",
)
def _shifted_unit(match: re.Match[str], reading: Reading) -> Meaning | None:
    if match["far"]:
        name, shift = match["far_unit"], -2 if match["far"].startswith("before") else 2
    else:
        name, shift = match["unit"], _SHIFTS[spaced(match["shift"])]
        if _is_ordinal(match, reading):
            return None
    if name != "weekend":
        unit = Unit(name)
        return Meaning(periods.calendar_period(unit, reading.today, shift), unit)
    if shift == 0 or "coming" in match[0]:
        return Meaning(cycles.WEEKEND.shifted(reading.today, shift, reading.tense(*match.span())))
    return Meaning(cycles.WEEKEND.select(periods.calendar_period(Unit.WEEK, reading.today, shift)))


@GRAMMAR.rule(
    ["weekend"], r"\b(?:over|during) the (?:last |past )?weekend\b(?! (?:of|before|after))"
)
def _the_weekend(match: re.Match[str], reading: Reading) -> Meaning:
    return Meaning(cycles.WEEKEND)


@GRAMMAR.rule(
    ["end", "start", "beginning", "middle"], rf"\b({any_of(THIRDS)}) the (week|month|year)\b"
)
def _part_of_current_unit(match: re.Match[str], reading: Reading) -> Meaning:
    return Meaning(cycles.share(Unit(match[2]), THIRDS[spaced(match[1])], 3))


@GRAMMAR.rule(
    ["ago", "back", "now"],
    rf"(?P<count>{ENGLISH_COUNT}) (?P<unit>{_UNIT}|decades?|fortnights?|hours?|minutes?)"
    r"(?P<half> and a half)? (?P<direction>ago|back(?! to\b| and\b)|from now)\b",
)
def _ago(match: re.Match[str], reading: Reading) -> Meaning:
    extra = 0.5 if match["half"] else 0
    least, most = (number + extra for number in english_count(match["count"]))
    direction = 1 if match["direction"].startswith("from") else -1
    name = match["unit"].removesuffix("s")
    if name in ("hour", "minute"):
        days = most // (24 if name == "hour" else 24 * 60)
        unit, count = Unit.DAY, Count(days, days)
    elif name in ("decade", "fortnight"):
        unit, size = (Unit.YEAR, 10) if name == "decade" else (Unit.WEEK, 2)
        count = Count(least * size, most * size)
    else:
        unit, count = UNITS[match["unit"]], Count(least, most)
    whole = count.least == count.most and not count.least % 1
    return Meaning(periods.away(reading.today, unit, count, direction), unit if whole else None)


@GRAMMAR.rule(UNITS, rf"\bin (?P<count>{ENGLISH_COUNT}) (?P<unit>{_UNIT})\b")
def _from_now(match: re.Match[str], reading: Reading) -> Meaning | None:
    # "I read it in two days" is a duration.
    if reading.tense(*match.span()) is not Tense.FUTURE:
        return None
    count = english_count(match["count"])
    return Meaning(periods.away(reading.today, UNITS[match["unit"]], count, 1))


@GRAMMAR.rule(
    ["past", "last", "next", "coming"],
    rf"\b(?:(?P<way>past|last|next|coming) (?P<count>{ENGLISH_COUNT})"
    r"|(?<=the\s)(?P<plain_way>past|coming)"
    r"|(?:in|over|during|for|within) the (?P<led_way>last|next))"
    rf" (?P<unit>{_UNIT}|hours)\b(?! of\b)",
)
def _rolling(match: re.Match[str], reading: Reading) -> Meaning:
    count = english_count(match["count"]).most if match["count"] else 1
    if match["unit"] == "hours":
        count = -(-count // 24)
    if (match["way"] or match["plain_way"] or match["led_way"]) in ("past", "last"):
        count = -count
    return Meaning(periods.stretch(reading.today, UNITS.get(match["unit"], Unit.DAY), count))


@GRAMMAR.rule(WEEKDAYS, rf"\b{_SHIFT}?(?P<name>{any_of(WEEKDAYS)})\b")
def _weekday(match: re.Match[str], reading: Reading) -> Meaning | None:
    name = match["name"]
    if name in _CAPITAL_WEEKDAYS and not reading.is_capital(match.start("name")):
        return None
    if reading.before(match.start(), _HABITUAL):
        return None
    sure = name.endswith("day") or reading.before(match.start(), _DAY_PREPOSITION)
    return _occurrence(match, reading, Meaning(cycles.weekday(WEEKDAYS[name]), Unit.DAY, not sure))


@GRAMMAR.rule(_MONTHS, rf"\b{_SHIFT}?(?P<name>{_MONTH})\b")
def _month(match: re.Match[str], reading: Reading) -> Meaning | None:
    name = match["name"]
    led = reading.before(match.start(), _MONTH_PREPOSITION)
    if name in _VERB_MONTHS and not reading.is_capital(match.start("name")):
        # "This may" and "this march" are seldom months, whatever follows.
        if match["shift"] == "this" or not reading.after(match.end(), _MONTH_FOLLOWER):
            return None
    elif (
        name == "may" and not (led or match["shift"]) and reading.after(match.end(), _VERB_FOLLOWER)
    ):
        return None
    if reading.before(match.start(), _HABITUAL):
        return None
    weak = not (led or name in _PLAIN_MONTHS)
    return _occurrence(match, reading, Meaning(cycles.months(_MONTHS[name]), Unit.MONTH, weak))


@GRAMMAR.rule(_MONTHS, rf"\b(?P<month>{_MONTH})\.? ?(?:the )?{_DAYS}\b{_NOT_A_QUANTITY}")
@GRAMMAR.rule(_MONTHS, rf"\b(?<!\d[.,:]){_DAYS}(?: (?P<of>of )?|-)?(?P<month>{_MONTH})\b")
def _day_and_month(match: re.Match[str], reading: Reading) -> Meaning | None:
    month_first = match.start("month") == match.start()
    if reading.before(match.start(), _SUBJECT if month_first else _LABEL) and (
        not month_first
        or (match["month"] in _VERB_MONTHS and not reading.is_capital(match.start()))
    ):
        return None
    spelled = match["first"][0].isalpha()
    # "My first May in Rome" has no day in it.
    if spelled and not month_first and not match["of"]:
        return None
    # Nor have "option 2 may fail" and "you may first ask".
    if (
        match["month"] in _VERB_MONTHS
        and (spelled or not month_first)
        and not reading.is_capital(match.start("month"))
        and not reading.after(match.end(), _MONTH_FOLLOWER)
    ):
        return None
    first, last = english_number(match["first"]), english_number(match["last"] or match["first"])
    cycle = cycles.days_of_year(_MONTHS[match["month"]], first, last)
    return Meaning(cycle, Unit.DAY if first == last else None)


@GRAMMAR.rule(["st", "nd", "rd", "th"], r"\b(?:the )?(\d\d?)(?:st|nd|rd|th)\b")
def _day_of_month(match: re.Match[str], reading: Reading) -> Meaning:
    # "On the 5th floor" goes on with a noun.
    sure = reading.before(match.start(), _DAY_PREPOSITION) and (
        reading.after(match.end(), _MONTH_FOLLOWER) and not reading.after(match.end(), _OF)
    )
    return Meaning(cycles.day_of_month(int(match[1])), Unit.DAY, not sure)


@GRAMMAR.rule(_SEASONS, rf"\b{_SHIFT}?(?P<name>{any_of(_SEASONS)})\b")
def _season(match: re.Match[str], reading: Reading) -> Meaning:
    # With no tense, "in the summer" is about summers in general.
    sure = reading.before(match.start(), _SEASON_PREPOSITION) and (
        reading.tense(*match.span()) is not Tense.UNKNOWN and not reading.after(match.end(), _OF)
    )
    cycle = cycles.months(_SEASONS[match["name"]], 3)
    return _occurrence(match, reading, Meaning(cycle, weak=not sure))


@GRAMMAR.rule(
    {re.split("[ ']", name)[0] for name in _HOLIDAYS},
    rf"\b{_SHIFT}?(?P<name>{any_of(_HOLIDAYS)})\b",
)
def _holiday(match: re.Match[str], reading: Reading) -> Meaning:
    weak = not reading.before(match.start(), _HOLIDAY_PREPOSITION)
    cycle = cycles.holiday(_HOLIDAYS[spaced(match["name"])])
    return _occurrence(match, reading, Meaning(cycle, Unit.DAY, weak))


@GRAMMAR.rule(["q", "quarter"], rf"\b(?:q([1-4])|({ENGLISH_ORDINAL}) quarter)\b")
def _quarter(match: re.Match[str], reading: Reading) -> Meaning | None:
    number = english_number(match[1] or match[2])
    weak = not (match[1] and reading.before(match.start(), _MONTH_PREPOSITION))
    return Meaning(cycles.months(3 * number - 2, 3), Unit.QUARTER, weak) if number <= 4 else None


def _occurrence(match: re.Match[str], reading: Reading, meaning: Meaning) -> Meaning:
    """Apply the "last", "this" or "next" of a match, if it has one."""
    if not match["shift"] or not isinstance(meaning.when, cycles.Cycle):
        return meaning
    if _is_ordinal(match, reading):
        return meaning._replace(weak=True)
    shift = _SHIFTS[spaced(match["shift"])]
    tense = Tense.UNKNOWN if shift else reading.tense(*match.span())
    return Meaning(meaning.when.shifted(reading.today, shift, tense), meaning.unit)


def _is_ordinal(match: re.Match[str], reading: Reading) -> bool:
    """Whether "last" or "next" counts within something else, as in "my last year of school"."""
    if match["shift"] not in ("last", "next"):
        return False
    return bool(reading.before(match.start(), _DETERMINER) or reading.after(match.end(), _OF))
