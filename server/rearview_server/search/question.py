"""Reads a plain query: first by itself, then against the corpus that it is put to."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time

import numpy as np

from rearview_server.clock import MICROS_PER_SECOND, local_day
from rearview_server.index.arrays import Floats
from rearview_server.index.speakers import NO_SPEAKER
from rearview_server.search.corpus import Corpus, Part
from rearview_server.text.dates import find_dates
from rearview_server.text.entities import entity_key, extract_entities
from rearview_server.text.entities.english import is_common
from rearview_server.text.folding import fold
from rearview_server.text.intent import LIGHT_TERMS, intent_of
from rearview_server.text.terms import index_terms, query_terms
from rearview_server.text.words import STOP_WORDS
from rearview_server.text.zones import parse_time_zone

_MOST_DATES = 16
_NUMERAL = re.compile(r"\d|[一二三四五六七八九十]号")
# The words of a date or of a speaker's name are served by signals of their own. Words such as
# "mention" frame a question, and are no part of its answer.
_ASIDE_WEIGHT = 0.1
# A speaker named after another is more often the object of the question than its subject.
_FIRST_NAMED, _NAMED_LATER, _NOT_NAMED = 0.0, -0.6, -1.0


class Question:
    """What can be known with no lock held."""

    def __init__(self, text: str, reference_micros: int, time_zone: str) -> None:
        self.text = text
        self.intent = intent_of(text)
        # Words tell names apart, but not "room 12, floor 21" from "room 21, floor 12".
        names = extract_entities(text) if _NUMERAL.search(text) else []
        self.entity_keys = list(map(entity_key, names))
        zone = parse_time_zone(time_zone)
        mentions = find_dates(text, local_day(reference_micros, zone))[:_MOST_DATES]
        self.dates: list[tuple[date, date]] = [(it.first, it.last) for it in mentions]

        self.utc_offset_micros: int | None = None
        """With none, each memory's day is the one that it had for its writer."""
        if time_zone and mentions:
            offset = zone.utcoffset(datetime.combine(mentions[0].first, time(12)))
            self.utc_offset_micros = (
                int(offset.total_seconds() * MICROS_PER_SECOND) if offset else 0
            )

        self.topic = text
        """The text less its dates, lest "last week" match whoever once said those words."""
        for mention in reversed(mentions):
            self.topic = f"{self.topic[: mention.start]} {self.topic[mention.end :]}"
        self.folded_topic = fold(self.topic)
        terms = query_terms(text)
        of_dates = terms.keys() - query_terms(self.topic).keys() if mentions else set()
        self.terms = set_aside(terms, of_dates | (terms.keys() & LIGHT_TERMS))


def set_aside(terms: dict[str, float], aside: set[str]) -> dict[str, float]:
    return {
        term: weight * (_ASIDE_WEIGHT if term in aside else 1) for term, weight in terms.items()
    }


@dataclass(frozen=True, slots=True)
class NamedSpeakers:
    terms: set[str]
    fit: dict[Part, Floats]
    """For each part, by speaker: 0 for whom the query is about, down to -1. Empty if none is."""


def named_speakers(question: Question, corpus: Corpus) -> NamedSpeakers:
    calls = [
        (call, part)
        for part in corpus.parts
        for call in part.index.speakers.called(question.folded_topic)
        if _is_meant_as_a_name(call.alias, question.topic)
    ]
    if not calls:
        return NamedSpeakers(set(), {})
    # "Ann Lee" outranks the "Ann" that it starts with, who may be Ann Wu.
    calls.sort(key=lambda it: (it[0].place, -len(it[0].alias)))
    fit = {part: np.full(len(part.index.speakers), _NOT_NAMED, np.float32) for part in corpus.parts}
    for call, part in reversed(calls):
        fit[part][call.speakers] = _FIRST_NAMED if call.alias == calls[0][0].alias else _NAMED_LATER
    for table in fit.values():
        table[NO_SPEAKER] = _FIRST_NAMED  # To have no speaker is no reason to lose.
    aliases = {call.alias for call, _ in calls}
    return NamedSpeakers({term for alias in aliases for term in index_terms(alias)}, fit)


def _is_meant_as_a_name(alias: str, query: str) -> bool:
    """A name that is also an ordinary word, such as Will, needs its capital."""
    is_ordinary = alias.isascii() and alias.isalpha() and (alias in STOP_WORDS or is_common(alias))
    # At the very start, "Will" has its capital anyway.
    return not is_ordinary or alias.title() in (query[1:] if alias in STOP_WORDS else query)
