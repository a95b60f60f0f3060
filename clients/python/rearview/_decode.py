"""Turns protobuf replies into the client's types."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Any, TypeVar

from google.protobuf import struct_pb2
from google.protobuf.message import Message

from rearview import _results as results
from rearview._enums import JobState, Kind, Outcome, Role, State, VectorSource
from rearview._memory import Claim, DateRange, EntityLink, Experience, StoredMemory
from rearview._values import MAX_EXACT_INTEGER
from rearview.v1 import admin_service_pb2, job_pb2, memory_pb2, memory_service_pb2, search_pb2

E = TypeVar("E", bound=StrEnum)


def write(reply: memory_service_pb2.WriteResponse, warnings: list[str]) -> results.WriteResult:
    return results.WriteResult(
        results=[
            results.WriteItem(
                id=item.id, outcome=_enum(item, "outcome", Outcome), version=item.version
            )
            for item in reply.results
        ],
        revision=reply.revision,
        warnings=[*warnings, *reply.warnings],
        job_ids=list(reply.job_ids),
    )


def search(reply: search_pb2.SearchResponse) -> results.SearchResult:
    return results.SearchResult(
        hits=[_hit(hit) for hit in reply.hits],
        conflicts=[
            results.Conflict(description=item.description, memories=_memories(item.memories))
            for item in reply.conflicts
        ],
        warnings=list(reply.warnings),
        truncated=reply.truncated,
        revision=reply.revision,
        query_dates=_dates(reply.query_dates),
    )


def job(message: job_pb2.Job, warnings: Iterable[str] = ()) -> results.Job:
    return results.Job(
        id=message.id,
        state=_enum(message, "state", JobState),
        session_id=message.session_id or None,
        memories=_memories(message.memories),
        passed_over=[
            results.PassedOver(
                session_id=item.session_id or None,
                source_ids=list(item.source_ids),
                reason=item.reason,
            )
            for item in message.passed_over
        ],
        error=message.error or None,
        tokens_used=message.tokens_used,
        create_time=message.create_time.ToDatetime(UTC),
        finish_time=_optional_time(message, "finish_time"),
        truncated=message.truncated,
        warnings=list(warnings),
    )


def get(reply: memory_service_pb2.GetResponse) -> StoredMemory:
    return replace(
        _memory(reply.memory),
        sources=_memories(reply.sources),
        history=_memories(reply.history),
        truncated=reply.truncated,
    )


def memory_page(reply: memory_service_pb2.ListResponse) -> results.Page[StoredMemory]:
    return results.Page(
        items=_memories(reply.memories),
        next_page_token=reply.next_page_token or None,
        total_size=reply.total_size,
    )


def update(reply: memory_service_pb2.UpdateResponse) -> results.UpdateResult:
    return results.UpdateResult(
        memory=_memory(reply.memory), revision=reply.revision, warnings=list(reply.warnings)
    )


def delete(reply: memory_service_pb2.DeleteResponse) -> results.DeleteResult:
    return results.DeleteResult(
        deleted_count=reply.deleted_count,
        derived_deleted_count=reply.derived_deleted_count,
        revision=reply.revision,
    )


def namespace(message: admin_service_pb2.Namespace) -> results.Namespace:
    settings = message.settings
    source = _enum(settings, "vector_source", VectorSource) if settings.vector_source else None
    return results.Namespace(
        name=message.name,
        settings=results.NamespaceSettings(
            time_zone=settings.time_zone or None,
            summary_max_tokens=settings.summary_max_tokens,
            vector_source=source,
        ),
        embedder=message.embedder or None,
        dimension=message.dimension,
        memory_count=message.memory_count,
        pending_vector_count=message.pending_vector_count,
        revision=message.revision,
        create_time=message.create_time.ToDatetime(UTC),
        update_time=message.update_time.ToDatetime(UTC),
    )


def namespace_page(
    reply: admin_service_pb2.ListNamespacesResponse,
) -> results.Page[results.Namespace]:
    return results.Page(
        items=[namespace(item) for item in reply.namespaces],
        next_page_token=reply.next_page_token or None,
        total_size=None,
    )


def _hit(message: search_pb2.Hit) -> results.Hit:
    return results.Hit(
        memory=_memory(message.memory),
        score=message.score,
        signals=[
            results.Signal(
                name=signal.name,
                share=signal.share,
                query_index=signal.query_index if signal.HasField("query_index") else None,
                raw_score=signal.raw_score,
            )
            for signal in message.signals
        ],
        namespace=message.namespace,
        tokens=message.tokens,
    )


def _memories(messages: Iterable[memory_pb2.Memory]) -> list[StoredMemory]:
    return [_memory(message) for message in messages]


def _memory(message: memory_pb2.Memory) -> StoredMemory:
    return StoredMemory(
        message.text,
        id=message.id,
        kind=_enum(message, "kind", Kind) if message.kind else Kind.NOTE,
        session_id=message.session_id or None,
        speaker=message.speaker or None,
        role=_enum(message, "role", Role) if message.role else None,
        event_time=message.event_time.ToDatetime(UTC),
        expire_time=_optional_time(message, "expire_time"),
        tags=list(message.tags),
        entities=list(message.entities),
        metadata=_struct(message.metadata),
        claim=_claim(message.claim) if message.HasField("claim") else None,
        experience=_experience(message.experience) if message.HasField("experience") else None,
        source_ids=list(message.source_ids),
        importance=message.importance if message.HasField("importance") else None,
        state=_enum(message, "state", State) if message.state else State.ACTIVE,
        vector=list(message.vector) or None,
        create_time=message.create_time.ToDatetime(UTC),
        update_time=message.update_time.ToDatetime(UTC),
        version=message.version,
        time_zone=message.time_zone or None,
        dates=_dates(message.dates),
        entity_links=[
            EntityLink(entity=link.entity, source_ids=list(link.source_ids))
            for link in message.entity_links
        ],
    )


def _claim(message: memory_pb2.Claim) -> Claim:
    return Claim(message.subject, message.attribute, message.value)


def _experience(message: memory_pb2.Experience) -> Experience:
    return Experience(
        problem=message.problem,
        symptoms=list(message.symptoms),
        decisions=list(message.decisions),
        solution=message.solution,
        pitfalls=list(message.pitfalls),
    )


def _dates(messages: Iterable[memory_pb2.DateRange]) -> list[DateRange]:
    return [
        DateRange(date.fromisoformat(days.first_day), date.fromisoformat(days.last_day))
        for days in messages
    ]


def _optional_time(message: Message, field: str) -> datetime | None:
    return getattr(message, field).ToDatetime(UTC) if message.HasField(field) else None


def _enum(message: Message, field: str, enum: type[E]) -> E:
    names: Any = message.DESCRIPTOR.fields_by_name[field].enum_type
    value = names.values_by_number.get(getattr(message, field))
    prefix = names.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return enum.__members__.get(value.name.removeprefix(prefix) if value else "", enum["UNKNOWN"])


def _struct(message: struct_pb2.Struct) -> dict[str, Any]:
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
            return _struct(message.struct_value)
        case "list_value":
            return [_json_value(item) for item in message.list_value.values]
    return None
