"""Turns protobuf replies into the client's types."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC
from typing import Any, TypeVar

from rearview import _results as results
from rearview._changes import Change
from rearview._decode_memory import (
    date_ranges,
    enum_member,
    optional_time,
    stored_memories,
    stored_memory,
)
from rearview._enums import ChangeType, JobState, Kind, Outcome
from rearview._errors import RearviewError, from_failure
from rearview._memory import StoredMemory, Usage
from rearview.v1 import admin_service_pb2, job_pb2, memory_service_pb2, search_pb2, watch_pb2

T = TypeVar("T")


def write(reply: memory_service_pb2.WriteResponse, warnings: list[str]) -> results.WriteResult:
    return results.WriteResult(
        results=[_write_item(item) for item in reply.results],
        revision=reply.revision,
        warnings=[*warnings, *reply.warnings],
        job_ids=list(reply.job_ids),
    )


def search(reply: search_pb2.SearchResponse) -> results.SearchResult:
    return results.SearchResult(
        hits=[_hit(hit) for hit in reply.hits],
        conflicts=conflicts(reply.conflicts),
        warnings=list(reply.warnings),
        truncated=reply.truncated,
        stale=reply.stale,
        revision=reply.revision,
        query_dates=date_ranges(reply.query_dates),
        rewritten_query=reply.rewritten_query or None,
    )


def batch_search(
    reply: search_pb2.BatchSearchResponse,
) -> list[results.SearchResult | RearviewError]:
    return [
        from_failure(result.failure) if result.HasField("failure") else search(result.response)
        for result in reply.results
    ]


def change(message: watch_pb2.Change) -> Change:
    return Change(
        type=enum_member(message, "type", ChangeType),
        revision=message.revision,
        index=message.index,
        resume_revision=message.resume_revision,
        change_time=message.change_time.ToDatetime(UTC),
        id=message.id or None,
        kind=enum_member(message, "kind", Kind) if message.kind else None,
        version=message.version,
        memory=stored_memory(message.memory) if message.HasField("memory") else None,
    )


def conflicts(messages: Iterable[search_pb2.Conflict]) -> list[results.Conflict]:
    return [
        results.Conflict(description=item.description, memories=stored_memories(item.memories))
        for item in messages
    ]


def job(message: job_pb2.Job, warnings: Iterable[str] = ()) -> results.Job:
    return results.Job(
        id=message.id,
        state=enum_member(message, "state", JobState),
        session_id=message.session_id or None,
        memories=stored_memories(message.memories),
        passed_over=[
            results.PassedOver(
                session_id=item.session_id or None,
                source_ids=list(item.source_ids),
                reason=item.reason,
                importance=item.importance if item.HasField("importance") else None,
            )
            for item in message.passed_over
        ],
        error=message.error or None,
        tokens_used=message.tokens_used,
        create_time=message.create_time.ToDatetime(UTC),
        finish_time=optional_time(message, "finish_time"),
        retry_time=optional_time(message, "retry_time"),
        failed_attempts=message.failed_attempts,
        automatic=message.automatic,
        truncated=message.truncated,
        warnings=list(warnings),
    )


def get(reply: memory_service_pb2.GetResponse) -> StoredMemory:
    return replace(
        stored_memory(reply.memory),
        usage=_usage(reply.usage) if reply.HasField("usage") else None,
        sources=stored_memories(reply.sources),
        history=stored_memories(reply.history),
        truncated=reply.truncated,
        stale=reply.stale,
    )


def memory_page(reply: memory_service_pb2.ListResponse) -> results.Page[StoredMemory]:
    memories = stored_memories(reply.memories)
    if reply.stale:  # Whoever iterates over the memories never sees the page.
        memories = [replace(memory, stale=True) for memory in memories]
    return page(reply, memories)


def job_page(reply: admin_service_pb2.ListJobsResponse) -> results.Page[results.Job]:
    return page(reply, map(job, reply.jobs))


def page(reply: Any, items: Iterable[T]) -> results.Page[T]:
    """Takes the reply of any listing, each of which has only some of these fields."""
    return results.Page(
        items=list(items),
        next_page_token=reply.next_page_token or None,
        total_size=getattr(reply, "total_size", None),
        revision=getattr(reply, "revision", None),
        truncated=getattr(reply, "truncated", False),
        stale=getattr(reply, "stale", False),
    )


def update(reply: memory_service_pb2.UpdateResponse) -> results.UpdateResult:
    return results.UpdateResult(
        memory=stored_memory(reply.memory), revision=reply.revision, warnings=list(reply.warnings)
    )


def delete(reply: memory_service_pb2.DeleteResponse) -> results.DeleteResult:
    return results.DeleteResult(
        deleted_count=reply.deleted_count,
        derived_deleted_count=reply.derived_deleted_count,
        revision=reply.revision,
    )


def feedback(reply: memory_service_pb2.FeedbackResponse) -> results.FeedbackResult:
    return results.FeedbackResult(
        success_rate=reply.success_rate,
        helpful_count=reply.helpful_count,
        unhelpful_count=reply.unhelpful_count,
        revision=reply.revision,
    )


def _write_item(message: memory_service_pb2.WriteResult) -> results.WriteItem:
    return results.WriteItem(
        id=message.id,
        outcome=enum_member(message, "outcome", Outcome),
        version=message.version,
        worth=_worth(message.worth) if message.HasField("worth") else None,
        reason=message.reason or None,
    )


def _worth(message: memory_service_pb2.Worth) -> results.Worth:
    return results.Worth(
        novelty=message.novelty,
        impact=message.impact,
        emotion=message.emotion,
        recency=message.recency,
        score=message.score,
    )


def _usage(message: memory_service_pb2.Usage) -> Usage:
    return Usage(
        use_count=message.use_count,
        last_use_time=optional_time(message, "last_use_time"),
        weight=message.weight,
        archive_time=optional_time(message, "archive_time"),
    )


def _hit(message: search_pb2.Hit) -> results.Hit:
    return results.Hit(
        memory=stored_memory(message.memory),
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
