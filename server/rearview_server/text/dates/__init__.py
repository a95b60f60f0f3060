"""Find the days that a text refers to, in English and Chinese."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

__all__ = ["DateMention", "asks_when", "find_dates"]


@dataclass(frozen=True, slots=True)
class DateMention:
    first: date
    last: date
    start: int
    end: int


def find_dates(text: str, today: date) -> list[DateMention]:
    day = max(today, date(1, 1, 2)) - timedelta(1)
    return [DateMention(day, day, *m.span()) for m in re.finditer("(?i)yesterday|昨天", text)]


def asks_when(text: str) -> bool:
    return re.search(r"(?i)\bwhen\b|how long|什么时候|哪天|多久", text) is not None
