"""Conditions on an entity's claims: reading them from words, and testing them."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo

from rearview.v1.explore_pb2 import ClaimCondition
from rearview.v1.memory_pb2 import Memory
from rearview_server.clock import local_day, micros_of
from rearview_server.index.assertions import Assertion, Manner
from rearview_server.index.claims import evidence_of
from rearview_server.storage.entries import hash_of
from rearview_server.text.dates import find_dates
from rearview_server.text.rules import Rules
from rearview_server.text.scripts import HAN
from rearview_server.text.statements.attributes import (
    asking_terms,
    read_attribute,
    value_key,
)
from rearview_server.text.terms import index_terms, query_terms

_RULES = Rules("conditions")


def _either(section: str) -> re.Pattern[str]:
    english, chinese = _RULES.pattern(section), _RULES.pattern(f"{section}_zh")
    return re.compile(rf"(?<![\w']){english}(?![\w'])|{chinese}", re.IGNORECASE | re.ASCII)


_JOINER, _FRAME, _ABSENCE, _DISLIKE = map(_either, ("joiners", "frames", "absences", "dislikes"))
_HAN_PAIR = re.compile(f"[{HAN}]{{2}}")
_PIECE = re.compile(f"(?=([{HAN}]{{2}}|(?<![A-Za-z])[A-Za-z]+))")
_WEIGHT_OF_GRAMMAR = 0.1


def read_conditions(query: str, now_micros: int, zone: tzinfo) -> Iterator[ClaimCondition]:
    """One for each clause, such as "complained in the last month"."""
    today = local_day(now_micros, zone)
    for clause in _JOINER.split(query.replace("’", "'")):
        condition = ClaimCondition()
        if dates := find_dates(clause, today):
            last = max(it.last for it in dates)
            _set_day(condition, "start_time", min(it.first for it in dates), zone)
            if last < date.max:
                _set_day(condition, "end_time", last + timedelta(days=1), zone)
        for mention in reversed(dates):
            clause = f"{clause[: mention.start]} {clause[mention.end :]}"
        clause, dislikes = _DISLIKE.subn(" ", clause)
        condition.attribute = "dislikes" if dislikes else ""
        clause, denials = _ABSENCE.subn(" ", _FRAME.sub(" ", clause))
        condition.absent = bool(denials)
        condition.text = " ".join(re.sub(r"[?？。!！]", " ", clause).split())
        if condition.text or condition.attribute:
            yield condition


def _set_day(condition: ClaimCondition, name: str, day: date, zone: tzinfo) -> None:
    day = min(max(day, date.min + timedelta(days=1)), date.max - timedelta(days=1))
    getattr(condition, name).FromDatetime(datetime.combine(day, time(), zone))


class ClaimTest:
    """`may_pass` needs no record, and `passes` does the rest."""

    def __init__(self, condition: ClaimCondition) -> None:
        self.condition = condition
        self._attribute = read_attribute(condition.attribute) if condition.attribute else None
        self._start = micros_of(condition.start_time) if condition.HasField("start_time") else None
        self._end = micros_of(condition.end_time) if condition.HasField("end_time") else None
        self._value, self._text = _Words(condition.value), _Words(condition.text)
        self._denies = self._attribute is not None and self._attribute.denies

    def may_pass(self, assertion: Assertion) -> bool:
        if self._attribute is not None and assertion.attribute != hash_of(self._attribute.key):
            return False
        is_recent = self._start is None or assertion.last_micros >= self._start
        return is_recent and assertion.has(Manner.DENIES) == self._denies

    def passes(self, memory: Memory) -> bool:
        claim = memory.claim
        if not self._value.is_within(claim.value, claim.value):
            return False
        asked_by = " ".join(asking_terms(claim.attribute))
        said = f"{memory.text}\n{claim.attribute.replace('_', ' ')}\n{claim.value}\n{asked_by}"
        if not self._text.is_within(said, claim.value):
            return False
        times = (micros_of(each.event_time) for each in evidence_of(memory))
        return any(
            (self._start is None or time >= self._start) and (self._end is None or time < self._end)
            for time in times
        )


class _Words:
    def __init__(self, text: str) -> None:
        terms = query_terms(text) if text.strip() else {}
        # Chinese goes by characters, as half of its pairs straddle two words.
        units = {term: it for term, it in terms.items() if not _HAN_PAIR.fullmatch(term)}
        telling = {term for term, weight in units.items() if weight > _WEIGHT_OF_GRAMMAR}
        self._terms = telling or set(units)
        pieces = [text, *_PIECE.findall(text)]
        self._terms_by_value = {value_key(piece): set(index_terms(piece)) for piece in pieces[::-1]}

    def is_within(self, text: str, value: str) -> bool:
        """Whether the text has all of them, but for those that are another name of the value."""
        wanted = self._terms - self._terms_by_value.get(value_key(value), set())
        return not wanted or wanted <= {*index_terms(text), *text.split()}
