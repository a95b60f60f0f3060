"""What the two clients share: their settings, and the rules for deadlines and retries."""

import os
import random
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import grpc
from google.protobuf.message import Message

from rearview import _values as values
from rearview._channel import resolve_address
from rearview._errors import FailedPreconditionError, UnavailableError, from_rpc, invalid

T = TypeVar("T")

_READ_TIMEOUT = 30.0
_WRITE_TIMEOUT = 300.0
# A server that has never answered is most likely not there. One that has may be restarting.
_RETRY_TIMEOUT_BEFORE_CONTACT = 2.0
_RETRY_TIMEOUT = 10.0
_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0
# gRPC's deadline overflows on a huge timeout, and the call then fails at once.
_LONGEST_TIMEOUT = 365 * 86400.0


@dataclass(frozen=True)
class Call(Generic[T]):
    """A call that is ready to be sent, by either client."""

    method: str
    request: Message
    reply_type: type[Message]
    read: Callable[[Any], T]
    timeout: float
    # Whether sending it twice does no harm, even with no idempotency key.
    repeatable: bool = False

    def bind(self, channel: grpc.Channel | grpc.aio.Channel) -> Any:
        return channel.unary_unary(
            f"/rearview.v1.{self.method}",
            request_serializer=type(self.request).SerializeToString,
            response_deserializer=self.reply_type.FromString,
        )


class BaseClient:
    def __init__(
        self,
        address: str | None = None,
        namespace: str | None = None,
        *,
        timeout: float | None = None,
        write_timeout: float | None = None,
        retry_timeout: float | None = None,
    ) -> None:
        """Nothing is connected until the first call.

        Args:
            address: HOST:PORT. Defaults to REARVIEW_ADDRESS, or else 127.0.0.1:50051.
            namespace: For calls that name none. Defaults to REARVIEW_NAMESPACE, or else "default".
            timeout: Seconds for a call, retries included. Defaults to 30, and 300 for a change.
            write_timeout: In place of `timeout`, for changes, and for calls that wait on a job or a
                model: chat, and a search with `rewrite` or `rerank`.
            retry_timeout: Seconds to keep trying an unavailable server; 0 never retries. Defaults
                to 2 until the server has answered once, and to 10 from then on.
        """
        if namespace is None:
            namespace = os.environ.get("REARVIEW_NAMESPACE") or "default"
        timeout = values.seconds(timeout, "timeout")
        write_timeout = values.seconds(write_timeout, "write_timeout")
        self._address = resolve_address(address)
        self._namespace = values.text(namespace, "namespace")
        self._read_timeout = timeout or _READ_TIMEOUT
        self._write_timeout = write_timeout or timeout or _WRITE_TIMEOUT
        self._retry_timeout = values.number(retry_timeout, "retry_timeout")
        if self._retry_timeout is not None and self._retry_timeout < 0:
            raise invalid("retry_timeout", "must not be negative")
        self._has_answered = False
        self._closed = False

    @property
    def address(self) -> str:
        return self._address

    @property
    def namespace(self) -> str:
        return self._namespace

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._address!r}, namespace={self._namespace!r})"

    def _namespace_for(self, given: str | None) -> str:
        # An empty name goes on to be refused: a missing user id must not land in the default.
        return self._namespace if given is None else values.text(given, "namespace")

    def _timeout_for(self, given: float | None, *, slow: bool = False) -> float:
        default = self._write_timeout if slow else self._read_timeout
        return min(values.seconds(given, "timeout") or default, _LONGEST_TIMEOUT)

    def _retry_window(self) -> float:
        if self._retry_timeout is not None:
            return self._retry_timeout
        return _RETRY_TIMEOUT if self._has_answered else _RETRY_TIMEOUT_BEFORE_CONTACT

    def _require_open(self) -> None:
        if self._closed:
            raise FailedPreconditionError("The client is closed.")


def key_or_new(given: str | None) -> str:
    return values.text(given, "idempotency_key") or uuid.uuid4().hex


class Attempts:
    """The tries of one call: how long each may take, and whether another follows."""

    def __init__(self, client: BaseClient, call: Call[Any]) -> None:
        self._client = client
        self._key: str | None = getattr(call.request, "idempotency_key", None)
        self._may_retry = call.repeatable or bool(self._key)
        self._deadline = time.monotonic() + call.timeout
        self._first_failure: float | None = None
        self._pause = _FIRST_PAUSE

    def time_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0.001)

    def succeeded(self) -> None:
        self._client._has_answered = True

    def pause_or_raise(self, failure: grpc.RpcError) -> float:
        """The seconds to wait before the next try. Raises the typed error if there is none."""
        error = from_rpc(failure, self._client.address)
        error.idempotency_key = self._key
        self._client._has_answered |= error.reason is not None
        now = time.monotonic()
        if self._first_failure is None:
            self._first_failure = now
        # Jitter keeps a fleet from coming back all at once.
        pause = self._pause * random.uniform(0.5, 1)
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        give_up = min(self._deadline, self._first_failure + self._client._retry_window())
        # Another try of a failing LLM may take a minute and cost tokens: the caller decides.
        passing = isinstance(error, UnavailableError) and error.reason != "LLM_UNAVAILABLE"
        if passing and self._may_retry and now + pause < give_up:
            return pause
        raise error from failure
