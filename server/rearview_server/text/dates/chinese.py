"""The simple date phrases of Chinese."""

import re
from collections.abc import Collection

from rearview_server.text.dates import cycles, periods
from rearview_server.text.dates.cycles import Tense
from rearview_server.text.dates.numerals import (
    CHINESE_COUNT,
    CHINESE_DIGIT,
    CHINESE_NUMBER,
    CHINESE_NUMBER_START,
    chinese_count,
    chinese_number,
)
from rearview_server.text.dates.periods import Count, Unit
from rearview_server.text.dates.phrases import Grammar, Meaning
from rearview_server.text.dates.reading import Reading, compile_lead, compile_phrase
from rearview_server.text.rules import Rules, any_of

GRAMMAR = Grammar()

_RULES = Rules("dates_zh")
UNITS = {word: Unit(unit) for word, unit in _RULES.table("units").items()}
THIRDS = _RULES.numbers("thirds")
_NAMED_DAYS = _RULES.numbers("named_days")
_NAMED_YEARS = _RULES.numbers("named_years")
_SHIFTS = _RULES.numbers("shifts")
_WEEKDAYS = _RULES.numbers("weekdays")
_SEASONS = _RULES.numbers("seasons")
_HOLIDAYS = _RULES.table("holidays")

_WEEK_WORDS = [word for word, unit in UNITS.items() if unit is Unit.WEEK]
_WEEK = any_of(_WEEK_WORDS)
_WEEK_TRIGGERS = {word[-1] for word in _WEEK_WORDS}
_UNIT = rf"(?!{_RULES.pattern('false_units')})(?P<unit>{any_of(UNITS)})"
_AMOUNT = (
    rf"(?P<count>{CHINESE_COUNT}) ?(?P<measure>[个個])?(?P<half>半)?多?{_UNIT}(?P<and_half>半)?多?"
)
_NUMBER = CHINESE_NUMBER_START + CHINESE_NUMBER
_TO = " ?[-~到至] ?"

_HABITUAL = compile_lead(r"每[个個年月逢]?的?")
_LUNAR = compile_lead(rf"{_RULES.pattern('lunar')}的?")
_NOT_A_MONTH = compile_phrase(
    rf"{_RULES.pattern('false_months')}|天(?!气)|初[一二三四五六七八九十]"
)
_ON_THE_DAY = compile_phrase(_RULES.pattern("on_the_day"))
_AFTER_A_DAY = compile_phrase(_RULES.pattern("on_the_day", "after_days"))


def _word(words: Collection[str]) -> str:
    """Any of the words, unless its first character ends the word before it."""
    heads = "".join(sorted({word[0] for word in words}))
    return rf"(?=[{heads}](?<!{'|'.join(sorted(_RULES.words('false_starts')))})){any_of(words)}"


_SHIFT = rf"(?P<shift>{_word(_SHIFTS)})一?[个個]?"


@GRAMMAR.rule({word[-2] for word in _NAMED_DAYS}, _word(_NAMED_DAYS))
def _named_day(match: re.Match[str], reading: Reading) -> Meaning:
    return Meaning(
        periods.calendar_period(Unit.DAY, reading.today, _NAMED_DAYS[match[0]]), Unit.DAY
    )


@GRAMMAR.rule("年", rf"({_word(_NAMED_YEARS)})的?今天")
def _this_day_in_named_year(match: re.Match[str], reading: Reading) -> Meaning:
    day = reading.today.replace(year=reading.today.year + _NAMED_YEARS[match[1]])
    return Meaning(periods.calendar_period(Unit.DAY, day, 0), Unit.DAY)


@GRAMMAR.rule("年", _word(_NAMED_YEARS))
def _named_year(match: re.Match[str], reading: Reading) -> Meaning:
    shift = _NAMED_YEARS[match[0]]
    return Meaning(periods.calendar_period(Unit.YEAR, reading.today, shift), Unit.YEAR)


@GRAMMAR.rule({*_WEEK_TRIGGERS, "月", "季"}, rf"{_SHIFT}(?![天年]){_UNIT}")
def _shifted_unit(match: re.Match[str], reading: Reading) -> Meaning:
    unit = UNITS[match["unit"]]
    return Meaning(periods.calendar_period(unit, reading.today, _SHIFTS[match["shift"]]), unit)


@GRAMMAR.rule(
    _WEEK_TRIGGERS,
    rf"(?:{_SHIFT})?{_WEEK}(?!{_RULES.pattern('false_weekdays')}|\d[\d个次天点])"
    rf"(?P<day>末|{any_of(_WEEKDAYS)})",
)
def _day_of_week(match: re.Match[str], reading: Reading) -> Meaning | None:
    if reading.before(match.start(), _HABITUAL):
        return None
    is_weekend = match["day"] == "末"
    cycle = cycles.WEEKEND if is_weekend else cycles.weekday(_WEEKDAYS[match["day"]])
    unit = None if is_weekend else Unit.DAY
    if match["shift"]:
        week = periods.calendar_period(Unit.WEEK, reading.today, _SHIFTS[match["shift"]])
        return Meaning(cycle.select(week), unit)
    # With no tense, 周末 is about weekends in general.
    return Meaning(cycle, unit, is_weekend and reading.tense(*match.span()) is Tense.UNKNOWN)


