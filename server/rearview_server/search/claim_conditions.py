"""Conditions on an entity's claims: reading them from words, and testing them."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo

from rearview.v1.explore_pb2 import ClaimCondition
from rearview.v1.memory_pb2 import Memory
from rearview_server.clock import local_day, micros_of
from rearview_server.index.assertions import Assertion, Manner
from rearview_server.storage.entries import hash_of
from rearview_server.text.dates import find_dates
from rearview_server.text.rules import Rules
from rearview_server.text.statements.attributes import (
    asking_terms,
    read_attribute,
    value_key,
)
from rearview_server.text.terms import index_terms, query_terms
from rearview_server.write.evidence import evidence_of

_RULES = Rules("conditions")


def _either(section: str) -> re.Pattern[str]:
    english, chinese = _RULES.pattern(section), _RULES.pattern(f"{section}_zh")
    return re.compile(rf"(?<![\w']){english}(?![\w'])|{chinese}", re.IGNORECASE | re.ASCII)


_JOINER, _FRAME, _ABSENCE, _DISLIKE = map(_either, ("joiners", "frames", "absences", "dislikes"))
_LEAST_TELLING_WEIGHT = 0.5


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
        self._value_terms, self._text_terms = _telling(condition.value), _telling(condition.text)
        self._denies = self._attribute is not None and self._attribute.denies

    def may_pass(self, assertion: Assertion) -> bool:
        if self._attribute is not None and assertion.attribute != hash_of(self._attribute.key):
            return False
        is_recent = self._start is None or assertion.last_micros >= self._start
        return is_recent and assertion.has(Manner.DENIES) == self._denies

    def passes(self, memory: Memory) -> bool:
        claim, value = memory.claim, self.condition.value
        is_equal = not value or value_key(value) == value_key(claim.value)
        if not (is_equal or self._value_terms <= set(index_terms(claim.value))):
            return False
        if self._text_terms:
            words = f"{memory.text}\n{claim.attribute.replace('_', ' ')}\n{claim.value}"
            if not self._text_terms <= {*index_terms(words), *asking_terms(claim.attribute)}:
                return False
        times = (micros_of(each.event_time) for each in evidence_of(memory))
        return any(
            (self._start is None or time >= self._start) and (self._end is None or time < self._end)
            for time in times
        )


def _telling(text: str) -> set[str]:
    terms = query_terms(text) if text else {}
    return {term for term, weight in terms.items() if weight > _LEAST_TELLING_WEIGHT} or set(terms)
