"""The watches of both clients: the reading and waiting around a WatchPosition."""

import asyncio
import threading
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import suppress
from typing import Any, Self

import grpc

from rearview._changes import Change
from rearview._transport import Start, is_task_cancelled
from rearview._watch_position import WatchPosition


class _Connection:
    """The gRPC call of the moment. The client interrupts it when it closes."""

    def __init__(
        self, position: WatchPosition, start: Start, woken: threading.Event | asyncio.Event
    ) -> None:
        self._position = position
        self._start = start
        self._woken = woken
        self._rpc: Any = None

    def rpc(self) -> Any:
        if (rpc := self._rpc) is None:
            rpc = self._rpc = self._start(self._position.request, self._position.headers)
            # Another thread may have come too early to find this call.
            if self._woken.is_set():
                rpc.cancel()
        return rpc

    def drop(self) -> None:
        rpc, self._rpc = self._rpc, None
        if rpc is not None:
            rpc.cancel()

    def interrupt(self) -> None:
        self._woken.set()
        self.drop()


class Watch(Iterator[Change]):
    """The changes of `Client.watch`. Iteration waits for the next, and ends once it is closed."""

    def __init__(self, position: WatchPosition, start: Start) -> None:
        self._position = position
        self._woken = threading.Event()
        self._connection = _Connection(position, start, self._woken)

    @property
    def revision(self) -> int:
        """The last revision of which you have had every change. At first, where it starts."""
        return self._position.revision

    def __next__(self) -> Change:
        while self._position.is_open():
            if (change := self._position.take()) is not None:
                return change
            self._advance()
        raise StopIteration

    def close(self) -> None:
        """Stop watching. Any thread may call it."""
        self._position.closed = True
        self._connection.interrupt()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def _begin(self) -> Self:
        while not self._position.started and self._position.is_open():
            self._advance()
        return self

    def _advance(self) -> None:
        failure = None
        try:
            if (reply := self._read()) is not None:
                self._position.receive(reply)
                return
        # gRPC raises ValueError if the channel was closed between two reads.
        except (grpc.RpcError, ValueError) as error:
            failure = error
        except BaseException:
            # After Ctrl-C the call cannot be read again, but the watch can resume.
            self._connection.drop()
            raise
        self._connection.drop()
        self._woken.wait(self._position.pause_or_raise(failure))

    def _read(self) -> Any:
        rpc = self._connection.rpc()
        if (seconds := self._position.time_to_start()) is None:
            return next(rpc, None)
        # A deadline on the call itself would end the watch.
        timer = threading.Timer(seconds, rpc.cancel)
        timer.daemon = True
        timer.start()
        try:
            return next(rpc, None)
        finally:
            timer.cancel()


class AsyncWatch(AsyncIterator[Change]):
    """As Watch, for `async for`. It starts when it is awaited, entered or first iterated.

    Cancelling a wait for a change, as a timeout does, loses nothing: the next wait resumes.
    """

    def __init__(self, position: WatchPosition, start: Start) -> None:
        self._position = position
        self._loop: asyncio.AbstractEventLoop | None = None
        self._woken = asyncio.Event()
        self._connection = _Connection(position, start, self._woken)

    @property
    def revision(self) -> int:
        """The last revision of which you have had every change. At first, where it starts."""
        return self._position.revision

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __anext__(self) -> Change:
        while self._position.is_open():
            if (change := self._position.take()) is not None:
                return change
            await self._advance()
        raise StopAsyncIteration

    async def aclose(self) -> None:
        """Stop watching. Any task may call it."""
        self._position.closed = True
        self._connection.interrupt()

    async def __aenter__(self) -> Self:
        while not self._position.started and self._position.is_open():
            await self._advance()
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    def __del__(self) -> None:
        # The garbage collector may run in any thread, and after the loop has ended.
        if self._loop is not None:
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._connection.drop)

    async def _advance(self) -> None:
        self._loop = asyncio.get_running_loop()
        failure = None
        try:
            async with asyncio.timeout(self._position.time_to_start()):
                reply = await self._connection.rpc().read()
            if reply is not grpc.aio.EOF:
                self._position.receive(reply)
                return
        except (grpc.RpcError, TimeoutError) as error:
            failure = error
        except asyncio.CancelledError:
            self._connection.drop()
            if is_task_cancelled():
                raise
        self._connection.drop()
        pause = self._position.pause_or_raise(failure)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), pause)
