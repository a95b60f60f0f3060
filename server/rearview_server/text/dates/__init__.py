"""Find the days that a text refers to, in English and Chinese.

Small rules find simple phrases ("May", "last year", "4th"); `assembly` joins them into longer ones.
"""

import re
from dataclasses import dataclass
from datetime import date

from rearview_server.text.dates import chinese, english, numeric
from rearview_server.text.dates.assembly import assemble, settle
from rearview_server.text.dates.questions import asks_when
from rearview_server.text.dates.reading import Reading
from rearview_server.text.finder import words_in

__all__ = ["DateMention", "asks_when", "find_dates"]

_TWO_DIGITS = re.compile("[0-9][0-9]")


@dataclass(frozen=True, slots=True)
class DateMention:
    """The days from `first` to `last` inclusive, named by the characters `text[start:end]`."""

    first: date
    last: date
    start: int
    end: int


def find_dates(text: str, today: date) -> list[DateMention]:
    """The dates in a text that was written on `today`, in order and not overlapping."""
    reading = Reading(text, today)
    simple = english.GRAMMAR.phrases(reading, words_in(reading.text))
    if _TWO_DIGITS.search(reading.text):
        simple += numeric.GRAMMAR.phrases(reading, reading.text)
    if not text.isascii():
        simple += chinese.GRAMMAR.phrases(reading, reading.text)
    if not simple:
        return []
    return [
        DateMention(period.first, period.last, phrase.start, phrase.end)
        for phrase in assemble(simple, reading)
        if not phrase.meaning.weak and (period := settle(phrase, reading))
    ]
