"""The calls that make a prompt. Each is written once here, and becomes a method of both clients."""

from datetime import datetime

from rearview import _decode_context as decode
from rearview import _values as values
from rearview._base import BaseClient, Call, key_or_new
from rearview._context import ChatResult, Context
from rearview._memory import Strings
from rearview._zones import zone_of
from rearview.v1 import context_pb2 as pb


def build_context(
    self: BaseClient,
    query: str | None = None,
    *,
    session_id: str | None = None,
    max_tokens: int | None = None,
    shared_namespaces: Strings | None = None,
    reference_time: datetime | None = None,
    time_zone: str | None = None,
    peek: bool = False,
    allow_stale: bool = False,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[Context]:
    """Assemble what an agent should have in its prompt, within `max_tokens` (4,000).

    That is core memory, the session's summary, latest turns and entities, and the memories and
    experiences that bear on `query`, which defaults to the session's last user turn. With `peek`,
    they do not count as used, and the call leaves no trace. `allow_stale` is as for `search`.
    """
    request = pb.BuildContextRequest(
        namespace=self._namespace_for(namespace),
        session_id=values.text(session_id, "session_id"),
        query=values.text(query, "query"),
        max_tokens=values.integer(max_tokens, "max_tokens"),
        shared_namespaces=values.texts(shared_namespaces, "shared_namespaces"),
        reference_time=values.timestamp(reference_time, "reference_time"),
        time_zone=values.text(time_zone, "time_zone") or zone_of(reference_time),
        peek=bool(peek),
        allow_stale=bool(allow_stale),
    )
    return Call(
        "MemoryService/BuildContext",
        request,
        pb.BuildContextResponse,
        decode.context,
        self._timeout_for(timeout),
    )


def chat(
    self: BaseClient,
    text: str,
    *,
    session_id: str | None = None,
    speaker: str | None = None,
    assistant_name: str | None = None,
    instructions: str | None = None,
    max_context_tokens: int | None = None,
    max_answer_tokens: int | None = None,
    shared_namespaces: Strings | None = None,
    time_zone: str | None = None,
    idempotency_key: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[ChatResult]:
    """Have the server's LLM answer from memory, and store both turns.

    With no `session_id` it starts a conversation. `instructions`, such as a persona, are not
    stored. Raises FailedPreconditionError if the server has no LLM.
    """
    request = pb.ChatRequest(
        namespace=self._namespace_for(namespace),
        session_id=values.text(session_id, "session_id"),
        text=values.text(text, "text"),
        speaker=values.text(speaker, "speaker"),
        assistant_name=values.text(assistant_name, "assistant_name"),
        instructions=values.text(instructions, "instructions"),
        max_context_tokens=values.integer(max_context_tokens, "max_context_tokens"),
        max_answer_tokens=values.integer(max_answer_tokens, "max_answer_tokens"),
        shared_namespaces=values.texts(shared_namespaces, "shared_namespaces"),
        time_zone=values.text(time_zone, "time_zone"),
        idempotency_key=key_or_new(idempotency_key),
    )
    return Call(
        "MemoryService/Chat",
        request,
        pb.ChatResponse,
        decode.chat,
        self._timeout_for(timeout, slow=True),
    )
