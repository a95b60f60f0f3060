"""Who is said to have which value, by which memory and when. Words stand as hashes here."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import IntFlag
from typing import NamedTuple, TypeVar

import numpy as np

from rearview.v1.memory_pb2 import STATE_SUPERSEDED, Claim
from rearview_server.storage.entries import ASSERTION, NOT_SUPERSEDED, hash_of
from rearview_server.storage.records_pb2 import IndexEntry
from rearview_server.text.entities import entity_key
from rearview_server.text.statements.attributes import ALIAS, read_attribute, value_key

_ALIAS, _LIKES = hash_of(ALIAS), hash_of("likes")
_AVERSIONS, _FONDNESSES = set(map(hash_of, ("avoids", "allergy"))), {hash_of("habit")}
_BYTES_EACH = 1200
_Key = TypeVar("_Key")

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
        return bool(self.manner & manner.value)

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


class Assertions:
    """Those of a namespace's live memories, in any state. Not locked: its gate guards it."""

    def __init__(self) -> None:
        self._own: dict[int, list[Held]] = {}
        self._sources: dict[int, list[int]] = {}
        self._stances: defaultdict[Topic, Counter[tuple[int, bool]]] = defaultdict(Counter)
        self._disputed: set[Topic] = set()
        # Dictionaries as ordered sets.
        self._by_topic: defaultdict[Topic, dict[Held, None]] = defaultdict(dict)
        self._by_entity: defaultdict[int, dict[Held, None]] = defaultdict(dict)
        self._aliases: defaultdict[int, dict[Held, None]] = defaultdict(dict)
        self._by_source: defaultdict[int, dict[Held, None]] = defaultdict(dict)

    @property
    def has_disputes(self) -> bool:
        """If not, no memory can be outdated or have a rival, and a search need not look."""
        return bool(self._disputed)

    @property
    def nbytes(self) -> int:
        return _BYTES_EACH * len(self._own)

    def own(self, sequence: int) -> Collection[Held]:
        return self._own.get(sequence, ())

    def made_by(self, sequence: int) -> Collection[Held]:
        """Its own, and the claims that cite it as a source."""
        own, citing = self._own.get(sequence, ()), self._by_source.get(sequence)
        return [*own, *citing] if citing else own

    def may_be_disputed(self, sequence: int) -> bool:
        if sequence not in self._own and sequence not in self._by_source:
            return False
        return any(held.assertion.topic in self._disputed for held in self.made_by(sequence))

    def of_topic(self, topic: Topic) -> Collection[Held]:
        return self._by_topic.get(topic, ())

    def claims_on(self, entity: int) -> Collection[Held]:
        """Those that have it as their subject or their value."""
        return self._by_entity.get(entity, ())

    def aliases_of(self, entity: int) -> Collection[Held]:
        return self._aliases.get(entity, ())

    @property
    def has_aliases(self) -> bool:
        return bool(self._aliases)

    def claims(self) -> Iterable[Held]:
        everything = (held for each in self._own.values() for held in each)
        return (held for held in everything if held.assertion.has(Manner.IS_CLAIM))

    def add(self, sequence: int, entry: IndexEntry) -> None:
        if own := list(dict.fromkeys(held_in(sequence, entry))):
            self._own[sequence] = own
            self._sources[sequence] = list(entry.source_sequences)
            for held in own:
                self._file(held, is_added=True)

    def remove(self, sequences: Iterable[int]) -> None:
        for sequence in sequences:
            for held in self._own.pop(sequence, ()):
                self._file(held, is_added=False)
            self._sources.pop(sequence, None)

    def _file(self, held: Held, is_added: bool) -> None:
        assertion = held.assertion
        if not assertion.has(Manner.QUOTED):
            _mark(self._by_topic, assertion.topic, held, is_added)
            self._count_stance(assertion, 1 if is_added else -1)
        if assertion.has(Manner.IS_CLAIM):
            for entity in {assertion.subject, assertion.value_as_entity}:
                _mark(self._by_entity, entity, held, is_added)
                if assertion.is_alias:
                    _mark(self._aliases, entity, held, is_added)
            for source in set(self._sources[held.sequence]):
                _mark(self._by_source, source, held, is_added)

    def _count_stance(self, assertion: Assertion, step: int) -> None:
        topic, stances = assertion.topic, self._stances[assertion.topic]
        stances[assertion.stance] += step
        if not stances[assertion.stance]:
            del stances[assertion.stance]
        if len(stances) > 1:
            self._disputed.add(topic)
        else:
            self._disputed.discard(topic)
        if not stances:
            del self._stances[topic]


def _mark(table: defaultdict[_Key, dict[Held, None]], key: _Key, held: Held, is_in: bool) -> None:
    if is_in:
        table[key][held] = None
        return
    del table[key][held]
    if not table[key]:
        del table[key]
