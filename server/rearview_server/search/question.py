"""Reads a plain query: first by itself, then against the corpus that it is put to."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rearview_server.clock import local_day
from rearview_server.index.arrays import Floats, Mask, join
from rearview_server.index.speakers import NO_SPEAKER
from rearview_server.search.corpus import Corpus, Part
from rearview_server.search.query_dates import QueryDates
from rearview_server.text.entities import entity_candidates
from rearview_server.text.entities.english import is_common
from rearview_server.text.folding import fold
from rearview_server.text.intent import LIGHT_TERMS, intent_of
from rearview_server.text.terms import index_terms, query_terms
from rearview_server.text.words import STOP_WORDS
from rearview_server.text.zones import parse_time_zone

_LABELLED = re.compile(r"\d|[一二三四五六七八九十]号|(?<=\s)[A-HJ-Z]\b|[A-Z][区栋座馆]")
# The words of a date or of a speaker's name are served by signals of their own. Words such as
# "mention" frame a question, and are no part of its answer.
_ASIDE_WEIGHT = 0.1
_RECURRING_DATE_WEIGHT = 0.6
# A speaker named after another is more often the object of the question than its subject.
_FIRST_NAMED, _NAMED_LATER, _NOT_NAMED = 0.0, -0.6, -1.0
_FIRST_LOOK_ROWS, _FEW_SPEAKERS = 4096, 16


class Question:
    """What can be known with no lock held."""

    def __init__(self, text: str, reference_micros: int, time_zone: str) -> None:
        self.text = text
        self.intent = intent_of(text)
        self.dates = dates = QueryDates(text, reference_micros, time_zone)
        today = local_day(reference_micros, parse_time_zone(time_zone))
        self.is_of_the_past = bool(dates.ranges) and all(last < today for _, last in dates.ranges)
        undated_text = dates.without_dates
        # Words tell names apart, but not "room 12, floor 21" from "room 21, floor 12".
        self.entity_keys = entity_candidates(undated_text) if _LABELLED.search(undated_text) else []

        terms = query_terms(text)
        if dates.ranges:
            kept, undated = query_terms(dates.topic), query_terms(undated_text)
            terms = set_aside(terms, terms.keys() - kept.keys())
            terms = set_aside(terms, kept.keys() - undated.keys(), _RECURRING_DATE_WEIGHT)
        self.terms = set_aside(terms, terms.keys() & LIGHT_TERMS)


def set_aside(
    terms: dict[str, float], aside: set[str], factor: float = _ASIDE_WEIGHT
) -> dict[str, float]:
    return {term: weight * factor if term in aside else weight for term, weight in terms.items()}


@dataclass(frozen=True, slots=True)
class NamedSpeakers:
    terms: set[str]
    fit: dict[Part, Floats]
    """For each part, by speaker: 0 for whom the query is about, down to -1. Empty if none is."""

    def rows(self) -> Mask:
        """Those of the corpus that a named speaker said."""
        pieces = []
        for part, table in self.fit.items():
            named = [it for it in (table > _NOT_NAMED).nonzero()[0].tolist() if it != NO_SPEAKER]
            pieces.append(by_any_of(part.index.speaker.values, named))
        return join(pieces)


def named_speakers(question: Question, corpus: Corpus) -> NamedSpeakers:
    text = question.dates.without_dates
    folded = fold(text)
    calls = [
        (call, part)
        for part in corpus.parts
        for call in part.index.speakers.called(folded)
        if _is_meant_as_a_name(call.alias, text) and _has_spoken(part, call.speakers)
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


def _has_spoken(part: Part, speakers: list[int]) -> bool:
    """The index still knows the names of speakers whose memories are gone or filtered out."""
    spoken_by, end, reach = part.index.speaker.values, len(part.index), _FIRST_LOOK_ROWS
    while end > 0:
        rows = slice(max(end - reach, 0), end)
        if np.count_nonzero(by_any_of(spoken_by[rows], speakers) & part.allowed[rows]):
            return True
        end, reach = rows.start, 8 * reach
    return False


def by_any_of(spoken_by: NDArray[np.int32], speakers: list[int]) -> Mask:
    if len(speakers) > _FEW_SPEAKERS:
        return np.isin(spoken_by, speakers, kind="table")
    rows = np.zeros(len(spoken_by), np.bool_)
    for speaker in speakers:
        rows |= spoken_by == speaker
    return rows


def _is_meant_as_a_name(alias: str, query: str) -> bool:
    """A name that is also an ordinary word, such as Will, needs its capital."""
    is_ordinary = alias.isascii() and alias.isalpha() and (alias in STOP_WORDS or is_common(alias))
    # At the very start, "Will" has its capital anyway.
    return not is_ordinary or alias.title() in (query[1:] if alias in STOP_WORDS else query)
