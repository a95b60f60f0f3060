"""Serves the operations as the gRPC services that the protos declare."""

import logging
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from rearview.v1 import admin_service_pb2, errors_pb2, memory_service_pb2
from rearview_server.api.errors import status_of
from rearview_server.api.operations import Operation, Operations
from rearview_server.api.parsing import parse_request
from rearview_server.errors import CallError
from rearview_server.limits import Limits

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

    async def handle(data: bytes, context: Any) -> bytes:
        try:
            request = parse_request(request_type, data, limits)
            reply: Message = await operation(request, context.time_remaining())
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
