"""Turns a protobuf trace into the client's types."""

from datetime import UTC

from rearview._decode import page
from rearview._decode_memory import enum_member
from rearview._enums import Action, Effect, Kind, Role
from rearview._results import Page
from rearview._trace import TraceEvent, TraceItem
from rearview.v1 import trace_pb2 as pb


def trace_page(reply: pb.ListTraceResponse) -> Page[TraceEvent]:
    return page(reply, map(_event, reply.events))


def _event(message: pb.TraceEvent) -> TraceEvent:
    return TraceEvent(
        time=message.time.ToDatetime(UTC),
        action=enum_member(message, "action", Action),
        session_id=message.session_id or None,
        query=message.query or None,
        job_id=message.job_id or None,
        items=[_item(item) for item in message.items],
        omitted_count=message.omitted_count,
    )


def _item(message: pb.TraceItem) -> TraceItem:
    return TraceItem(
        effect=enum_member(message, "effect", Effect),
        reason=message.reason or None,
        memory_id=message.memory_id or None,
        kind=enum_member(message, "kind", Kind) if message.kind else None,
        excerpt=message.excerpt or None,
        speaker=message.speaker or None,
        role=enum_member(message, "role", Role) if message.role else None,
        score=message.score if message.HasField("score") else None,
        importance=message.importance if message.HasField("importance") else None,
        use_count=message.use_count,
        deleted=message.deleted,
        namespace=message.namespace or None,
        related_ids=list(message.related_ids),
    )
