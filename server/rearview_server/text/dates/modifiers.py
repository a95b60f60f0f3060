"""Words that pick a part of a date or move from it: "early May", "the week before", 5月底."""

import re

from rearview_server.text.dates import chinese, english, periods
from rearview_server.text.dates.numerals import (
    CHINESE_NUMBER,
    ENGLISH_COUNT,
    ENGLISH_ORDINAL,
    chinese_number,
    english_count,
    english_number,
)
from rearview_server.text.dates.periods import Count, Unit
from rearview_server.text.dates.phrases import Meaning, Phrase
from rearview_server.text.dates.reading import Reading, compile_lead, compile_phrase
from rearview_server.text.rules import any_of

_NOUN = rf"(?P<noun>weekend|half|{any_of([*english.UNITS, *english.WEEKDAYS])})"
_THIRD = compile_lead(rf"\b({any_of(english.THIRDS)})(?:-| (?:in )?)")
_NTH = compile_lead(
    rf"\b(?:the )?(?P<number>last|final|{ENGLISH_ORDINAL}) (?:(?P<count>{ENGLISH_COUNT}) )?"
    rf"{_NOUN} (?:of|in) "
)
_OFFSET = compile_lead(
    rf"\b(?:the |last )?(?:(?P<count>{ENGLISH_COUNT}) )?{_NOUN} "
    r"(?P<way>before|prior to|preceding|after|following) "
)
_WEEK_OF = compile_lead(r"\bthe (week|weekend) of ")
# A cheap test for the last word of any of the patterns above.
_LAST_WORDS = ("early", "mid", "-", "late", "of", "in", "before", "to", "after", "ing")

_CHINESE_THIRD = compile_phrase(rf"的?({any_of(chinese.THIRDS)})(?![中次步级恋薪])")
_CHINESE_NOUN = rf"[个個]?(?P<noun>周末|{any_of(chinese.UNITS)})"
_CHINESE_NTH = compile_phrase(rf"的?(?:第(?P<number>{CHINESE_NUMBER})|最后一){_CHINESE_NOUN}")
_CHINESE_OFFSET = compile_phrase(
    rf"的?之?(?P<way>[前后])的?(?P<count>{CHINESE_NUMBER}){_CHINESE_NOUN}"
)


def modified(phrase: Phrase, reading: Reading) -> Phrase | None:
    """The phrase with the modifier next to it applied, or None if it has none."""
    start, end, meaning = phrase
    if reading.text[end - 1] > "\x7f":
        for pattern, apply in _CHINESE_SUFFIXES:
            if (match := reading.after(end, pattern)) and (new := apply(match, meaning)):
                return Phrase(start, match.end(), new)
    elif reading.text[max(start - 12, 0) : start].rstrip().endswith(_LAST_WORDS):
        for pattern, apply in _ENGLISH_PREFIXES:
            if (match := reading.before(start, pattern)) and (new := apply(match, meaning)):
                return Phrase(match.start(), end, new)
    return None


def _third(match: re.Match[str], meaning: Meaning) -> Meaning | None:
    if meaning.unit is Unit.DAY:
        return None
    name = english.spaced(match[1])
    index = english.THIRDS[name] if name.isascii() else chinese.THIRDS[name]
    return meaning.changed(lambda period: periods.share(period, index, 3))


def _english_nth(match: re.Match[str], meaning: Meaning) -> Meaning | None:
    noun = match["noun"]
    if meaning.unit is Unit.DAY or english.UNITS.get(noun) is Unit.YEAR:
        return None
    # "My first day in May" may be any day of it.
    if match[0].split()[-1] == "in" and not match[0].startswith("the"):
        return None
    number = -1 if match["number"] in ("last", "final") else english_number(match["number"])
    if noun == "half":
        return meaning.changed(lambda period: periods.share(period, int(number != 1), 2))
    if noun == "weekend":
        return meaning.changed(lambda period: periods.nth_weekend(period, number))
    if noun in english.WEEKDAYS:
        weekday = english.WEEKDAYS[noun]
        return meaning.changed(
            lambda period: periods.nth_weekday(period, weekday, number), Unit.DAY
        )
    count = round(english_count(match["count"]).most) if match["count"] else 1
    return meaning.changed(lambda period: periods.nth(period, english.UNITS[noun], number, count))


def _english_offset(match: re.Match[str], meaning: Meaning) -> Meaning | None:
    noun, way = match["noun"], match["way"]
    direction = 1 if way in ("after", "following") else -1
    if noun == "weekend":
        return meaning.changed(lambda period: periods.adjoining_weekend(period, direction))
    if noun in english.WEEKDAYS:
        weekday = english.WEEKDAYS[noun]
        return meaning.changed(
            lambda period: periods.adjoining_weekday(period, weekday, direction), Unit.DAY
        )
    if noun == "half" or (noun.endswith("s") and not match["count"]):
        return None
    count = english_count(match["count"]) if match["count"] else None
    return _offset(meaning, english.UNITS[noun], count, direction)


def _week_of(match: re.Match[str], meaning: Meaning) -> Meaning | None:
    if meaning.unit is not Unit.DAY:
        return None
    week = meaning.changed(lambda day: periods.calendar_period(Unit.WEEK, day.first), Unit.WEEK)
    return week if match[1] == "week" else week.changed(lambda days: periods.nth_weekend(days, 1))


def _chinese_nth(match: re.Match[str], meaning: Meaning) -> Meaning | None:
    if meaning.unit is Unit.DAY:
        return None
    number = chinese_number(match["number"]) if match["number"] else -1
    if match["noun"] == "周末":
        return meaning.changed(lambda period: periods.nth_weekend(period, number))
    return meaning.changed(lambda period: periods.nth(period, chinese.UNITS[match["noun"]], number))


def _chinese_offset(match: re.Match[str], meaning: Meaning) -> Meaning | None:
    # After a longer period, 前三天 is its first three days.
    if meaning.unit is not Unit.DAY or meaning.weak:
        return None
    direction = -1 if match["way"] == "前" else 1
    if match["noun"] == "周末":
        return meaning.changed(lambda period: periods.adjoining_weekend(period, direction))
    number = chinese_number(match["count"])
    count = None if number == 1 else Count(number, number)
    return _offset(meaning, chinese.UNITS[match["noun"]], count, direction)


def _offset(meaning: Meaning, unit: Unit, count: Count | None, direction: int) -> Meaning:
    result = Unit.DAY if unit is Unit.DAY else None
    if count is None:
        return meaning.changed(lambda period: periods.adjoining(period, unit, direction), result)
    return meaning.changed(
        lambda period: periods.away(
            period.first if direction < 0 else period.last, unit, count, direction
        ),
        result,
    )


_ENGLISH_PREFIXES = (
    (_NTH, _english_nth),
    (_OFFSET, _english_offset),
    (_WEEK_OF, _week_of),
    (_THIRD, _third),
)
_CHINESE_SUFFIXES = (
    (_CHINESE_THIRD, _third),
    (_CHINESE_NTH, _chinese_nth),
    (_CHINESE_OFFSET, _chinese_offset),
)
