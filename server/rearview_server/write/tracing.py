"""Tells the trace what a transaction has done. The events commit with the changes."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from rearview.v1 import trace_pb2 as trace
from rearview.v1.job_pb2 import PassedOver
from rearview.v1.memory_pb2 import STATE_ARCHIVED, STATE_SUPERSEDED, Memory
from rearview.v1.memory_service_pb2 import (
    OUTCOME_BELOW_THRESHOLD,
    OUTCOME_DUPLICATE,
    OUTCOME_STORED,
    WriteResult,
)
from rearview_server.index.claims import CLAIMING_KINDS
from rearview_server.index.tracer import Tracer
from rearview_server.limits import TRACE_EXCERPT_CHARACTERS, TRACE_ITEMS_PER_EVENT
from rearview_server.precedence import paced
from rearview_server.storage.records_pb2 import MemoryRecord, TracedItem, TraceRecord
from rearview_server.storage.trace import append_events
from rearview_server.write.transaction import Transaction


def trace_changes(
    tracer: Tracer, transaction: Transaction, action: trace.Action.ValueType, session_id: str = ""
) -> None:
    _append(tracer, transaction, action, session_id, list(_changed(transaction, action)))


def trace_write(
    tracer: Tracer,
    transaction: Transaction,
    offered: Iterable[tuple[Memory, WriteResult]],
) -> None:
    """Takes each memory as it was drafted, with what became of it."""
    by_session: dict[str, list[TracedItem]] = {}
    for memory, result in offered:
        by_session.setdefault(memory.session_id, []).append(_outcome(transaction, memory, result))
    told = {item.sequence for items in by_session.values() for item in items}
    only_session = next(iter(by_session)) if len(by_session) == 1 else ""
    by_session.setdefault(only_session, []).extend(_changed(transaction, trace.ACTION_WRITE, told))
    for session_id, items in by_session.items():
        _append(tracer, transaction, trace.ACTION_WRITE, session_id, items)


def trace_reflection(
    tracer: Tracer,
    transaction: Transaction,
    job_id: str,
    session_id: str,
    passed_over: Iterable[PassedOver] = (),
) -> None:
    items = list(_changed(transaction, trace.ACTION_REFLECT))
    items += (
        TracedItem(
            effect=trace.EFFECT_PASSED_OVER,
            reason=each.reason,
            importance=each.importance if each.HasField("importance") else None,
            related_sequences=map(transaction.stored.sequence_of, each.source_ids),
        )
        for each in passed_over
    )
    _append(tracer, transaction, trace.ACTION_REFLECT, session_id, items, job_id)


def _append(
    tracer: Tracer,
    transaction: Transaction,
    action: trace.Action.ValueType,
    session_id: str,
    items: Sequence[TracedItem],
    job_id: str = "",
) -> None:
    events = (
        TraceRecord(
            micros=transaction.changes.micros,
            action=action,
            session_id=session_id,
            job_id=job_id,
            items=items[start : start + TRACE_ITEMS_PER_EVENT],
        )
        for start in range(0, len(items), TRACE_ITEMS_PER_EVENT)
    )
    append_events(transaction.changes, events, tracer.capacity)


def _outcome(transaction: Transaction, offered: Memory, result: WriteResult) -> TracedItem:
    if result.outcome == OUTCOME_BELOW_THRESHOLD:
        parts = (f"{field.name} {value:g}" for field, value in result.worth.ListFields())
        worth = ", ".join(part for part in parts if not part.startswith("score"))
        return TracedItem(
            effect=trace.EFFECT_PASSED_OVER,
            kind=offered.kind,
            reason=result.reason + (f". It was scored on {worth}" if worth else ""),
            importance=offered.importance,
            excerpt=offered.text[:TRACE_EXCERPT_CHARACTERS],
        )
    # The same Write may have gone on to remove it.
    record = transaction.record_by_id(result.id) or MemoryRecord(memory=offered)
    if result.outcome != OUTCOME_DUPLICATE:
        is_new = result.outcome == OUTCOME_STORED
        return _item(trace.EFFECT_STORED if is_new else trace.EFFECT_CHANGED, record)
    if offered.id:
        return _item(trace.EFFECT_PASSED_OVER, record, "it repeats the memory of its id exactly")
    return _merged(record)


def _changed(
    transaction: Transaction, action: trace.Action.ValueType, told: Collection[int] = ()
) -> Iterator[TracedItem]:
    for put in paced(transaction.changes.puts):
        if (
            put.previous is None
            and put.record.sequence in told
            and put.record.memory.state != STATE_SUPERSEDED
        ):
            continue
        record, after = put.record, put.record.memory
        before = Memory() if put.previous is None else put.previous.memory
        if put.previous is None and record.sequence not in told:
            yield _item(trace.EFFECT_STORED, record)
        if after.state == STATE_SUPERSEDED != before.state:
            yield _superseded(transaction, record)
        elif put.previous is not None and record.sequence not in told and after != before:
            yield _amended(action, before, record)
    for record in paced(transaction.changes.removals):
        is_entailed = action != trace.ACTION_DELETE
        reason = "what it was derived from has changed" if is_entailed else ""
        yield _item(trace.EFFECT_DELETED, record, reason)


def _amended(action: trace.Action.ValueType, before: Memory, record: MemoryRecord) -> TracedItem:
    after = record.memory
    if after.track != before.track:
        helped = after.track.helpful_count > before.track.helpful_count
        return _item(trace.EFFECT_HELPED if helped else trace.EFFECT_DID_NOT_HELP, record)
    if after.evidence_count > before.evidence_count and after.text == before.text:
        return _merged(record)
    if after.state == before.state:
        return _item(trace.EFFECT_CHANGED, record)
    if after.state != STATE_ARCHIVED:
        return _item(trace.EFFECT_RESTORED, record)
    reason = "it went unused for too long" if action == trace.ACTION_ARCHIVE else ""
    return _item(trace.EFFECT_ARCHIVED, record, reason)


def _merged(record: MemoryRecord) -> TracedItem:
    memory = record.memory
    how = "made the same claim" if memory.kind in CLAIMING_KINDS else "said the same"
    reason = f"a new memory {how}, so it has now been said {memory.evidence_count:,} times"
    return _item(trace.EFFECT_MERGED, record, reason)


def _superseded(transaction: Transaction, record: MemoryRecord) -> TracedItem:
    item = _item(trace.EFFECT_SUPERSEDED, record)
    if (successor := transaction.record_by_id(record.memory.superseded_by)) is not None:
        item.reason = "a later fact gives its attribute another value"
        item.related_sequences.append(successor.sequence)
    return item


def _item(effect: trace.Effect.ValueType, record: MemoryRecord, reason: str = "") -> TracedItem:
    memory = record.memory
    return TracedItem(
        effect=effect,
        sequence=record.sequence,
        version=memory.version,
        kind=memory.kind,
        reason=reason,
        importance=memory.importance if effect == trace.EFFECT_STORED else None,
    )
