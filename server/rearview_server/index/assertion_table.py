"""A namespace's assertions, in arrays. An object is made only for one that is asked for."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rearview_server.index.arrays import Arrays, Column, Ints, hashes, locate, runs, under, within
from rearview_server.index.assertions import Assertion, Held, Manner, Topic, held_in
from rearview_server.index.postings import Postings
from rearview_server.index.segments import Segment
from rearview_server.storage.entries import ASSERTION, NEVER_EXPIRES, NOT_SUPERSEDED
from rearview_server.storage.records_pb2 import IndexEntry

_MOMENTS = ("first_micros", "first_source", "last_source", "supersede_micros", "successor")
_HELD = np.dtype(
    [
        *ASSERTION.descr,
        *(("sequence", "<i8"), ("kind", "u1"), ("is_set_aside", "?")),
        *((name, "<i8") for name in _MOMENTS),
    ]
)
_DISPUTED = 0
_BYTES_PER_TOPIC, _BYTES_PER_VERDICT = 130, 1500
# Of a topic's statements, a search weighs the latest few of those that were written last.
_LAST_WRITTEN, _LATEST = 1024, 16

# One table of postings serves every way of looking an assertion up.
_BY_TOPIC, _BY_CLAIMED_TOPIC, _BY_ENTITY, _BY_ALIAS, _BY_SOURCE = range(5)


def _key(way: int, *words: int) -> int:
    for word in words:
        way = ((way * 0x9E3779B97F4A7C15 + 1) ^ word) % 2**64
    return way


class NewAssertions(NamedTuple):
    """Those of a batch of entries."""

    counts: list[int]
    """For each entry."""
    records: NDArray[Any]
    sources: list[int]
    source_counts: list[int]
    segments: list[Segment]
    stances: list[tuple[int, int, int]]
    """An assertion's number, and the keys of its topic and its stance."""
    has_aliases: bool


