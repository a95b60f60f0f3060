"""A memory as the caller gave it, made ready to store. No lock is held here."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import numpy as np

from rearview.v1.memory_pb2 import (
    KIND_EXPERIENCE,
    KIND_FACT,
    KIND_NOTE,
    KIND_SUMMARY,
    KIND_TURN,
    STATE_ACTIVE,
    DateRange,
    Memory,
)
from rearview_server.clock import local_day, micros_of, timestamp_of
from rearview_server.index.assertions import is_whole
from rearview_server.index.claims import CLAIMING_KINDS, claim_of, read_assertions, statements_in
from rearview_server.index.entries import build_entry
from rearview_server.index.passages import chunks_of, passages_of
from rearview_server.limits import MAX_LIST_ITEMS, MAX_NAME_BYTES
from rearview_server.precedence import paced
from rearview_server.storage.changes import Embedding
from rearview_server.storage.keys import digest
from rearview_server.storage.records_pb2 import VECTOR_STATE_GIVEN, IndexEntry, MemoryRecord
from rearview_server.text.dates import find_dates
from rearview_server.text.entities import entity_key, extract_entities
from rearview_server.text.likeness import gist_of
from rearview_server.text.statements import Nature, Statement
from rearview_server.text.zones import parse_time_zone
from rearview_server.write.experiences import experience_text

OUTPUT_ONLY = (
    *("create_time", "update_time", "version", "dates", "time_zone", "entity_links", "reflector"),
    *("evidence_count", "evidence", "superseded_by", "supersede_time", "track", "summary_parts"),
)
_LONGEST_NEAR_DUPLICATE = 4000


class Salience(NamedTuple):
    """The parts of a memory's worth that follow from its own words."""

    impact: float
    emotion: float
    is_vital: bool


@dataclass(slots=True)
class Draft:
    """It gets its id, sequence and version from the transaction that stores it."""

    record: MemoryRecord
    entry: IndexEntry
    passages: list[str]
    statements: list[Statement] = field(default_factory=list)
    embedding: Embedding | None = None
    embedding_error: str = ""
    salience: Salience | None = None
    """Set if it was read ahead of scoring. A draft from a worker has it in place of statements."""


def draft_memory(
    given: Memory, time_zone: str, default_event_micros: int, dates: list[DateRange] | None = None
) -> Draft:
    """A summary passes `dates` from its sources, and its text is not read for anything."""
    (draft,) = draft_wordings([given], time_zone, default_event_micros, dates)
    if given.vector:
        draft.embedding = Embedding(np.array(given.vector, np.float32, ndmin=2))
    return draft


def draft_wordings(
    given: Iterable[Memory],
    time_zone: str,
    default_event_micros: int,
    dates: list[DateRange] | None = None,
) -> list[Draft]:
    """All but the caller's vectors.

    Each step is taken for all the memories before the next, so that its rules stay in the
    processor's cache.
    """
    records = [_record_of(memory, time_zone, default_event_micros) for memory in paced(given)]
    memories = [record.memory for record in records]
    stated = [[] if is_whole(it.claim) else statements_in(it) for it in paced(memories)]
    for record, statements in zip(records, stated, strict=True):
        if len(statements) == 1:
            _infer_claim(record, statements[0])
    days = list(map(event_day, paced(memories)))
    for memory, day in zip(paced(memories), days, strict=True):
        if found := dates_in(memory.text, day) if dates is None else dates:
            memory.dates.extend(found[:MAX_LIST_ITEMS])
    named = [_add_entities(it) if dates is None else it.entities[:] for it in paced(memories)]
    for record in paced(records):
        record.gist = _gist(record)
    chunks = list(map(chunks_of, paced(memories)))
    assertions = list(map(read_assertions, paced(stated), memories))
    entries = list(map(build_entry, paced(memories), days, chunks, named, assertions))
    return list(map(Draft, records, entries, map(passages_of, memories, chunks), stated))


def as_given(record: MemoryRecord) -> Memory:
    """The stored memory, less what the server added to it."""
    given = Memory()
    given.CopyFrom(record.memory)
    del given.entities[record.given_entity_count :]
    if not record.event_time_given:
        given.ClearField("event_time")
    if not record.importance_given:
        given.ClearField("importance")
    return given


