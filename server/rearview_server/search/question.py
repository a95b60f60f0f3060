"""Reads a plain query: first by itself, then against the corpus that it is put to."""

from dataclasses import dataclass
from datetime import date, datetime, time

import numpy as np

from rearview_server.clock import MICROS_PER_SECOND, local_day
from rearview_server.index.arrays import Floats
from rearview_server.index.speakers import NO_SPEAKER
from rearview_server.search.corpus import Corpus, Part
from rearview_server.text.dates import find_dates
from rearview_server.text.entities import entity_candidates, entity_key
from rearview_server.text.entities.english import is_common
from rearview_server.text.folding import fold
from rearview_server.text.intent import intent_of
from rearview_server.text.terms import index_terms, query_terms
from rearview_server.text.words import STOP_WORDS
from rearview_server.text.zones import parse_time_zone

_MOST_DATES = 16
# The words of a date or of a speaker's name are served by signals of their own.
_ASIDE_WEIGHT = 0.1
# A speaker named after another is more often the object of the question than its subject.
_FIRST_NAMED, _NAMED_LATER, _NOT_NAMED = 0.0, -0.6, -1.0


class Question:
    """What can be known with no lock held."""

    def __init__(self, text: str, reference_micros: int, time_zone: str) -> None:
        self.text = text
        self.intent = intent_of(text)
        self.entity_keys = entity_candidates(text)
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
        self.terms = query_terms(text)
        if mentions:
            topical = query_terms(self.topic)
            self.terms = set_aside(self.terms, self.terms.keys() - topical.keys())


def set_aside(terms: dict[str, float], aside: set[str]) -> dict[str, float]:
    return {
        term: weight * (_ASIDE_WEIGHT if term in aside else 1) for term, weight in terms.items()
    }


@dataclass(frozen=True, slots=True)
class NamedSpeakers:
    aliases: list[str]
    fit: dict[Part, Floats]
    """For each part, by speaker's number: 0 for whom the query is about, down to -1."""

    @property
    def terms(self) -> set[str]:
        return {term for alias in self.aliases for term in index_terms(alias)}


def named_speakers(question: Question, corpus: Corpus) -> NamedSpeakers:
    # A name that is also a stop word, such as Will, is not among the entity candidates.
    capitalised = [
        entity_key(word.partition("'")[0])
        for word in question.topic.split()[1:64]
        if word.istitle()
    ]
    keys = dict.fromkeys([*question.entity_keys, *capitalised])
    called = [
        (alias, part, numbers)
        for part in corpus.parts
        for alias, numbers in part.index.speakers.called(keys)
        if _is_meant_as_a_name(alias, question.topic)
    ]
    if not called:
        return NamedSpeakers([], {})
    folded = fold(question.topic)
    # "Ann Lee" outranks the "Ann" that it starts with, who may be Ann Wu.
    called.sort(key=lambda it: (folded.find(fold(it[0])) % (len(folded) + 1), -len(it[0])))
    first = entity_key(called[0][0])
    fit = {part: np.full(len(part.index.speakers), _NOT_NAMED, np.float32) for part in corpus.parts}
    for alias, part, numbers in reversed(called):
        fit[part][numbers] = _FIRST_NAMED if entity_key(alias) == first else _NAMED_LATER
    for table in fit.values():
        table[NO_SPEAKER] = _FIRST_NAMED  # To have no speaker is no reason to lose.
    return NamedSpeakers([alias for alias, _, _ in called], fit)


def _is_meant_as_a_name(alias: str, query: str) -> bool:
    lower = alias.lower()
    is_ordinary_word = (
        lower.isascii() and lower.isalpha() and (lower in STOP_WORDS or is_common(lower))
    )
    return not is_ordinary_word or lower.title() in query