class Assertions:
    """Those of a namespace's live memories, in any state. Not locked: its gate guards it."""

    def __init__(self, sequences: Column) -> None:
        self._sequences = sequences
        self._first, self._count = Column(np.int32), Column(np.int32)
        self.may_be_disputed = Column(np.bool_)
        """By row: memories have differed on what it says, or what a claim that cites it says."""
        self._records, self._is_live = Column(_HELD), Column(np.bool_)
        self._sources, self._source_ends = Column(np.int64), Column(np.int32)
        self.postings = Postings()
        self._stance_of_topic: dict[int, int] = {}
        self.has_disputes = False
        """If not, no memory can be outdated or have a rival, and a search need not look."""
        self.has_aliases = False
        self.verdicts: dict[int, list[tuple[Held, list[Held]]]] = {}
        """By row, what searches have found to be outdated. A change to any assertion drops it."""

    @property
    def nbytes(self) -> int:
        columns = sum(column.nbytes for column in self._columns().values())
        topics = _BYTES_PER_TOPIC * len(self._stance_of_topic)
        return columns + self.postings.nbytes + topics + self.cached_bytes

    @property
    def cached_bytes(self) -> int:
        return _BYTES_PER_VERDICT * len(self.verdicts)

    def own(self, row: int) -> list[Held]:
        first = self._first.values.item(row)
        return _held(self._records.values[first : first + self._count.values.item(row)])

    def made_by(self, row: int) -> list[Held]:
        """Its own, and the claims that cite it as a source."""
        return self.own(row) + self._under(_key(_BY_SOURCE, self._sequences.values.item(row)))

    def of_topic(self, topic: Topic) -> list[Held]:
        return self._under(_key(_BY_TOPIC, *topic))

    def claims_of_topic(self, topic: Topic, since_micros: int) -> list[Held]:
        """Less those that were superseded before that time."""
        numbers = self._numbers(_key(_BY_CLAIMED_TOPIC, *topic))
        ended = self._records.values["supersede_micros"][numbers]
        kept = numbers[(ended == NOT_SUPERSEDED) | (ended >= since_micros)]
        return _held(self._records.values.take(kept))

    def latest_of_topic(self, topic: Topic, until_micros: int) -> tuple[list[Held], bool]:
        """And whether they are all. Of many, it keeps the latest claims, statements and stances."""
        numbers = self._numbers(_key(_BY_TOPIC, *topic))
        if len(numbers) <= 3 * _LATEST:
            return _held(self._records.values.take(numbers)), True
        if until_micros < NEVER_EXPIRES:
            numbers = numbers[self._records.values["first_micros"][numbers] <= until_micros]
        records = self._records.values.take(numbers[-_LAST_WRITTEN:])
        lasts = records["last_micros"]
        order = np.where(lasts <= until_micros, lasts, records["first_micros"]).argsort(
            kind="stable"
        )
        order = order[::-1]
        manners = records["manner"][order]
        stances = records["value"][order] ^ (manners & Manner.DENIES.value)
        of_claims = (manners & Manner.IS_CLAIM.value).nonzero()[0]
        of_stances = np.sort(np.unique(stances, return_index=True)[1])
        kept = [places[:_LATEST] for places in (np.arange(len(order)), of_claims, of_stances)]
        return _held(records[order[np.unique(np.concatenate(kept))]]), False

    def claims_on(self, entity: int) -> list[Held]:
        """Those that have it as their subject or their value."""
        return self._under(_key(_BY_ENTITY, entity))

    def aliases_of(self, entity: int) -> list[Held]:
        return self._under(_key(_BY_ALIAS, entity)) if self.has_aliases else []

    def claims(self) -> list[Held]:
        records = self._records.values
        is_claim = (records["manner"] & Manner.IS_CLAIM.value) > 0
        return _held(records[is_claim & self._is_live.values])

    def prepare(self, batch: Sequence[tuple[int, IndexEntry]]) -> NewAssertions:
        counts, rows, source_counts, stances = [], [], [], []
        sources: list[int] = []
        postings: list[tuple[int, int]] = []
        has_aliases, number = False, len(self._records)
        for sequence, entry in batch:
            own = dict.fromkeys(held_in(sequence, entry))
            counts.append(len(own))
            for held in own:
                assertion = held.assertion
                is_claim = assertion.has(Manner.IS_CLAIM)
                cited = set(entry.source_sequences) if is_claim else set()
                sources += cited
                source_counts.append(len(cited))
                rows.append(_record(held))
                postings += ((key, number) for key in _keys_of(assertion, cited))
                if not assertion.has(Manner.QUOTED):
                    stance = _key(1, *assertion.stance) or 1
                    stances.append((number, _key(_BY_TOPIC, *assertion.topic), stance))
                has_aliases |= is_claim and assertion.is_alias
                number += 1
        keys, numbers = np.array(postings, np.uint64).reshape(-1, 2).T
        segments = self.postings.plus(keys, numbers)
        records = np.array(rows, _HELD)
        return NewAssertions(
            counts, records, sources, source_counts, segments, stances, has_aliases
        )

    def grow(self, row_count: int) -> None:
        for column in (self._first, self._count, self.may_be_disputed):
            column.pad(row_count, 0)

    def add(self, rows: Ints, new: NewAssertions) -> None:
        if not len(new.records):
            return
        self.verdicts = {}
        counts = np.array(new.counts)
        self._first.values[rows] = len(self._records) + counts.cumsum() - counts
        self._count.values[rows] = counts
        self._records.extend(new.records)
        self._is_live.pad(len(new.records), True)
        self._source_ends.extend(len(self._sources) + np.cumsum(new.source_counts))
        self._sources.extend(new.sources)
        self.postings.segments = new.segments
        self.has_aliases |= new.has_aliases

        # What a summary quotes is filed under no topic, so nothing would tell it of a dispute.
        quotes = (new.records["manner"] & Manner.QUOTED.value) > 0
        self.may_be_disputed.values[rows.repeat(counts)[quotes]] = True
        disputed, newly_disputed = [], []
        for number, topic, stance in new.stances:
            if (known := self._stance_of_topic.setdefault(topic, stance)) == _DISPUTED:
                disputed.append(number)
            elif known != stance:
                self._stance_of_topic[topic] = _DISPUTED
                newly_disputed.append(topic)
        if disputed or newly_disputed:
            earlier = self.postings.find(hashes(newly_disputed)).documents
            self._mark_disputed(np.concatenate((np.array(disputed, np.int32), earlier)))

    def remove(self, rows: Ints) -> None:
        if np.count_nonzero(self._count.values[rows]):
            self.verdicts = {}
        self._is_live.values[runs(self._first.values[rows], self._count.values[rows])] = False
        self._count.values[rows] = 0

    def saved(self) -> Arrays:
        known = self._stance_of_topic
        return {
            **{name: column.values.copy() for name, column in self._columns().items()},
            **under("postings", self.postings.saved()),
            "topics": hashes(known),
            "stances": hashes(known.values()),
            "flags": np.array([self.has_disputes, self.has_aliases]),
        }

    def restore(self, arrays: Arrays) -> None:
        for name, column in self._columns().items():
            column.adopt(arrays[name])
        self.postings.restore(within("postings", arrays))
        topics, stances = arrays["topics"].tolist(), arrays["stances"].tolist()
        self._stance_of_topic = dict(zip(topics, stances, strict=True))
        self.has_disputes, self.has_aliases = arrays["flags"].tolist()

    def _columns(self) -> dict[str, Column]:
        columns = ((name, it) for name, it in vars(self).items() if isinstance(it, Column))
        return {name: it for name, it in columns if it is not self._sequences}

    def _mark_disputed(self, numbers: NDArray[np.int32]) -> None:
        ends = self._source_ends.values
        starts = np.where(numbers > 0, ends[numbers - 1], 0)
        cited = self._sources.values[runs(starts, ends[numbers] - starts)]
        sequences = np.concatenate((self._records.values["sequence"][numbers], cited))
        rows, is_there = locate(self._sequences.values, sequences)
        self.may_be_disputed.values[rows[is_there]] = True
        self.has_disputes = True

    def _numbers(self, key: int) -> NDArray[np.int32]:
        """Of the live assertions under a key, in the order of writing."""
        numbers = self.postings.find(hashes([key])).documents
        live: NDArray[np.int32] = numbers[self._is_live.values.take(numbers)]
        return live

    def _under(self, key: int) -> list[Held]:
        return _held(self._records.values.take(self._numbers(key)))


def _keys_of(assertion: Assertion, sources: Iterable[int]) -> Iterable[int]:
    is_claim = assertion.has(Manner.IS_CLAIM)
    if not assertion.has(Manner.QUOTED):
        yield _key(_BY_TOPIC, *assertion.topic)
        if is_claim:
            yield _key(_BY_CLAIMED_TOPIC, *assertion.topic)
    for entity in {assertion.subject, assertion.value_as_entity} if is_claim else ():
        yield _key(_BY_ENTITY, entity)
        if assertion.is_alias:
            yield _key(_BY_ALIAS, entity)
    yield from (_key(_BY_SOURCE, source) for source in sources)


def _record(held: Held) -> tuple[int, ...]:
    return (
        *held.assertion,
        *(held.sequence, held.kind, held.succession is None),
        *(*held.first, held.last[1], *(held.succession or (0, 0))),
    )


def _held(records: NDArray[Any]) -> list[Held]:
    return [
        Held(
            sequence=it[6],
            assertion=Assertion._make(it[:6]),
            kind=it[7],
            first=it[9:11],
            last=(it[5], it[11]),
            succession=None if it[8] else it[12:],
        )
        for it in records.tolist()
    ]
