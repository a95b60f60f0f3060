"""ListTrace."""

from collections.abc import Iterable
from functools import partial

from rearview.v1.trace_pb2 import ListTraceRequest, ListTraceResponse, TraceEvent, TraceItem
from rearview_server.clock import timestamp_of
from rearview_server.index.namespaces import IndexedView
from rearview_server.lifecycle.uses import save_uses
from rearview_server.limits import TRACE_EXCERPT_CHARACTERS
from rearview_server.resources import Resources
from rearview_server.storage.entries import hash_of
from rearview_server.storage.keys import pack
from rearview_server.storage.ledger import Ledger
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import TracedItem, TraceRecord
from rearview_server.storage.trace import first_kept, read_events
from rearview_server.validation import fields
from rearview_server.validation.page_tokens import Pager


def list_trace(resources: Resources, request: ListTraceRequest) -> ListTraceResponse:
    fields.check_name("namespace", request.namespace)
    fields.check_optional_name("session_id", request.session_id)
    pager = Pager(request)
    if (record := resources.namespaces.open(request.namespace).record) is not None:
        save_uses(resources, (request.namespace, record.incarnation))
    with resources.namespaces.searching(request.namespace) as views:
        if not views:
            return ListTraceResponse()
        view = views[0]
        first = first_kept(view.record, resources.tracer.capacity)
        sequences = _sequences_in(view, request.session_id)
    # With no lock held, as a page may read thousands of memories. Each read stands alone.
    events = {
        # Retrievals are saved late, so the numbers are not in order of time.
        pack(event.micros) + pack(number): event
        for number, event in read_events(view.stored, first)
        if not request.session_id
        or event.session_id == request.session_id
        or any(item.sequence in sequences for item in event.items)
    }
    page, token = pager.page(events.items(), partial(_event, view.stored), request.newest_first)
    return ListTraceResponse(
        events=page,
        next_page_token=token,
        total_size=len(events),
        truncated=first > 0 or not resources.tracer.capacity,
    )


def _sequences_in(view: IndexedView, session_id: str) -> set[int]:
    if not session_id:
        return set()
    index = view.index
    rows = index.is_live.values & index.in_session(hash_of(session_id))
    return set(index.sequence.values[rows].tolist())


def _event(stored: NamespaceReader, event: TraceRecord) -> TraceEvent:
    return TraceEvent(
        time=timestamp_of(event.micros),
        action=event.action,
        session_id=event.session_id,
        query=event.query,
        job_id=event.job_id,
        items=(_item(stored, item) for item in event.items),
        omitted_count=event.omitted_count,
    )


def _item(stored: NamespaceReader, traced: TracedItem) -> TraceItem:
    item = TraceItem(
        effect=traced.effect,
        reason=traced.reason,
        memory_id=traced.memory_id,
        kind=traced.kind,
        excerpt=traced.excerpt,
        score=traced.score if traced.HasField("score") else None,
        importance=traced.importance if traced.HasField("importance") else None,
        namespace=traced.namespace,
        related_ids=_ids(stored, traced.related_sequences),
    )
    if not traced.sequence:
        return item
    if (record := stored.record(traced.sequence)) is None:
        item.deleted = True
        return item
    memory = record.memory
    if memory.version != traced.version:
        memory = stored.version(traced.sequence, traced.version) or memory
    item.memory_id, item.kind = memory.id, memory.kind
    item.speaker, item.role = memory.speaker, memory.role
    item.excerpt = memory.text[:TRACE_EXCERPT_CHARACTERS]
    item.use_count = Ledger(stored).use(traced.sequence).times
    return item


def _ids(stored: NamespaceReader, sequences: Iterable[int]) -> list[str]:
    return [record.memory.id for record in stored.records(sequences)]
