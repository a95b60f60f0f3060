"""The block: what Memory flushes goes in as turns, and a context comes out."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, Self, TypeAlias

from llama_index.core.async_utils import asyncio_run
from llama_index.core.base.llms.types import ChatMessage, MessageRole
from llama_index.core.memory import BaseMemoryBlock, Memory
from llama_index.core.utils import get_tokenizer
from pydantic import ConfigDict, Field, PrivateAttr, model_validator

from rearview import Client, Context
from rearview.adapters._text import MAX_QUERY_BYTES, head
from rearview.adapters.llamaindex._messages import text_of
from rearview.adapters.llamaindex._outbox import Outbox, turns_of
from rearview.adapters.llamaindex._template import escaped

_Build: TypeAlias = Callable[..., Context]


class _Recalled(str):
    """A context that can be built again. Memory gives atruncate the text, but not its query."""

    build: _Build

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        # A copy must not take the connection along.
        return str, (str(self),)


class RearviewMemoryBlock(BaseMemoryBlock[str]):
    """Stores the messages that a Memory flushes, and recalls what bears on the latest ones.

    >>> block = RearviewMemoryBlock(namespace="alice")
    >>> memory = Memory.from_defaults(session_id="s1", memory_blocks=[block])

    Attributes:
        client: Defaults to Client().
        namespace: Defaults to the client's.
        shared_namespaces: Further namespaces to recall from.
        max_tokens: The most that it adds to a prompt.
        query_messages: How many of the user's latest messages make the query.
        tokenizer_fn: Counts tokens. If the Memory has its own, give the same.
        priority: As for any block. With 0, Memory never truncates it.
    """

    # A misspelt `namespace` must not fall back on another user's.
    model_config = ConfigDict(extra="forbid")

    name: str = "rearview"
    priority: int = 1
    client: Client = Field(default_factory=Client, exclude=True)
    namespace: str = ""
    shared_namespaces: list[str] | str | None = None
    max_tokens: int = Field(default=2000, ge=1, le=500_000)
    query_messages: int = Field(default=2, ge=1)
    tokenizer_fn: Callable[[str], list[Any]] = Field(default_factory=get_tokenizer, exclude=True)

    _outbox: Outbox = PrivateAttr(default_factory=Outbox)

    @model_validator(mode="after")
    def _default_to_the_clients_namespace(self) -> Self:
        """Only if it is left out. None or "" is most likely a missing user id, and is refused."""
        if "namespace" not in self.model_fields_set:
            self.namespace = self.client.namespace
        return self

    async def aend_session(self, memory: Memory) -> list[str]:
        """Store the messages that `memory` has not flushed yet, and have Rearview reflect.

        As in a flush, they leave its chat history for all its blocks. Returns the jobs' ids.
        """
        session_id = memory.session_id
        count = await memory.sql_store.count_messages(session_id)
        messages = await memory.sql_store.archive_oldest_messages(session_id, count)
        others = [block for block in memory.memory_blocks if block is not self and messages]
        await asyncio.gather(
            self.aput(messages, session_id=session_id),
            *(
                it.aput(messages, from_short_term_memory=True, session_id=session_id)
                for it in others
            ),
        )
        ended = await asyncio.to_thread(
            self.client.write, session_id=session_id, end_session=True, namespace=self.namespace
        )
        return ended.job_ids

    def end_session(self, memory: Memory) -> list[str]:
        """As aend_session, for blocking code."""
        job_ids: list[str] = asyncio_run(self.aend_session(memory))
        return job_ids

    async def atruncate(self, content: str, tokens_to_truncate: int) -> str | None:
        """Builds a smaller context. Cutting the text would drop the best part, and the fence."""
        if tokens_to_truncate <= 0:
            return content
        if not isinstance(content, _Recalled):
            return None
        room = len(self.tokenizer_fn(content)) - tokens_to_truncate
        return await asyncio.to_thread(self._within, content.build, room) or None

    async def _aput(self, messages: list[ChatMessage]) -> None:
        turns = turns_of(messages, self.name)
        await asyncio.to_thread(self._outbox.send, self.client, self.namespace, turns)

    async def _aget(self, messages: list[ChatMessage] | None = None, **block_kwargs: Any) -> str:
        asked = [message for message in messages or () if message.role == MessageRole.USER]
        # The latest comes first, so that it survives if the query must be cut.
        latest = [text_of(message, self.name) for message in asked[::-1][: self.query_messages]]
        build = partial(
            self.client.build_context,
            head("\n".join(latest).strip(), MAX_QUERY_BYTES),
            session_id=block_kwargs.get("session_id"),
            shared_namespaces=self.shared_namespaces,
            namespace=self.namespace,
        )
        return await asyncio.to_thread(self._within, build, self.max_tokens)

    def _within(self, build: _Build, room: int) -> str:
        """The server only estimates tokens, so its budget shrinks until the tokenizer agrees."""
        budget = room
        while budget > 0:
            context = build(max_tokens=budget)
            # One recall is one use, however often it is built.
            build = partial(build, peek=True)
            recalled = _Recalled(escaped(context.text, self.name))
            recalled.build = build
            tokens = len(self.tokenizer_fn(recalled)) if recalled else 0
            if tokens <= room:
                return recalled
            budget = int(context.tokens * min(room / tokens, 0.95))
        return ""
