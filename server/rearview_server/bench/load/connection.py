"""A cheap channel to a server: requests and replies are bytes, and nothing is retried."""

import asyncio
import selectors
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, TypeVar

import grpc
from google.protobuf.message import Message

from rearview import Tls
from rearview._channel import Endpoint
from rearview._headers import key_header, namespace_header, resolve_key

_Result = TypeVar("_Result")

SETUP_SECONDS = 600
_ADMIN_RPCS = {"ConfigureNamespace", "GetNamespace", "DeleteNamespace", "ListJobs"}


class BenchError(Exception):
    """Why a run cannot go on, in words for a person."""


@dataclass(frozen=True, slots=True)
class Call:
    rpc: str
    namespace: str
    request: bytes
    fault_in: Callable[[bytes], str] | None = None
    """Names what is wrong with a reply whose status is OK, if anything is."""


EMPTY_CALL = Call("Check", "", b"")


class Connection:
    def __init__(self, address: str, tls: Tls | bool = False, api_key: str | None = "") -> None:
        """An `api_key` of None is read from the environment."""
        self._endpoint = Endpoint(address, tls)
        self._key = key_header(resolve_key(api_key))

    async def __aenter__(self) -> Self:
        self._channel = self._endpoint.aio_channel()
        self._method = cache(self._open_method)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._channel.close()

    async def send(self, call: Call, timeout: float = SETUP_SECONDS) -> bytes:
        # Only a proxy reads these, and one that does also wants a key.
        headers = self._key and self._key + namespace_header(call.namespace)
        reply: bytes = await self._method(call.rpc)(
            call.request, timeout=timeout, metadata=headers or None
        )
        return reply

    async def ask(self, rpc: str, request: Message) -> bytes:
        namespace = getattr(request, "namespace", "")
        return await self.send(Call(rpc, namespace, request.SerializeToString()))

    def _open_method(self, rpc: str) -> Any:
        return self._channel.unary_unary(_path(rpc))


def run_to_end(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Ctrl-C cancels the work, and is raised once that has cleaned up."""
    # Other selectors, and uvloop, round a timer to a millisecond, which would count as latency.
    with asyncio.Runner(
        loop_factory=lambda: asyncio.SelectorEventLoop(selectors.SelectSelector())
    ) as runner:
        try:
            return runner.run(work)
        except grpc.aio.AioRpcError as error:
            raise BenchError(f"a call failed with {error.code().name}: {error.details()}") from None


def _path(rpc: str) -> str:
    if rpc == EMPTY_CALL.rpc:
        return f"/grpc.health.v1.Health/{rpc}"
    return f"/rearview.v1.{'Admin' if rpc in _ADMIN_RPCS else 'Memory'}Service/{rpc}"
