"""Serves each unary RPC as POST /v1/<its name in snake case>."""

import asyncio
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import TypeVar

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from rearview.v1.errors_pb2 import ERROR_REASON_LIMIT_EXCEEDED
from rearview_server.api.errors import for_caller
from rearview_server.api.http.json_replies import error_response, reply_response
from rearview_server.api.http.json_requests import read_request
from rearview_server.api.http.json_text import most_body_bytes
from rearview_server.api.http.naming import UNARY_METHODS, path_of
from rearview_server.api.operations import Operations
from rearview_server.api.places import Places
from rearview_server.errors import CallError, invalid, quote
from rearview_server.limits import KIB
from rearview_server.settings import Settings

_Result = TypeVar("_Result")

_MOST_BYTES_ON_THE_LOOP = 32 * KIB


def rpc_routes(operations: Operations, settings: Settings) -> list[Route]:
    door = _Door(operations, settings)
    return [Route(path_of(it), partial(door.serve, it), methods=["POST"]) for it in UNARY_METHODS]


class _BodyError(Exception):
    """The body was not read to its end, so the connection can serve no other request."""

    def __init__(self, status: HTTPStatus, error: CallError) -> None:
        self.response = error_response(error, status, {"Connection": "close"})


class _Door:
    def __init__(self, operations: Operations, settings: Settings) -> None:
        self._operations = operations
        self._limits = settings.limits
        self._silence_seconds = 2 * settings.keepalive_seconds
        # Apart from the calls' places, which a slow sender must not hold.
        self._requests = Places(settings.max_concurrent_calls, "calls", "--max-concurrent-calls")

    async def serve(self, method: MethodDescriptor, http: Request) -> Response:
        try:
            with self._requests.taking_one():
                _check_no_query(http)
                body = await self._body(http)
                read = partial(read_request, GetMessageClass(method.input_type), body, self._limits)
                reply = await self._operations.call(method.name, await _run(read, len(body)))
                return await _run(partial(reply_response, reply), reply.ByteSize())
        except _BodyError as error:
            return error.response
        except Exception as error:
            return error_response(for_caller(error, method.name))

    async def _body(self, http: Request) -> bytes:
        most, chunks, body = most_body_bytes(self._limits), http.stream(), bytearray()
        declared = int(http.headers.get("content-length", 0))
        try:
            while max(declared, len(body)) <= most:
                async with asyncio.timeout(self._silence_seconds):
                    chunk = await anext(chunks, None)
                if chunk is None:
                    return bytes(body)
                body += chunk
        except (ClientDisconnect, TimeoutError):
            error = invalid("request", f"stopped coming after {len(body):,} bytes")
            raise _BodyError(HTTPStatus.REQUEST_TIMEOUT, error) from None
        problem = f"is over the limit of {most:,} bytes of JSON"
        error = CallError(ERROR_REASON_LIMIT_EXCEEDED, problem, "request")
        raise _BodyError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, error)


def _check_no_query(http: Request) -> None:
    for name in http.query_params:
        raise invalid("request", f"has {quote(name)} in its URL: fields go in the JSON body")


async def _run(work: Callable[[], _Result], size: int) -> _Result:
    """A large translation would hold up every other call."""
    return work() if size <= _MOST_BYTES_ON_THE_LOOP else await asyncio.to_thread(work)
