"""Sends calls in a closed loop or at a fixed rate, and times them."""

import asyncio
import gc
import math
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from time import perf_counter

import grpc

from rearview_server.bench.load.connection import SETUP_SECONDS, BenchError, Call, Connection
from rearview_server.bench.load.samples import NOT_SENT, OK, Sample, Samples

MOST_IN_FLIGHT = 4096
_LONGEST_BURST = 16
_SECONDS_TO_CATCH_UP = 1.0


class Callers:
    def __init__(
        self, connection: Connection, timeout: float = 30, most_in_flight: int = MOST_IN_FLIGHT
    ) -> None:
        self._connection, self._timeout, self._most_in_flight = connection, timeout, most_in_flight

    async def closed_loop(self, calls: Iterable[Call], callers: int, seconds: float) -> Samples:
        """Each caller sends its next call when its last is answered."""
        samples, start = Samples(), perf_counter()

        async def send(call: Call) -> None:
            await self._timed(call, perf_counter(), start, samples)

        with _short_collections():
            await _share_out(calls, callers, send, start + seconds)
        samples.seconds = perf_counter() - start
        return samples

    async def fixed_rate(
        self,
        calls: Iterator[Call],
        rate: float,
        seconds: float,
        until: Callable[[], bool] = lambda: False,
    ) -> Samples:
        """Calls fall due evenly, whatever the server does, and are timed from then."""
        samples, start = Samples(), perf_counter()
        in_flight: set[asyncio.Task[None]] = set()
        with _short_collections():
            try:
                for number in range(math.ceil(rate * seconds)):
                    due = start + number / rate
                    if (wait := due - perf_counter()) > 0 or number % _LONGEST_BURST == 0:
                        await asyncio.sleep(wait)
                    if until():
                        seconds = 0
                        break
                    call, now = next(calls), perf_counter()
                    too_late = now > start + seconds + _SECONDS_TO_CATCH_UP
                    if too_late or len(in_flight) >= self._most_in_flight:
                        samples.calls.append(Sample(call.rpc, NOT_SENT, due - start, now - due, 0))
                        continue
                    task = asyncio.create_task(self._timed(call, due, start, samples))
                    in_flight.add(task)
                    task.add_done_callback(in_flight.discard)
            finally:
                await _let_finish(in_flight)
        samples.seconds = max(perf_counter() - start, seconds)
        return samples

    async def _timed(self, call: Call, due: float, start: float, samples: Samples) -> None:
        sent = perf_counter()
        try:
            reply = await self._connection.send(call, self._timeout)
            ended = perf_counter()
            status = (call.fault_in and call.fault_in(reply)) or OK
        except grpc.aio.AioRpcError as error:
            ended, status = perf_counter(), error.code().name
            samples.causes.setdefault(status, error.details() or "")
        samples.calls.append(Sample(call.rpc, status, due - start, sent - due, ended - due))


async def send_all(connection: Connection, calls: Iterable[Call], callers: int = 4) -> None:
    """For work that must all succeed, such as filling a namespace."""

    async def send(call: Call) -> None:
        reply = await connection.send(call, SETUP_SECONDS)
        if call.fault_in and (fault := call.fault_in(reply)):
            raise BenchError(f"the server did not complete a {call.rpc} ({fault}): see its log")

    await _share_out(calls, callers, send, math.inf)


async def _share_out(
    calls: Iterable[Call], callers: int, send: Callable[[Call], Awaitable[None]], end: float
) -> None:
    remaining = iter(calls)

    async def caller() -> None:
        while perf_counter() < end and (call := next(remaining, None)):
            await send(call)

    tasks = [asyncio.create_task(caller()) for _ in range(callers)]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
    finally:
        end = 0
        await _let_finish(tasks)


async def _let_finish(tasks: Collection[asyncio.Task[None]]) -> None:
    """A cancelled Write may still land, and bring back a namespace that was cleaned up."""
    for outcome in await asyncio.gather(*tasks, return_exceptions=True):
        if outcome is not None:
            raise outcome


@contextmanager
def _short_collections() -> Iterator[None]:
    """Keeps the collector from walking the prepared calls: its pause would count as latency."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
