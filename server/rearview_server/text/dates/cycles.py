"""Dates that come round again, such as "May 4" and "Friday", and which occurrence is meant."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from enum import Enum, auto
from typing import NamedTuple

from rearview_server.text.dates import periods
from rearview_server.text.dates.periods import Period, Unit

# With no cue either way, a day ahead counts as this many days behind.
_PAST_PREFERENCE = 10
# Leap days can be eight years apart.
_WIDEST_SEARCH = 8


class Tense(Enum):
    PAST = auto()
    UNKNOWN = auto()
    FUTURE = auto()


class Cycle(NamedTuple):
    """A part of every week, month or year. `select` raises ValueError where there is none."""

    unit: Unit
    select: Callable[[Period], Period]
    # Whether, with no cue, it is in the current unit, as "the end of the month" is.
    current: bool = False

    def nearest(self, day: date, tense: Tense) -> Period:
        """The occurrence that a speaker on `day` most likely means."""
        if tense is Tense.PAST:
            return self._first(day, -1, lambda period: period.first <= day)
        if tense is Tense.FUTURE:
            return self._first(day, 1, lambda period: period.last >= day)
        if self.current:
            return self.select(periods.calendar_period(self.unit, day))
        past = self.nearest(day, Tense.PAST)
        with suppress(ValueError):
            future = self.nearest(day, Tense.FUTURE)
            if (future.first - day).days * _PAST_PREFERENCE < (day - past.last).days:
                return future
        return past

    def shifted(self, day: date, shift: int, tense: Tense) -> Period:
        """The last (-1), this (0) or the next (1) occurrence."""
        if shift < 0:
            return self._first(day, -1, lambda period: period.last < day)
        if shift > 0:
            return self._first(day, 1, lambda period: period.first > day)
        latest = self.nearest(day, Tense.PAST)
        if tense is Tense.PAST or latest.last >= day:
            return latest
        if tense is Tense.FUTURE:
            return self.nearest(day, tense)
        return self.select(periods.calendar_period(self.unit, day))

    def _first(self, day: date, direction: int, fits: Callable[[Period], bool]) -> Period:
        # The search starts one step back, since a winter runs over the end of its year.
        for step in range(-1 if direction > 0 else 0, _WIDEST_SEARCH + 1):
            try:
                period = self.select(periods.calendar_period(self.unit, day, step * direction))
            except (ValueError, OverflowError):
                continue
            if fits(period):
                return period
        raise ValueError("the date never occurs")


def months(first: int, count: int = 1) -> Cycle:
    return Cycle(Unit.YEAR, lambda year: periods.months(year.first.year, first, count))


def days_of_year(month: int, first: int, last: int) -> Cycle:
    whole = months(month)
    return Cycle(Unit.YEAR, lambda year: periods.days_of_month(whole.select(year), first, last))


def holiday(month_and_day: str) -> Cycle:
    month, day = map(int, month_and_day.split("-"))
    return days_of_year(month, day, day)


def day_of_month(day: int) -> Cycle:
    return Cycle(Unit.MONTH, lambda month: periods.days_of_month(month, day, day))


def weekday(number: int) -> Cycle:
    return Cycle(Unit.WEEK, lambda week: periods.nth_weekday(week, number, 1))


def share(unit: Unit, index: int, parts: int) -> Cycle:
    return Cycle(unit, lambda period: periods.share(period, index, parts), current=True)


WEEKEND = Cycle(Unit.WEEK, lambda week: periods.nth_weekend(week, 1))
