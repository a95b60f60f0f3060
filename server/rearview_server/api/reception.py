"""The way in for every call, by any door: its key is checked, and it is counted and run."""

import asyncio
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, aclosing, asynccontextmanager
from typing import Any, Literal

from google.protobuf.message import Message

from rearview_server.access.caller import Caller
from rearview_server.access.keyring import Keyring
from rearview_server.access.rules import check_request, check_rpc
from rearview_server.access.weights import weight_of
from rearview_server.api.errors import code_of, for_caller
from rearview_server.api.operations import Operations
from rearview_server.api.parsing import check_request_size
from rearview_server.api.places import Places
from rearview_server.api.pools import TENANT
from rearview_server.errors import CallError, server_stopping
from rearview_server.limits import KIB
from rearview_server.settings import Settings
from rearview_server.telemetry.access_log import AccessLog
from rearview_server.telemetry.call import Call
from rearview_server.telemetry.call_meter import CallMeter

Door = Literal["grpc", "http", "mcp"]
Send = Callable[[Message], Awaitable[None]]

_LARGEST_REQUESTS_AT_ONCE = 16
# Smaller requests are bounded by their number alone, so that bulk writes shut out no search.
_SMALL_BYTES = 64 * KIB


class Reception:
    def __init__(self, operations: Operations, keyring: Keyring, settings: Settings) -> None:
        self.operations, self.keyring, self.limits = operations, keyring, settings.limits
        self.meter = CallMeter(AccessLog(settings.access_log))
        most_bytes = _LARGEST_REQUESTS_AT_ONCE * settings.max_request_bytes
        self.calls = Places(
            settings.max_concurrent_calls, "calls", "--max-concurrent-calls", most_bytes
        )
        # Streams stay open for days. Counted with calls, idle ones would shut the calls out.
        self.streams = Places(settings.max_streams, "streams", "--max-streams", most_bytes)

    async def identify(self, authorization: str) -> Caller:
        freshness = self.operations.freshness
        if freshness is not None and self.keyring.may_be_new(authorization):
            await freshness.reach(())
        return self.keyring.identify(authorization)

    @asynccontextmanager
    async def receiving(
        self, door: Door, rpc: str, authorization: str, is_sequel: bool = False
    ) -> AsyncIterator["Visit"]:
        """Spans a call or a stream, from before its request is read. Raises only CallError.

        A sequel is a later step of what its caller sees as one call. It counts against the key's
        rate, but is not refused for it.
        """
        is_stream = rpc in self.operations.streams_by_rpc
        call = self.meter.begin(door, rpc, is_stream)
        try:
            caller = await self.identify(authorization)
            call.key_id = caller.key_id
            TENANT.set("" if caller.grants.administer_server else caller.key_id)
            allowance = caller.allowance
            if not is_sequel:
                allowance.rate.check()
            with (allowance.streams if is_stream else allowance.calls).taking():
                allowance.rate.charge(1)
                check_rpc(caller.grants, rpc)
                yield Visit(self, caller, call)
            call.code = "OK"
        except Exception as error:
            raise _noted(call, for_caller(error, rpc)) from None
        finally:
            self.meter.end(call)

    def note_refusal(self, door: Door, error: CallError) -> None:
        """For a request that is turned away before it has named an RPC."""
        _noted(call := self.meter.begin(door, "unknown", is_stream=False), error)
        self.meter.end(call)

    @property
    def is_at_work(self) -> bool:
        return bool(self.calls.taken or self.operations.is_writing)


def _noted(call: Call, error: CallError) -> CallError:
    call.code, call.reason = code_of(error).name, error.reason_name
    return error


class Visit:
    """One call or stream, whose caller is known. A size is that of a request in protobuf."""

    def __init__(self, reception: Reception, caller: Caller, call: Call) -> None:
        self._reception, self._operations = reception, reception.operations
        self.caller, self.rpc, self._call = caller, call.rpc, call

    async def call(self, request: Message, size: int, seconds_left: float | None = None) -> Any:
        places = self._reception.calls
        self._check(request, size)
        with places.taking_one(), self._hold(places, size):
            self.caller.allowance.rate.charge(weight_of(self.rpc, request, size) - 1)
            return await self._operations.unary(self.rpc, self.caller)(request, seconds_left)

    async def stream(self, request: Message, size: int, send: Send) -> None:
        self._check(request, size)
        await self._send_replies(request, send)

    async def stream_both_ways(
        self, requests: AsyncIterable[tuple[Message, int]], send: Send
    ) -> None:
        """For an RPC that answers each request once, in order."""
        rate = self.caller.allowance.rate
        unanswered: deque[ExitStack] = deque()
        has_ended = False

        async def admitted() -> AsyncIterator[Message]:
            paid = 1  # By opening the stream.
            async for request, size in requests:
                if has_ended:  # The read ahead may outrun its own cancellation.
                    return
                self._check(request, size)
                unanswered.append(self._hold(self._reception.streams, size))
                # A fast sender is held back, not refused, which would end its stream.
                while not paid and (seconds := rate.seconds_to_wait()):
                    await asyncio.sleep(seconds)
                rate.charge(weight_of(self.rpc, request, size) - paid)
                paid = 0
                await self._operations.catch_up(self.caller, request)
                yield request

        async def answer(reply: Message) -> None:
            unanswered.popleft().close()
            await send(reply)

        try:
            await self._send_replies(admitted(), answer)
        finally:
            has_ended = True
            for held in unanswered:
                held.close()

    async def _send_replies(self, request: object, send: Send) -> None:
        operation = self._operations.streams_by_rpc[self.rpc]
        with self._reception.streams.taking_one():
            await self._operations.catch_up(self.caller, request)
            async with self.caller.while_key_holds(), aclosing(operation(request)) as replies:
                async for reply in replies:
                    await send(reply)

    def _check(self, request: Message, size: int) -> None:
        self._call.namespace = getattr(request, "namespace", "")
        self.caller.check_key()  # Again, as a request may be long in coming.
        if self._operations.is_draining:
            raise server_stopping()
        check_request_size(size, self._reception.limits)
        check_request(self.caller.grants, self.rpc, request, self._reception.limits)

    def _hold(self, places: Places, size: int) -> ExitStack:
        if size <= _SMALL_BYTES:
            return ExitStack()
        with ExitStack() as held:
            held.enter_context(self.caller.allowance.request_bytes.taking(size))
            held.enter_context(places.holding(size))
            return held.pop_all()
