"""Serves each unary RPC as POST /v1/<its name in snake case>."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from rearview_server.api.http.bodies import Bodies, BodyError
from rearview_server.api.http.json_replies import error_response, reply_response
from rearview_server.api.http.json_requests import read_request
from rearview_server.api.http.json_text import most_body_bytes
from rearview_server.api.http.naming import UNARY_METHODS, path_of
from rearview_server.api.reception import Reception
from rearview_server.errors import CallError, invalid, quote
from rearview_server.limits import KIB
from rearview_server.settings import Settings

_Result = TypeVar("_Result")

_MOST_BYTES_ON_THE_LOOP = 32 * KIB


def rpc_routes(reception: Reception, settings: Settings) -> list[Route]:
    door = _Door(reception, settings)
    return [Route(path_of(it), partial(door.serve, it), methods=["POST"]) for it in UNARY_METHODS]


class _Door:
    def __init__(self, reception: Reception, settings: Settings) -> None:
        self._reception = reception
        self._limits = settings.limits
        self._bodies = Bodies(settings)

    async def serve(self, method: MethodDescriptor, http: Request) -> Response:
        authorization = http.headers.get("authorization", "")
        try:
            async with self._reception.receiving("http", method.name, authorization) as visit:
                _check_no_query(http)
                share = visit.caller.allowance.body_bytes
                async with self._bodies.reading(http, most_body_bytes(self._limits), share) as body:
                    request_type = GetMessageClass(method.input_type)
                    read = partial(read_request, request_type, body, self._limits)
                    request = await _run(read, len(body))
                    reply = await visit.call(request, request.ByteSize())
                    return await _run(partial(reply_response, reply), reply.ByteSize())
        except BodyError as error:
            return error_response(error, error.status, error.headers)
        except CallError as error:
            # Its frames hold the request, in a cycle.
            return error_response(error.with_traceback(None))


def _check_no_query(http: Request) -> None:
    for name in http.query_params:
        raise invalid("request", f"has {quote(name)} in its URL: fields go in the JSON body")


async def _run(work: Callable[[], _Result], size: int) -> _Result:
    """A large translation would hold up every other call."""
    return work() if size <= _MOST_BYTES_ON_THE_LOOP else await asyncio.to_thread(work)
