"""Reads the bodies of HTTP requests, bounded in number, size and silence."""

import asyncio
from http import HTTPStatus

from starlette.requests import ClientDisconnect, Request

from rearview.v1 import errors_pb2
from rearview_server.api.places import Places
from rearview_server.errors import CallError
from rearview_server.settings import Settings


class BodyError(CallError):
    """The body was not read to its end, so the connection can serve no other request."""

    def __init__(
        self, status: HTTPStatus, reason: errors_pb2.ErrorReason.ValueType, problem: str
    ) -> None:
        super().__init__(reason, problem, "request")
        self.status = status
        self.headers = {"Connection": "close"}


class Bodies:
    def __init__(self, settings: Settings) -> None:
        self.places = Places(settings.max_concurrent_calls, "calls", "--max-concurrent-calls")
        """For whoever holds a body, so that slow senders leave the calls' own places free."""
        self._silence_seconds = 2 * settings.keepalive_seconds

    async def read(self, request: Request, most_bytes: int) -> bytes:
        chunks, body = request.stream(), bytearray()
        declared = int(request.headers.get("content-length", 0))
        try:
            while max(declared, len(body)) <= most_bytes:
                async with asyncio.timeout(self._silence_seconds):
                    chunk = await anext(chunks, None)
                if chunk is None:
                    return bytes(body)
                body += chunk
        except (ClientDisconnect, TimeoutError):
            raise BodyError(
                HTTPStatus.REQUEST_TIMEOUT,
                errors_pb2.ERROR_REASON_INVALID_FIELD,
                f"stopped coming after {len(body):,} bytes",
            ) from None
        raise BodyError(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            errors_pb2.ERROR_REASON_LIMIT_EXCEEDED,
            f"is over the limit of {most_bytes:,} bytes of JSON",
        )
