"""Makes a retry harmless, though an agent sends no idempotency key.

The key is a digest of the request, so the server itself recognises a retry, over any connection and
after a restart. But the same words can also be news: after a deletion, after something else was
said, or much later. So a reply that the server only replayed is checked against what it holds now,
and if that reply no longer stands, the request is sent again under a key that follows from it.
"""

import asyncio
from hashlib import blake2b

from google.protobuf.message import Message

from rearview.v1 import errors_pb2
from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import KIND_PREFERENCE, KIND_TURN, STATE_ACTIVE, Memory
from rearview.v1.memory_service_pb2 import (
    FeedbackRequest,
    FeedbackResponse,
    GetRequest,
    GetResponse,
    ListRequest,
    ListResponse,
    WriteRequest,
    WriteResponse,
)
from rearview_server.api.mcp.calls import Call
from rearview_server.clock import micros_of, now_micros
from rearview_server.errors import CallError
from rearview_server.limits import MAX_PAGE_SIZE

_RETRY_WINDOW_MICROS = 10 * 60 * 1_000_000
_MOST_REPLAYS = 32
_TURNS_READ = 4
_LATER_MEMORIES_READ = 100


async def write_once(call: Call, request: WriteRequest) -> WriteResponse:
    """For a request of one memory."""
    revision, last_turn = await _position(call, request)
    first_key = key = _key(request, last_turn)
    for _ in range(_MOST_REPLAYS):
        reply = await _write(call, request, key)
        memory_id = reply.results[0].id
        # It has just been stored, or was refused by the namespace as that still is.
        if reply.revision > revision or (reply.revision == revision and not memory_id):
            return reply
        stored = await _find(call, request.namespace, memory_id)
        if (
            stored is not None
            and not _is_reworded(stored, request, reply)
            and await _still_stands(call, request.namespace, stored)
        ):
            return reply
        # Each repeat that merges moves update_time, so the way here stays one step long.
        key = _key(key, reply.revision if stored is None else micros_of(stored.update_time))
    return await _write(call, request, _key(first_key, "at", revision))


async def report_once(call: Call, request: FeedbackRequest) -> FeedbackResponse:
    """The same report is news only once the memory has been recalled again, or reported against."""
    found: GetResponse = await call("Get", GetRequest(namespace=request.namespace, id=request.id))
    memory = found.memory
    against = memory.track.unhelpful_count if request.helpful else memory.track.helpful_count
    request.idempotency_key = _key(request, memory.create_time, found.usage.use_count, against)
    reply: FeedbackResponse = await call("Feedback", request)
    return reply


async def _position(call: Call, request: WriteRequest) -> tuple[int, str]:
    """The namespace's revision, and for a turn, the id of the other turn that it follows."""
    (memory,) = request.memories
    if memory.kind != KIND_TURN:
        return (await _latest(call, request.namespace, 1)).revision, ""
    session = Filter(kinds=[KIND_TURN], session_id=memory.session_id)
    page = await _latest(call, request.namespace, _TURNS_READ, session)
    others = (turn.id for turn in page.memories if _utterance(turn) != _utterance(memory))
    return page.revision, next(others, "")


def _utterance(turn: Memory) -> tuple[str, str, int]:
    return turn.text, turn.speaker, turn.role


def _is_reworded(stored: Memory, request: WriteRequest, reply: WriteResponse) -> bool:
    (sent,) = request.memories
    is_as_sent = stored.text == sent.text if sent.text else stored.experience == sent.experience
    return stored.version != reply.results[0].version and not is_as_sent


async def _still_stands(call: Call, namespace: str, memory: Memory) -> bool:
    """Whether it was said just now, and nothing has been said against it since."""
    age = now_micros() - micros_of(memory.update_time)
    if memory.state != STATE_ACTIVE or age > _RETRY_WINDOW_MICROS:
        return False
    if memory.kind == KIND_TURN:
        return True
    page = await _latest(call, namespace, _LATER_MEMORIES_READ)
    said, others = _last_said(memory), list(page.memories)
    has_all = not page.next_page_token or micros_of(others[-1].create_time) <= said
    if page.next_page_token:  # An old preference that is said again keeps its place in the order.
        preferences = Filter(kinds=[KIND_PREFERENCE])
        others += (await _latest(call, namespace, MAX_PAGE_SIZE, preferences)).memories
    later = [each for each in others if _last_said(each) > said]
    if has_all and not later:
        return True
    return not await asyncio.to_thread(_may_be_overtaken, memory, later, has_all)


def _last_said(memory: Memory) -> int:
    """Not update_time, which feedback moves too."""
    repeats = (each.event_time for each in memory.evidence[-1:])
    return max(map(micros_of, [memory.create_time, *repeats]))


def _may_be_overtaken(memory: Memory, later: list[Memory], has_all: bool) -> bool:
    # The language rules are slow to load, and `rearview mcp` seldom needs them.
    from rearview_server.api.mcp.contradictions import assertions_of, is_contradicted

    held = assertions_of(memory)
    return bool(held) and (not has_all or is_contradicted(held, later))


async def _latest(
    call: Call, namespace: str, count: int, conditions: Filter | None = None
) -> ListResponse:
    request = ListRequest(
        namespace=namespace, filter=conditions, page_size=count, newest_first=True
    )
    page: ListResponse = await call("List", request)
    return page


async def _find(call: Call, namespace: str, memory_id: str) -> Memory | None:
    if not memory_id:
        return None
    try:
        found: GetResponse = await call("Get", GetRequest(namespace=namespace, id=memory_id))
    except CallError as error:
        if error.reason != errors_pb2.ERROR_REASON_MEMORY_NOT_FOUND:
            raise
        return None
    return found.memory


async def _write(call: Call, request: WriteRequest, key: str) -> WriteResponse:
    keyed = WriteRequest(idempotency_key=key)
    keyed.MergeFrom(request)  # A copy, since the server changes the request that it is given.
    reply: WriteResponse = await call("Write", keyed)
    return reply


def _key(*parts: Message | str | int) -> str:
    digest = blake2b(digest_size=16)
    for part in parts:
        if isinstance(part, Message):
            data = part.SerializeToString(deterministic=True)
        else:
            data = str(part).encode()
        digest.update(len(data).to_bytes(8) + data)
    return f"mcp-{digest.hexdigest()}"
