"""Serves the operations as the gRPC services that the protos declare."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn
from urllib.parse import unquote

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from rearview_server.api.errors import status_of
from rearview_server.api.opening import Opening
from rearview_server.api.parsing import parse_request
from rearview_server.api.reception import Reception
from rearview_server.api.services import SERVICES
from rearview_server.errors import CallError
from rearview_server.limits import Limits
from rearview_server.telemetry.arrivals import REQUEST_ID_HEADER, Arrival, current_arrival


def add_services(server: grpc.aio.Server, opening: Opening[Reception], limits: Limits) -> None:
    server.add_generic_rpc_handlers([_Services(opening, limits)])


class _Services(grpc.GenericRpcHandler):
    def __init__(self, opening: Opening[Reception], limits: Limits) -> None:
        self._rpcs = {
            f"/{service.full_name}/{method.name}": _Rpc(method, opening, limits)
            for service in SERVICES
            for method in service.methods
        }

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
        rpc = self._rpcs.get(handler_call_details.method)
        return rpc and rpc.handler_for(handler_call_details.invocation_metadata)


class _Rpc:
    def __init__(
        self, method: MethodDescriptor, opening: Opening[Reception], limits: Limits
    ) -> None:
        self._method, self._name, self._opening = method, method.name, opening
        request_type = GetMessageClass(method.input_type)
        self._parse = partial(parse_request, request_type, limits=limits)
        self._stream: Any = grpc.stream_stream_rpc_method_handler(self._serve_stream)
        self._unread_call: Any = grpc.stream_unary_rpc_method_handler(self._serve_call)
        self._read_call: Any = grpc.unary_unary_rpc_method_handler(
            self._serve_call, request_deserializer=lambda data: [data]
        )

    def handler_for(self, metadata: Any) -> Any:
        """gRPC is told that a call takes a stream, or it would read before the key is checked.

        That costs about 50 microseconds, which an administrator's calls are spared.
        """
        if self._method.server_streaming:
            return self._stream
        if (reception := self._opening.opened) is not None:
            with suppress(CallError):
                caller = reception.keyring.identify(dict(metadata).get("authorization", ""))
                if caller.grants.administer_server:
                    return self._read_call
        return self._unread_call

    async def _serve_call(self, given: object, context: Any) -> bytes:
        """A request that gRPC has read comes in a list, so that this frame can let go of it."""
        try:
            return await self._answer(given if isinstance(given, list) else [], context)
        except CallError as error:
            await _abort(context, error)

    async def _answer(self, read: list[bytes], context: Any) -> bytes:
        """The request stays out of the frame that aborts, which gRPC keeps in a cycle."""
        data = read.pop() if read else None
        authorization = _note_arrival(context).headers.get("authorization", "")
        reception = self._opening.opened or await self._opening.wait(context.time_remaining())
        async with reception.receiving("grpc", self._name, authorization) as visit:
            request, size = await self._read_one(context, data)
            reply: Message = await visit.call(request, size, context.time_remaining())
            return reply.SerializeToString()

    async def _serve_stream(self, _: object, context: Any) -> None:
        try:
            await self._answer_stream(context)
        except CallError as error:
            await _abort(context, error)

    async def _answer_stream(self, context: Any) -> None:
        async def send(reply: Message) -> None:
            try:
                await context.write(reply.SerializeToString())
            except grpc.aio.InternalError:
                # The peer went while a send was waiting. gRPC would log that as a fault.
                raise asyncio.CancelledError from None

        authorization = _note_arrival(context).headers.get("authorization", "")
        reception = self._opening.opened or await self._opening.wait(context.time_remaining())
        async with reception.receiving("grpc", self._name, authorization) as visit:
            if self._method.client_streaming:
                await visit.stream_both_ways(self._read_each(context), send)
            else:
                await visit.stream(*await self._read_one(context), send)

    async def _read_each(self, context: Any) -> AsyncIterator[tuple[Message, int]]:
        """gRPC's own iterator would keep the last request, in the same cycle."""
        while (data := await context.read()) is not grpc.aio.EOF:
            yield self._parse(data), len(data)

    async def _read_one(self, context: Any, read: bytes | None = None) -> tuple[Message, int]:
        data: Any = await context.read() if read is None else read
        if data is grpc.aio.EOF:
            raise asyncio.CancelledError  # The call has ended already.
        return self._parse(data), len(data)


def _note_arrival(context: Any) -> Arrival:
    """The id goes back in a trailer. A header would cost each call another send."""
    arrival = Arrival(dict(context.invocation_metadata()), partial(_peer_of, context))
    current_arrival.set(arrival)
    context.set_trailing_metadata(((REQUEST_ID_HEADER, arrival.request_id),))
    return arrival


def _peer_of(context: Any) -> str:
    """gRPC gives "ipv4:10.0.0.7:51234" or "ipv6:%5B::1%5D:51234"."""
    return unquote(context.peer()).partition(":")[2].rpartition(":")[0].strip("[]")


async def _abort(context: Any, error: CallError) -> NoReturn:
    status = status_of(error.with_traceback(None))  # Its frames hold the request, in a cycle.
    trailers = (*status.trailing_metadata, *context.trailing_metadata())
    try:
        await context.abort(status.code, status.details, trailers)
    except grpc.aio.InternalError:
        raise asyncio.CancelledError from None
    raise AssertionError("abort returned")