@GRAMMAR.rule(
    "前后後",
    rf"{CHINESE_NUMBER_START}{_AMOUNT}[以之]?(?!{_RULES.pattern('false_directions')})"
    r"(?P<direction>[前后後])",
)
def _ago(match: re.Match[str], reading: Reading) -> Meaning | None:
    unit = UNITS[match["unit"]]
    # 三月前 is "before March"; three months ago is 三个月前.
    if unit is Unit.MONTH and not match["measure"] and match["count"] != "半":
        return None
    direction = -1 if match["direction"] == "前" else 1
    # In a story, 三天后 counts from the story's time.
    if direction > 0 and reading.tense(*match.span()) is Tense.PAST:
        return None
    return Meaning(periods.away(reading.today, unit, _amount(match), direction))


@GRAMMAR.rule("前", rf"{_word(['前'])}(?:几|两|些)[个個]?{_UNIT}")
def _a_few_ago(match: re.Match[str], reading: Reading) -> Meaning:
    return Meaning(periods.away(reading.today, UNITS[match["unit"]], Count(1, 5), -1))


@GRAMMAR.rule(
    "近去来这", rf"(?P<way>{_word(['最近', '近', '过去', '未来', '接下来', '这'])})[的这]?{_AMOUNT}"
)
def _rolling(match: re.Match[str], reading: Reading) -> Meaning | None:
    # 这一天 is "that day", and 这一周 the calendar week.
    if match["way"] == "这" and match["count"] == "一":
        return None
    count = _amount(match).most * (1 if match["way"].endswith("来") else -1)
    return Meaning(periods.stretch(reading.today, UNITS[match["unit"]], count))


@GRAMMAR.rule(
    "年",
    rf"{CHINESE_NUMBER_START}(?:([12]\d{{3}}|[一二]{CHINESE_DIGIT}{{3}}) ?年"
    r"(?![以之]?[前后]|多|的?历史)"
    rf"|(\d\d)年(?={CHINESE_NUMBER}月))",
)
def _year(match: re.Match[str], reading: Reading) -> Meaning:
    if match[2]:
        return Meaning(periods.year_ending_in(int(match[2]), reading.today), Unit.YEAR)
    return Meaning(periods.months(chinese_number(match[1]), 1, 12), Unit.YEAR)


@GRAMMAR.rule(
    "月",
    rf"(?P<month>{_NUMBER})(?:{_TO}(?P<last_month>{CHINESE_NUMBER}))? ?月份?"
    rf"(?: ?(?P<first>{CHINESE_NUMBER})(?:(?:{_TO}(?P<last>{CHINESE_NUMBER}))? ?[日号號]"
    r"|(?<=\d)(?![\w.:%个次天点元块人万千百])))?",
)
def _month_and_day(match: re.Match[str], reading: Reading) -> Meaning | None:
    month = chinese_number(match["month"])
    last_month = chinese_number(match["last_month"] or match["month"])
    if not (1 <= month <= 12 and 1 <= last_month <= 12) or reading.before(match.start(), _LUNAR):
        return Meaning(None)
    if match["first"]:
        first, last = (
            chinese_number(match["first"]),
            chinese_number(match["last"] or match["first"]),
        )
        return Meaning(cycles.days_of_year(month, first, last), Unit.DAY if first == last else None)
    if reading.before(match.start(), _HABITUAL) or reading.after(match.end(), _NOT_A_MONTH):
        return Meaning(None)
    count = (last_month - month) % 12 + 1
    return Meaning(cycles.months(month, count), Unit.MONTH if count == 1 else None)


@GRAMMAR.rule("日号號", rf"({_NUMBER}) ?[日号號](?!{_RULES.pattern('labelled')})")
def _day_of_month(match: re.Match[str], reading: Reading) -> Meaning:
    if reading.before(match.start(), _HABITUAL):
        return Meaning(None)
    weak = not reading.after(match.end(), _AFTER_A_DAY)
    return Meaning(cycles.day_of_month(chinese_number(match[1])), Unit.DAY, weak)


@GRAMMAR.rule("初底末", r"([月年])(?<![\d个個][月年])([初底末])(?![中次步级恋薪一二三])")
def _part_of_current_unit(match: re.Match[str], reading: Reading) -> Meaning | None:
    if reading.before(match.start(), _HABITUAL):
        return None
    return Meaning(cycles.share(UNITS[match[1]], THIRDS[match[2]], 3))


@GRAMMAR.rule("半", r"([上下])半([年月])")
def _half(match: re.Match[str], reading: Reading) -> Meaning:
    return Meaning(cycles.share(UNITS[match[2]], "上下".index(match[1]), 2))


@GRAMMAR.rule("季", r"第?(?<![上下这])([一二三四1-4])季度")
def _quarter(match: re.Match[str], reading: Reading) -> Meaning:
    return Meaning(cycles.months(3 * chinese_number(match[1]) - 2, 3), Unit.QUARTER)


@GRAMMAR.rule({word[0] for word in _SEASONS}, rf"(?:(?P<shift>[上这下])一?个)?({any_of(_SEASONS)})")
def _season(match: re.Match[str], reading: Reading) -> Meaning:
    cycle = cycles.months(_SEASONS[match[2]], 3)
    if match["shift"]:
        return Meaning(cycle.shifted(reading.today, _SHIFTS[match["shift"]], Tense.UNKNOWN))
    return Meaning(cycle, weak=True)


@GRAMMAR.rule({word[1] for word in _HOLIDAYS}, any_of(_HOLIDAYS))
def _holiday(match: re.Match[str], reading: Reading) -> Meaning:
    weak = not reading.after(match.end(), _ON_THE_DAY)
    return Meaning(cycles.holiday(_HOLIDAYS[match[0]]), Unit.DAY, weak)


def _amount(match: re.Match[str]) -> Count:
    extra = 0.5 if match["half"] or match["and_half"] else 0
    return Count(*(number + extra for number in chinese_count(match["count"])))
