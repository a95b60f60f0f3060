"""The asyncio client's write stream: tasks around an Outbox."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import suppress
from typing import Any, Self

import grpc

from rearview._base import BaseClient
from rearview._errors import FailedPreconditionError, RearviewError
from rearview._memory import Batch
from rearview._outbox import GRACE_SECONDS, Link, Outbox, Wait
from rearview._results import WriteResult
from rearview._transport import Start

_END = object()


class AsyncWriteStream(AsyncIterator[WriteResult]):
    """As WriteStream, for `async for` and `async with`. Cancelling a wait on it ends it."""

    def __init__(self, pump: "AsyncPump") -> None:
        # The tasks hold the pump and not this, so a stream that is dropped gets closed.
        self._pump = pump

    @property
    def unacknowledged(self) -> list[Batch]:
        """The batches that were drawn, and whose acknowledgements you have not taken."""
        return self._pump.unacknowledged()

    async def __anext__(self) -> WriteResult:
        if (result := await self._pump.next_result()) is None:
            raise StopAsyncIteration
        return result

    async def aclose(self) -> None:
        """Stop. The unacknowledged batches may or may not be stored."""
        self._pump.close()
        await self._pump.join()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    def __del__(self) -> None:
        self._pump.close_soon()


class AsyncPump:
    """Draws, sends and reads replies in a task each, so that the consumer waits on none of them."""

    def __init__(
        self,
        client: BaseClient,
        start: Start,
        source: Iterator[object] | AsyncIterator[object],
        namespace: str | None,
        timeout: float | None,
    ) -> None:
        self._error_for = client._error_for
        self._start = start
        self._source = source
        self._changed = asyncio.Event()
        self._outbox = Outbox(client, namespace, timeout, self._changed.set)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._rpc: Any = None

    async def next_result(self) -> WriteResult | None:
        try:
            result = await self._take_steps()
        except BaseException as error:
            self._outbox.stop()
            try:
                if isinstance(error, Exception):
                    await self._until(lambda: not self._outbox.drawing, GRACE_SECONDS)
            finally:
                self._outbox.fail(error)
                self.interrupt()
            raise
        if result is None:
            self.close()
        return result

    def unacknowledged(self) -> list[Batch]:
        return self._outbox.unacknowledged()

    def close(self) -> None:
        self._outbox.close()
        self.interrupt()

    def close_soon(self) -> None:
        """For the garbage collector, which may run in any thread, and after the loop has ended."""
        if self._loop is not None and self._tasks:
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self.close)

    def interrupt(self) -> None:
        self._outbox.stop()
        rpc, self._rpc = self._rpc, None
        if rpc is not None:
            rpc.cancel()
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()

    async def join(self) -> None:
        # The source itself may be what closes the stream.
        if others := self._tasks - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=GRACE_SECONDS)

    async def _take_steps(self) -> WriteResult | None:
        if self._loop is None:
            self._loop = asyncio.get_running_loop()
            self._spawn(self._draw())
        while isinstance(step := self._outbox.step(), Link | Wait):
            if isinstance(step, Wait):
                with suppress(TimeoutError):
                    async with asyncio.timeout(step.seconds):
                        await self._news()
            else:
                self._open(step)
        return step

    async def _draw(self) -> None:
        source = self._source
        while True:
            await self._until(self._outbox.may_draw)
            if not self._outbox.begin_draw():
                return
            try:
                if isinstance(source, AsyncIterator):
                    given = await anext(source, _END)
                else:
                    given = next(source, _END)
                if given is _END:
                    self._outbox.end_source()
                else:
                    self._outbox.add(self._outbox.pack(given))
            except asyncio.CancelledError:
                self._outbox.end_source(FailedPreconditionError("The source was cancelled."))
                raise
            except Exception as error:
                self._outbox.end_source(error)
            # Lets this batch go out while the next is made, even if the source never awaits.
            await asyncio.sleep(0)

    def _open(self, link: Link) -> None:
        try:
            rpc = self._rpc = self._start(None, link.headers)
        except RearviewError as error:
            self._outbox.end_link(link, error)
            return
        sender = self._spawn(self._send(link, rpc))
        # If a write failed after the status had come, grpc.aio would put INTERNAL in its place.
        rpc.add_done_callback(lambda _: sender.cancel())
        self._spawn(self._receive(link, rpc))

    async def _send(self, link: Link, rpc: Any) -> None:
        # Why a write failed is for the reader to find out.
        with suppress(grpc.RpcError, asyncio.InvalidStateError, grpc.aio.BaseError):
            while True:
                await self._until(lambda: self._outbox.may_send(link))
                if (request := self._outbox.next_request(link)) is None:
                    break
                await rpc.write(request)
            await rpc.done_writing()

    async def _receive(self, link: Link, rpc: Any) -> None:
        error = None
        try:
            async for reply in rpc:
                if not self._outbox.acknowledge(link, reply):
                    return
        except grpc.RpcError as failure:
            error = self._error_for(failure)
        finally:
            rpc.cancel()
            self._outbox.end_link(link, error)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work, name="rearview-stream")
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _news(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def _until(self, holds: Callable[[], bool], seconds: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not holds():
                    await self._news()
