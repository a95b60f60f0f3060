"""Get and List."""

from collections.abc import Iterable

import numpy as np

from rearview.v1.memory_pb2 import Memory
from rearview.v1.memory_service_pb2 import GetRequest, GetResponse, ListRequest, ListResponse
from rearview_server.clock import now_micros
from rearview_server.errors import memory_not_found
from rearview_server.index.filtering import matching_rows
from rearview_server.replies import ReplyBudget
from rearview_server.resources import Resources
from rearview_server.search.use import usage_of
from rearview_server.storage.keys import pack, unpack
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import MemoryRecord
from rearview_server.validation import fields
from rearview_server.validation.filters import check_filter
from rearview_server.validation.page_tokens import make_page_token, read_page_token


def memory_of(stored: NamespaceReader, record: MemoryRecord, with_vector: bool) -> Memory:
    if with_vector and (vectors := stored.vectors([record.sequence])) is not None:
        record.memory.vector.extend(vectors[0].tolist())
    return record.memory


def get_memory(resources: Resources, request: GetRequest) -> GetResponse:
    fields.check_name("namespace", request.namespace)
    fields.check_name("id", request.id)
    fields.check_not_negative("history_before_version", request.history_before_version)
    with resources.namespaces.reading(request.namespace) as view:
        record = view.stored.record_by_id(request.id) if view else None
        if view is None or record is None:
            raise memory_not_found(request.namespace, request.id)
        memory = memory_of(view.stored, record, request.include_vector)
        reply = GetResponse(memory=memory, usage=usage_of(resources, view, record.sequence))
        budget = ReplyBudget()
        budget.admits(memory)

        def fitting(memories: Iterable[Memory]) -> Iterable[Memory]:
            for each in memories:
                if not budget.admits(each):
                    reply.truncated = True
                    return
                yield each

        if request.include_sources:
            sources = filter(None, map(view.stored.record_by_id, memory.source_ids))
            reply.sources.extend(fitting(source.memory for source in sources))
        if request.include_history:
            before = min(request.history_before_version or memory.version, memory.version)
            reply.history.extend(fitting(view.stored.history(record.sequence, before)))
        return reply


def list_memories(resources: Resources, request: ListRequest) -> ListResponse:
    fields.check_name("namespace", request.namespace)
    check_filter(request.filter)
    page_size = fields.read_page_size(request.page_size)
    listing = ListRequest(
        namespace=request.namespace,
        newest_first=request.newest_first,
        never_retrieved=request.never_retrieved,
    )
    identity = listing.SerializeToString() + request.filter.SerializeToString(deterministic=True)
    position = read_page_token(identity, request.page_token)

    reply, budget = ListResponse(), ReplyBudget()
    with resources.namespaces.searching(request.namespace) as views:
        for view in views:
            rows = matching_rows(view.index, view.stored, request.filter, now_micros())
            if request.never_retrieved:
                rows &= ~view.index.was_retrieved.values
            sequences = view.index.sequence.values[rows]
            reply.total_size, reply.revision = len(sequences), view.record.info.revision
            if position:
                is_later = np.less if request.newest_first else np.greater
                sequences = sequences[is_later(sequences, unpack(position))]
            sequences = sequences[::-1] if request.newest_first else sequences
            for record in view.stored.records(sequences[:page_size].tolist()):
                memory = memory_of(view.stored, record, request.include_vectors)
                if not budget.admits(memory):
                    break
                reply.memories.append(memory)
            if 0 < (count := len(reply.memories)) < len(sequences):
                reply.next_page_token = make_page_token(identity, pack(int(sequences[count - 1])))
    return reply
