"""A memory as the caller gave it, made ready to store. No lock is held here."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from rearview.v1.memory_pb2 import KIND_NOTE, STATE_ACTIVE, DateRange, Memory
from rearview_server.clock import local_day, micros_of, timestamp_of
from rearview_server.index.entries import build_entry
from rearview_server.index.passages import chunks_of, passages_of
from rearview_server.limits import MAX_LIST_ITEMS, MAX_NAME_BYTES
from rearview_server.storage.changes import Embedding
from rearview_server.storage.keys import digest
from rearview_server.storage.records_pb2 import VECTOR_STATE_GIVEN, IndexEntry, MemoryRecord
from rearview_server.text.dates import find_dates
from rearview_server.text.entities import entity_key, extract_entities
from rearview_server.text.zones import parse_time_zone

OUTPUT_ONLY = ("create_time", "update_time", "version", "dates", "time_zone", "entity_links")


@dataclass(slots=True)
class Draft:
    """It gets its id, sequence and version from the transaction that stores it."""

    record: MemoryRecord
    entry: IndexEntry
    passages: list[str]
    embedding: Embedding | None = None
    embedding_error: str = ""


def draft_memory(
    given: Memory, time_zone: str, default_event_micros: int, dates: list[DateRange] | None = None
) -> Draft:
    """A derived memory passes `dates` from its sources, and its text is not read for anything."""
    record = MemoryRecord(
        memory=given,
        given_entity_count=len(given.entities),
        event_time_given=given.HasField("event_time"),
    )
    memory = record.memory
    for name in OUTPUT_ONLY:
        memory.ClearField(name)  # type: ignore[arg-type]
    memory.kind = memory.kind or KIND_NOTE
    memory.state = memory.state or STATE_ACTIVE
    memory.time_zone = time_zone
    record.fingerprint = _fingerprint(memory)

    embedding = None
    if memory.vector:
        embedding = Embedding(np.array([memory.vector], np.float32))
        record.vector_state = VECTOR_STATE_GIVEN
        memory.ClearField("vector")
    if not record.event_time_given:
        memory.event_time.CopyFrom(timestamp_of(default_event_micros))

    day, entities = event_day(memory), list(memory.entities)
    if dates is None:
        dates, entities = dates_in(memory.text, day), _with_extracted_entities(memory)
    memory.entities.extend(entities[len(memory.entities) : MAX_LIST_ITEMS])
    memory.dates.extend(dates[:MAX_LIST_ITEMS])
    chunks = chunks_of(memory)
    entry = build_entry(memory, day, chunks, entities)
    return Draft(record, entry, passages_of(memory, chunks), embedding)


def event_day(memory: Memory) -> date:
    return local_day(micros_of(memory.event_time), parse_time_zone(memory.time_zone))


def dates_in(text: str, today: date) -> list[DateRange]:
    ranges = dict.fromkeys((found.first, found.last) for found in find_dates(text, today))
    return [DateRange(first_day=str(first), last_day=str(last)) for first, last in ranges]


def _with_extracted_entities(memory: Memory) -> list[str]:
    known = set(map(entity_key, memory.entities))
    found = (
        [memory.claim.subject] if 0 < len(memory.claim.subject.encode()) <= MAX_NAME_BYTES else []
    )
    entities = list(memory.entities)
    for name in [*found, *extract_entities(memory.text)]:
        if (key := entity_key(name)) not in known:
            known.add(key)
            entities.append(name)
    return entities


def _fingerprint(memory: Memory) -> bytes:
    """A digest of all that the caller said, so that dropping a repeat loses nothing."""
    said = Memory()
    said.CopyFrom(memory)
    said.id, said.time_zone = "", str(parse_time_zone(memory.time_zone))
    if not said.metadata.fields:
        said.ClearField("metadata")
    said.tags.sort()
    said.entities.sort()
    return digest(said.SerializeToString(deterministic=True))
