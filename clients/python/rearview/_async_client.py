"""The asyncio client."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import grpc

from rearview import (
    _context_calls,
    _job_calls,
    _learning_calls,
    _memory_calls,
    _namespace_calls,
    _search_calls,
)
from rearview._base import Attempts, BaseClient, Call
from rearview._channel import channel_options
from rearview._paging import AsyncPager
from rearview._results import Page
from rearview._signatures import describe

P = ParamSpec("P")
T = TypeVar("T")


def _method(
    build: Callable[Concatenate[BaseClient, P], Call[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(build(self, *args, **kwargs))

    describe(method, build)
    return method


def _listing(
    build: Callable[Concatenate[BaseClient, P], Call[Page[T]]],
) -> Callable[Concatenate["AsyncClient", P], AsyncPager[T]]:
    def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> AsyncPager[T]:
        return AsyncPager(self._run, build(self, *args, **kwargs))

    describe(method, build, pager=AsyncPager)
    return method


class AsyncClient(BaseClient):
    """Client, for asyncio: await each call, and iterate over listings with `async for`.

    It can be made before the event loop starts, and serves one loop at a time.
    """

    _channel: grpc.aio.Channel | None = None
    _loop: asyncio.AbstractEventLoop | None = None

    write = _method(_memory_calls.write)
    search = _method(_search_calls.search)
    explore = _method(_search_calls.explore)
    get = _method(_memory_calls.get)
    list = _listing(_memory_calls.list_memories)
    update = _method(_memory_calls.update)
    delete = _method(_memory_calls.delete)
    reflect = _method(_job_calls.reflect)
    get_job = _method(_job_calls.get_job)
    commit_experience = _method(_learning_calls.commit_experience)
    feedback = _method(_learning_calls.feedback)
    archive = _method(_learning_calls.archive)
    restore = _method(_learning_calls.restore)
    build_context = _method(_context_calls.build_context)
    chat = _method(_context_calls.chat)
    configure_namespace = _method(_namespace_calls.configure_namespace)
    get_namespace = _method(_namespace_calls.get_namespace)
    list_namespaces = _listing(_namespace_calls.list_namespaces)
    delete_namespace = _method(_namespace_calls.delete_namespace)

    async def aclose(self) -> None:
        """Close the connection. Calls in flight are cancelled."""
        self._closed = True
        channel, self._channel = self._channel, None
        if channel is not None:
            await channel.close(None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def _run(self, call: Call[T]) -> T:
        attempts = Attempts(self, call)
        while True:
            try:
                reply = await call.bind(self._open())(call.request, timeout=attempts.time_left())
            except grpc.RpcError as failure:
                await asyncio.sleep(attempts.pause_or_raise(failure))
            else:
                attempts.succeeded()
                return call.read(reply)

    def _open(self) -> grpc.aio.Channel:
        self._require_open()
        loop = asyncio.get_running_loop()
        # A channel belongs to the loop that made it, and each asyncio.run() starts a new loop.
        if self._channel is None or self._loop is not loop:
            self._channel = grpc.aio.insecure_channel(self.address, channel_options(self.address))
            self._loop = loop
        return self._channel
