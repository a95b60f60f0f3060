"""Serves the operations as the gRPC services that the protos declare."""

import logging
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from rearview.v1 import admin_service_pb2, errors_pb2, memory_service_pb2
from rearview_server.api.errors import status_of
from rearview_server.api.operations import Operation, Operations
from rearview_server.errors import CallError, invalid
from rearview_server.limits import Limits
from rearview_server.validation.fields import check_at_most

log = logging.getLogger(__name__)

SERVICES = (
    memory_service_pb2.DESCRIPTOR.services_by_name["MemoryService"],
    admin_service_pb2.DESCRIPTOR.services_by_name["AdminService"],
)


def add_services(server: grpc.aio.Server, operations: Operations, limits: Limits) -> None:
    for service in SERVICES:
        handlers = {
            method.name: _handler(method, operations.by_rpc[method.name], limits)
            for method in service.methods
        }
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(service.full_name, handlers)]
        )


def _handler(method: MethodDescriptor, operation: Operation, limits: Limits) -> Any:
    request_type = GetMessageClass(method.input_type)

    # It parses the request itself, as gRPC would answer a malformed one with INTERNAL.
    async def handle(data: bytes, context: Any) -> bytes:
        try:
            check_at_most("request", len(data), limits.max_request_bytes, "bytes")
            reply: Message = await operation(_parse(request_type, data), context.time_remaining())
            return reply.SerializeToString()
        except CallError as error:
            status = status_of(error)
        except Exception:
            log.exception("%s failed", method.name)
            message = f"{method.name} met a fault in the server, whose log has the details"
            status = status_of(CallError(errors_pb2.ERROR_REASON_INTERNAL, message))
        await context.abort(status.code, status.details, status.trailing_metadata)
        raise AssertionError("abort returned")

    return grpc.unary_unary_rpc_method_handler(handle)


def _parse(request_type: type[Message], data: bytes) -> Message:
    try:
        request = request_type.FromString(data)
    except DecodeError:
        raise invalid(
            "request",
            f"is not a valid {request_type.DESCRIPTOR.name}: look for a string that is not UTF-8,"
            " such as a lone surrogate, or for metadata nested too deeply",
        ) from None
    # Unknown fields would be stored and served without ever having been checked.
    request.DiscardUnknownFields()
    return request