def event_day(memory: Memory) -> date:
    return local_day(micros_of(memory.event_time), parse_time_zone(memory.time_zone))


def dates_in(text: str, today: date) -> list[DateRange]:
    ranges = dict.fromkeys((found.first, found.last) for found in find_dates(text, today))
    return [DateRange(first_day=str(first), last_day=str(last)) for first, last in ranges]


def _record_of(given: Memory, time_zone: str, default_event_micros: int) -> MemoryRecord:
    record = MemoryRecord(
        memory=given,
        given_entity_count=len(given.entities),
        event_time_given=given.HasField("event_time"),
        importance_given=given.HasField("importance"),
    )
    memory = record.memory
    for name in OUTPUT_ONLY:
        memory.ClearField(name)  # type: ignore[arg-type]
    if not memory.text.strip():
        _compose_text(record)
    memory.kind = memory.kind or KIND_NOTE
    memory.state = memory.state or STATE_ACTIVE
    memory.time_zone = time_zone
    record.fingerprint = _fingerprint(memory)
    if memory.vector:
        record.vector_state = VECTOR_STATE_GIVEN
        memory.ClearField("vector")
    if not record.event_time_given:
        memory.event_time.CopyFrom(timestamp_of(default_event_micros))
    return record


def _compose_text(record: MemoryRecord) -> None:
    memory, claim = record.memory, record.memory.claim
    record.text_composed = True
    if is_whole(claim):
        memory.text = f"{claim.subject} {claim.attribute.replace('_', ' ')}: {claim.value}"
        memory.kind = memory.kind or KIND_FACT
    else:
        memory.text = experience_text(memory.experience)
        memory.kind = memory.kind or KIND_EXPERIENCE


def _infer_claim(record: MemoryRecord, statement: Statement) -> None:
    """Not from a text that says more, which would be superseded along with its claim."""
    memory = record.memory
    if memory.kind not in CLAIMING_KINDS or memory.claim.ByteSize():
        return
    if statement.nature is not Nature.EVENT and 2 * len(statement.text) > len(memory.text):
        memory.claim.CopyFrom(claim_of(statement, memory))
        record.claim_inferred = True


def _add_entities(memory: Memory) -> list[str]:
    """Returns them all, though the memory may have room only for some."""
    entities, subject = memory.entities[:], memory.claim.subject
    known = set(map(entity_key, entities))
    found = [subject] if 0 < len(subject.encode()) <= MAX_NAME_BYTES else []
    for name in [*found, *extract_entities(memory.text)]:
        if (key := entity_key(name)) not in known:
            known.add(key)
            entities.append(name)
    if added := entities[len(memory.entities) : MAX_LIST_ITEMS]:
        memory.entities.extend(added)
    return entities


def _fingerprint(memory: Memory) -> bytes:
    """A digest of all that the caller said, so that dropping a repeat loses nothing."""
    said = Memory()
    said.CopyFrom(memory)
    said.id, said.time_zone = "", str(parse_time_zone(memory.time_zone))
    if said.HasField("metadata") and not said.metadata.fields:
        said.ClearField("metadata")
    for names in (said.tags, said.entities):
        if len(names) > 1:
            names.sort()
    return digest(said.SerializeToString(deterministic=True))


def _gist(record: MemoryRecord) -> bytes:
    """A digest like the fingerprint, less the wording and what a merge carries over."""
    memory = record.memory
    is_unique = memory.kind in (KIND_TURN, KIND_SUMMARY) or record.vector_state
    if is_unique or len(memory.text) > _LONGEST_NEAR_DUPLICATE:
        return b""
    said = as_given(record)
    said.text, said.time_zone = gist_of(memory.text), ""
    for name in ("source_ids", "importance", "pinned"):
        said.ClearField(name)
    if memory.kind != KIND_NOTE:  # A note is of its time and place, and a lesson is not.
        said.ClearField("event_time")
        said.ClearField("session_id")
    if record.text_composed:
        said.ClearField("experience")
    if record.claim_inferred:
        said.ClearField("claim")
    return digest(b"gist" + _fingerprint(said))
