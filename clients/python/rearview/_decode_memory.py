"""Turns a protobuf Memory, and the values in it, into the client's types."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Any, TypeVar

from google.protobuf import struct_pb2
from google.protobuf.message import Message

from rearview._enums import Kind, Reflector, Role, State
from rearview._memory import (
    Claim,
    DateRange,
    EntityLink,
    Evidence,
    Experience,
    StoredMemory,
    SummaryParts,
    Track,
)
from rearview._values import MAX_EXACT_INTEGER
from rearview.v1 import memory_pb2

E = TypeVar("E", bound=StrEnum)


def stored_memories(messages: Iterable[memory_pb2.Memory]) -> list[StoredMemory]:
    return [stored_memory(message) for message in messages]


def stored_memory(message: memory_pb2.Memory) -> StoredMemory:
    return StoredMemory(
        message.text,
        id=message.id,
        kind=enum_member(message, "kind", Kind) if message.kind else Kind.NOTE,
        session_id=message.session_id or None,
        speaker=message.speaker or None,
        role=enum_member(message, "role", Role) if message.role else None,
        event_time=message.event_time.ToDatetime(UTC),
        expire_time=optional_time(message, "expire_time"),
        tags=list(message.tags),
        entities=list(message.entities),
        metadata=json_object(message.metadata),
        claim=claim(message.claim) if message.HasField("claim") else None,
        experience=_experience(message.experience) if message.HasField("experience") else None,
        source_ids=list(message.source_ids),
        importance=message.importance if message.HasField("importance") else None,
        state=enum_member(message, "state", State) if message.state else State.ACTIVE,
        pinned=message.pinned,
        vector=list(message.vector) or None,
        create_time=message.create_time.ToDatetime(UTC),
        update_time=message.update_time.ToDatetime(UTC),
        version=message.version,
        time_zone=message.time_zone or None,
        dates=date_ranges(message.dates),
        entity_links=[
            EntityLink(entity=link.entity, source_ids=list(link.source_ids))
            for link in message.entity_links
        ],
        reflector=enum_member(message, "reflector", Reflector) if message.reflector else None,
        evidence_count=message.evidence_count,
        evidence=[_evidence(item) for item in message.evidence],
        superseded_by=message.superseded_by or None,
        supersede_time=optional_time(message, "supersede_time"),
        track=_track(message.track) if message.HasField("track") else None,
        summary_parts=_parts(message.summary_parts) if message.HasField("summary_parts") else None,
    )


def claim(message: memory_pb2.Claim) -> Claim:
    return Claim(message.subject, message.attribute, message.value, additive=message.additive)


def _experience(message: memory_pb2.Experience) -> Experience:
    return Experience(
        problem=message.problem,
        symptoms=list(message.symptoms),
        decisions=list(message.decisions),
        solution=message.solution,
        pitfalls=list(message.pitfalls),
    )


def _evidence(message: memory_pb2.Evidence) -> Evidence:
    return Evidence(
        event_time=message.event_time.ToDatetime(UTC),
        source_id=message.source_id or None,
        text=message.text or None,
    )


def _track(message: memory_pb2.Track) -> Track:
    return Track(
        helpful_count=message.helpful_count,
        unhelpful_count=message.unhelpful_count,
        success_rate=message.success_rate,
    )


def _parts(message: memory_pb2.SummaryParts) -> SummaryParts:
    return SummaryParts(
        requests=list(message.requests),
        facts=list(message.facts),
        open_items=list(message.open_items),
        preferences=list(message.preferences),
    )


def date_ranges(messages: Iterable[memory_pb2.DateRange]) -> list[DateRange]:
    return [
        DateRange(date.fromisoformat(days.first_day), date.fromisoformat(days.last_day))
        for days in messages
    ]


def optional_time(message: Message, field: str) -> datetime | None:
    return getattr(message, field).ToDatetime(UTC) if message.HasField(field) else None


def enum_member(message: Message, field: str, enum: type[E]) -> E:
    names: Any = message.DESCRIPTOR.fields_by_name[field].enum_type
    value = names.values_by_number.get(getattr(message, field))
    prefix = names.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return enum.__members__.get(value.name.removeprefix(prefix) if value else "", enum["UNKNOWN"])


def json_object(message: struct_pb2.Struct) -> dict[str, Any]:
    # Protobuf's order of keys differs from run to run.
    return {key: _json_value(message.fields[key]) for key in sorted(message.fields)}


def _json_value(message: struct_pb2.Value) -> Any:
    match message.WhichOneof("kind"):
        case "number_value":
            number = message.number_value
            whole = number.is_integer() and abs(number) <= MAX_EXACT_INTEGER
            return int(number) if whole else number
        case "string_value":
            return message.string_value
        case "bool_value":
            return message.bool_value
        case "struct_value":
            return json_object(message.struct_value)
        case "list_value":
            return [_json_value(item) for item in message.list_value.values]
    return None
