"""Serves the operations as the gRPC services that the protos declare."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from rearview_server.api.errors import for_caller, status_of
from rearview_server.api.operations import Operations
from rearview_server.api.parsing import parse_request
from rearview_server.api.services import SERVICES
from rearview_server.limits import Limits


def add_services(server: grpc.aio.Server, operations: Operations, limits: Limits) -> None:
    for service in SERVICES:
        handlers = {it.name: _Rpc(it, operations, limits).handler() for it in service.methods}
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(service.full_name, handlers)]
        )


class _Rpc:
    def __init__(self, method: MethodDescriptor, operations: Operations, limits: Limits) -> None:
        self._method, self._operations = method, operations
        self._parse = partial(parse_request, GetMessageClass(method.input_type), limits=limits)

    def handler(self) -> Any:
        if self._method.client_streaming:
            return grpc.stream_stream_rpc_method_handler(self._serve_stream)
        if self._method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(self._serve_stream)
        return grpc.unary_unary_rpc_method_handler(self._serve_call)

    async def _serve_call(self, data: bytes, context: Any) -> bytes:
        operation = self._operations.by_rpc[self._method.name]
        try:
            with self._operations.calls.taking_one(len(data)):
                reply: Message = await operation(self._parse(data), context.time_remaining())
            return reply.SerializeToString()
        except Exception as error:
            await self._abort(context, error)

    async def _serve_stream(self, data: Any, context: Any) -> None:
        try:
            async with aclosing(self._replies(data, context)) as replies:
                async for reply in replies:
                    await context.write(reply)
        except grpc.aio.InternalError:
            # The peer went while a send was waiting. gRPC would log that as a fault.
            raise asyncio.CancelledError from None

    async def _replies(self, data: Any, context: Any) -> AsyncGenerator[bytes, None]:
        operation = self._operations.streams_by_rpc[self._method.name]
        try:
            with self._operations.streams.taking_one():
                if self._method.client_streaming:
                    request: object = (self._parse(each) async for each in data)
                else:
                    request = self._parse(data)
                async with aclosing(operation(request)) as replies:
                    async for reply in replies:
                        yield reply.SerializeToString()
        except Exception as error:
            await self._abort(context, error)

    async def _abort(self, context: Any, error: Exception) -> NoReturn:
        status = status_of(for_caller(error, self._method.name))
        await context.abort(status.code, status.details, status.trailing_metadata)
        raise AssertionError("abort returned")
