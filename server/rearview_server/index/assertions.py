"""Who is said to have which value, by which memory and when. Words stand as hashes here."""

from collections.abc import Sequence
from enum import IntFlag
from typing import NamedTuple

import numpy as np

from rearview.v1.memory_pb2 import STATE_SUPERSEDED, Claim
from rearview_server.storage.entries import ASSERTION, NOT_SUPERSEDED, hash_of
from rearview_server.storage.records_pb2 import IndexEntry
from rearview_server.text.entities import entity_key
from rearview_server.text.statements.attributes import ALIAS, read_attribute, value_key

_ALIAS, _LIKES = hash_of(ALIAS), hash_of("likes")
_AVERSIONS, _FONDNESSES = set(map(hash_of, ("avoids", "allergy"))), {hash_of("habit")}

Topic = tuple[int, int, int]
"""Assertions of one topic may repeat, replace or rival one another."""
Moment = tuple[int, int]
"""An event time, and a sequence to order the events of one instant."""


class Manner(IntFlag):
    DENIES = 1
    ADDITIVE = 2
    MANY_VALUED = 4
    """Its attribute is, by nature."""
    PREFERS = 8
    IS_CLAIM = 16
    """The memory's own claim, and not what the rules read in its text."""
    QUOTED = 32
    """A summary repeats it, which is no fresh evidence."""


class Assertion(NamedTuple):
    subject: int
    attribute: int
    value: int
    value_as_entity: int
    manner: int
    last_micros: int

    def has(self, manner: Manner) -> bool:
        return bool(self.manner & manner._value_)  # `value` is several times slower.

    @property
    def topic(self) -> Topic:
        return self.subject, self.attribute, self.value if self.has(Manner.MANY_VALUED) else 0

    @property
    def stance(self) -> tuple[int, bool]:
        return self.value, self.has(Manner.DENIES)

    @property
    def excludes_others(self) -> bool:
        return not (self.has(Manner.ADDITIVE) or self.has(Manner.DENIES))

    @property
    def is_alias(self) -> bool:
        return self.attribute == _ALIAS and not self.has(Manner.DENIES)

    def contradicts(self, earlier: "Assertion") -> bool:
        """For two of one topic."""
        if self.value == earlier.value:
            return self.stance != earlier.stance
        return self.excludes_others and not earlier.has(Manner.DENIES)


def is_whole(claim: Claim) -> bool:
    return bool(claim.subject.strip() and claim.attribute.strip() and claim.value.strip())


def assertion_of(claim: Claim, manner: Manner, last_micros: int) -> Assertion:
    attribute = read_attribute(claim.attribute)
    if attribute.denies:
        manner |= Manner.DENIES
    if attribute.is_additive:
        manner |= Manner.MANY_VALUED
    if attribute.is_additive or claim.additive:
        manner |= Manner.ADDITIVE
    words = entity_key(claim.subject), attribute.key, value_key(claim.value)
    subject, name, value = map(hash_of, words)
    return Assertion(subject, name, value, hash_of(entity_key(claim.value)), manner, last_micros)


def pack_assertions(assertions: Sequence[Assertion]) -> bytes:
    tastes = filter(None, map(_taste_implied_by, assertions))
    return np.array([*assertions, *tastes], ASSERTION).tobytes() if assertions else b""


def _taste_implied_by(assertion: Assertion) -> Assertion | None:
    """So that "I don't drink tea" is a rival of "I like tea", and of a habit of tea."""
    if assertion.has(Manner.DENIES) or assertion.attribute not in _AVERSIONS | _FONDNESSES:
        return None
    manner = (
        Manner.PREFERS | Manner.MANY_VALUED | Manner.ADDITIVE | (assertion.manner & Manner.QUOTED)
    )
    if assertion.attribute in _AVERSIONS:
        manner |= Manner.DENIES
    return assertion._replace(attribute=_LIKES, manner=manner)


class Held(NamedTuple):
    """An assertion in its memory."""

    sequence: int
    assertion: Assertion
    kind: int
    first: Moment
    last: Moment
    succession: tuple[int, int] | None
    """When it was superseded, and by which sequence or 0. None if its caller superseded it."""


def held_in(sequence: int, entry: IndexEntry) -> list[Held]:
    if not entry.assertions:
        return []
    first, last_source = (
        (entry.event_micros, entry.first_source or sequence),
        entry.last_source or sequence,
    )
    is_set_aside = entry.state == STATE_SUPERSEDED and entry.supersede_micros == NOT_SUPERSEDED
    succession = None if is_set_aside else (entry.supersede_micros, entry.successor)
    return [
        Held(sequence, it, entry.kind, first, (it.last_micros, last_source), succession)
        for it in map(Assertion._make, np.frombuffer(entry.assertions, ASSERTION).tolist())
    ]
