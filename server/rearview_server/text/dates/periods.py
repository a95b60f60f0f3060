"""Calendar arithmetic. Anything outside years 1 to 9999 raises ValueError or OverflowError."""

from calendar import monthrange
from datetime import date, timedelta
from enum import StrEnum
from typing import NamedTuple


class Unit(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"


class Period(NamedTuple):
    """The days from `first` to `last` inclusive."""

    first: date
    last: date


class Count(NamedTuple):
    """How many: "three" is 3 to 3, and "a few" is 2 to 5."""

    least: float
    most: float


_MONTHS_IN = {Unit.MONTH: 1, Unit.QUARTER: 3, Unit.YEAR: 12}
_DAYS_IN = {Unit.DAY: 1, Unit.WEEK: 7, Unit.MONTH: 30}
_SATURDAY = 5
# Anything further off is history, not something that happened to the speaker.
_MAX_YEARS_AWAY = 150


def one_day(day: date) -> Period:
    return Period(day, day)


def calendar_period(unit: Unit, day: date, shift: int = 0) -> Period:
    """The day, week, month, quarter or year that is `shift` of them from the one holding `day`."""
    if unit is Unit.DAY:
        return one_day(day + timedelta(shift))
    if unit is Unit.WEEK:
        monday = day + timedelta(7 * shift - day.weekday())
        return Period(monday, monday + timedelta(6))
    size = _MONTHS_IN[unit]
    return months(day.year, ((day.month - 1) // size + shift) * size + 1, size)


def months(year: int, month: int, count: int = 1) -> Period:
    """Whole months. `month` may run over either end of the year."""
    first_year, first = divmod(year * 12 + month - 1, 12)
    last_year, last = divmod(year * 12 + month + count - 2, 12)
    last_day = monthrange(last_year, last + 1)[1]
    return Period(date(first_year, first + 1, 1), date(last_year, last + 1, last_day))


def year_ending_in(digits: int, today: date) -> Period:
    """The year written with two digits: at most ten years ahead, else in the past."""
    latest = today.year + 10
    return months(latest - (latest - digits) % 100, 1, 12)


def moved(day: date, unit: Unit, count: float) -> date:
    """The day that is `count` units later, or earlier if it is negative."""
    if unit is Unit.YEAR and abs(count) > _MAX_YEARS_AWAY:
        raise ValueError("too far away")
    if unit in _MONTHS_IN and (whole := count * _MONTHS_IN[unit]) == int(whole):
        last = months(day.year, day.month + int(whole)).last
        return last.replace(day=min(day.day, last.day))
    return day + timedelta(round(count * (_DAYS_IN.get(unit) or 30 * _MONTHS_IN[unit])))


def away(day: date, unit: Unit, count: Count, direction: int) -> Period:
    """The calendar periods that lie `count` units before (-1) or after (1) a day."""
    ends = sorted(moved(day, unit, direction * number) for number in count)
    # Half a year ago is a matter of months, and half a month ago of weeks.
    if count.least % 1:
        unit = {Unit.YEAR: Unit.MONTH, Unit.MONTH: Unit.WEEK}.get(unit, unit)
    return Period(calendar_period(unit, ends[0]).first, calendar_period(unit, ends[1]).last)


def stretch(day: date, unit: Unit, count: float) -> Period:
    """All the days from `day` to `count` units away from it."""
    return Period(*sorted((day, moved(day, unit, count))))


def adjoining(period: Period, unit: Unit, direction: int) -> Period:
    """The one unit's worth of days just before (-1) or after (1) a period."""
    edge = period.first if direction < 0 else period.last
    if unit is Unit.DAY or unit is Unit.WEEK:
        return Period(*sorted((edge + timedelta(direction), moved(edge, unit, direction))))
    return calendar_period(unit, edge, direction)


def adjoining_weekday(period: Period, weekday: int, direction: int) -> Period:
    week = adjoining(period, Unit.WEEK, direction)
    return nth_weekday(week, weekday, 1)


def adjoining_weekend(period: Period, direction: int) -> Period:
    if direction < 0:
        sunday = adjoining_weekday(period, _SATURDAY + 1, direction).first
        return Period(sunday - timedelta(1), sunday)
    return nth_weekend(adjoining(period, Unit.WEEK, direction), 1)


def share(period: Period, index: int, parts: int) -> Period:
    """One of the equal parts of a period, counted from 0. Long periods divide by months."""
    first, last = period
    days = (last - first).days + 1
    month_count = round(days / 30.4)
    if first.day == 1 and month_count >= parts and month_count % parts == 0:
        size = month_count // parts
        return months(first.year, first.month + index * size, size)
    size = 30 // parts if month_count == 1 else max(days // parts, 1)
    start = first + timedelta(index * size)
    return _inside(period, start, last if index == parts - 1 else start + timedelta(size - 1))


def nth(period: Period, unit: Unit, number: int, count: int = 1) -> Period:
    """`count` units from the start of a period, from the first on; -1 is the last of them."""
    if number < 0:
        return _inside(period, moved(period.last + timedelta(1), unit, -count), period.last)
    start = moved(period.first, unit, number - 1)
    return _inside(period, start, moved(start, unit, count) - timedelta(1))


def nth_weekday(period: Period, weekday: int, number: int) -> Period:
    if number < 0:
        day = period.last - timedelta((period.last.weekday() - weekday) % 7)
    else:
        day = period.first + timedelta((weekday - period.first.weekday()) % 7 + 7 * (number - 1))
    return _inside(period, day, day)


def nth_weekend(period: Period, number: int) -> Period:
    saturday = nth_weekday(period, _SATURDAY, number).first
    return Period(saturday, saturday + timedelta(1))


def days_of_month(month: Period, first: int, last: int) -> Period:
    return _inside(month, month.first.replace(day=first), month.first.replace(day=last))


def _inside(period: Period, first: date, last: date) -> Period:
    first, last = max(first, period.first), min(last, period.last)
    if first > last:
        raise ValueError("no such part of the period")
    return Period(first, last)
