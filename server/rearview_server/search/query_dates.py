"""The days that a plain query asks about, and how near each memory is to them."""

import re
from datetime import date, datetime, time
from typing import NamedTuple

import numpy as np

from rearview_server.clock import MICROS_PER_DAY, MICROS_PER_SECOND, local_day
from rearview_server.index.arrays import NO_ROW, Floats, Ints, Mask, join
from rearview_server.search import signals
from rearview_server.search.corpus import Corpus
from rearview_server.text.dates import find_dates
from rearview_server.text.intent import counts_from_now, seeks_advice
from rearview_server.text.zones import parse_time_zone

_MOST_DATES = 16
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_YEAR = re.compile(r"[\d〇零一二三四五六七八九]{4}")


class DateFit(NamedTuple):
    nearness: Floats
    mentioned: Floats
    remoteness: Floats


class QueryDates:
    def __init__(self, text: str, reference_micros: int, time_zone: str) -> None:
        zone = parse_time_zone(time_zone)
        today = local_day(reference_micros, zone)
        mentions = find_dates(text, today)[:_MOST_DATES]
        self.ranges = [(it.first, it.last) for it in mentions]

        self.topic = self.without_dates = text
        """`topic` keeps a "Friday" or "4 May", which may be a habit or a birthday. It drops a
        "last week", which meant other days to whoever once said those words."""
        self._counts_from_now = False
        self._mentions: tuple[Corpus, Mask] | None = None
        for mention in reversed(mentions):
            start, end = mention.start, mention.end
            self.without_dates = f"{self.without_dates[:start]} {self.without_dates[end:]}"
            has_year = _YEAR.search(text, start, end) is not None
            if has_year or counts_from_now(text[start:end]):
                self.topic = f"{self.topic[:start]} {self.topic[end:]}"
                self._counts_from_now |= not has_year

        self._days = [(first.toordinal(), last.toordinal()) for first, last in self.ranges]
        # What is written today is not about tomorrow, nor an answer to "what should I cook today?".
        last_past_day = today.toordinal() - (bool(mentions) and seeks_advice(text))
        self._past_days = [days for days in self._days if days[0] <= last_past_day]
        # With no zone, each memory's day is the one that it had for its writer.
        self._utc_offset_micros: int | None = None
        if time_zone and mentions:
            offset = zone.utcoffset(datetime.combine(mentions[0].first, time(12)))
            self._utc_offset_micros = (
                int(offset.total_seconds() * MICROS_PER_SECOND) if offset else 0
            )

    def fit(self, corpus: Corpus, rows: Ints) -> DateFit | None:
        if not self.ranges:
            return None
        if self._utc_offset_micros is None:
            days = corpus.values(lambda index: index.event_day, rows)
        else:
            micros = corpus.values(lambda index: index.event_micros, rows)
            days = (micros + self._utc_offset_micros) // MICROS_PER_DAY + _EPOCH_DAY
        mentioned = self._mentioned(corpus).take(rows).astype(np.float32)
        away = signals.distance_in_time(days, self._past_days) * (1 - mentioned)
        # Whoever asks about "yesterday" is sure of the day. "In May" is often a guess.
        is_sure = self._counts_from_now and bool(self._past_days)
        remoteness = signals.remoteness(away) if is_sure else np.zeros_like(away)
        return DateFit(np.exp(-away), mentioned, remoteness)

    def within(self, corpus: Corpus, distance: float) -> Mask:
        """The rows that mention the days, or are this near them in the sense of `fit`."""
        rows = self._mentioned(corpus).copy()
        offset = self._utc_offset_micros
        times = join(
            [
                (part.index.event_day if offset is None else part.index.event_micros).values
                for part in corpus.parts
            ]
        )
        for first, last in signals.widened(self._past_days, distance):
            start, end = first, last + 1
            if offset is not None:
                start, end = ((day - _EPOCH_DAY) * MICROS_PER_DAY - offset for day in (start, end))
            rows |= (times >= start) & (times < end)
        return rows

    def _mentioned(self, corpus: Corpus) -> Mask:
        if self._mentions is not None and self._mentions[0] is corpus:
            return self._mentions[1]
        mentioned = np.zeros(corpus.size, np.bool_)
        for part in corpus.parts:
            dates = part.index.dates.values
            passages = dates["passage"][signals.overlaps(dates["first"], dates["last"], self._days)]
            owners = part.index.row_of_passage.values[passages]
            mentioned[owners[owners != NO_ROW] + part.start] = True
        self._mentions = corpus, mentioned
        return mentioned
