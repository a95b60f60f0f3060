"""The blocking client."""

import threading
import time
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import grpc

from rearview import (
    _context_calls,
    _job_calls,
    _learning_calls,
    _memory_calls,
    _namespace_calls,
    _search_calls,
)
from rearview._base import Attempts, BaseClient, Call
from rearview._channel import channel_options
from rearview._paging import Pager
from rearview._results import Page
from rearview._signatures import describe

P = ParamSpec("P")
T = TypeVar("T")

_opening = threading.Lock()


def _method(
    build: Callable[Concatenate[BaseClient, P], Call[T]],
) -> Callable[Concatenate["Client", P], T]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._run(build(self, *args, **kwargs))

    describe(method, build)
    return method


def _listing(
    build: Callable[Concatenate[BaseClient, P], Call[Page[T]]],
) -> Callable[Concatenate["Client", P], Pager[T]]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Pager[T]:
        return Pager(self._run, build(self, *args, **kwargs))

    describe(method, build, pager=Pager)
    return method


class Client(BaseClient):
    """A connection to a Rearview server. Make one and share it: it is safe across threads.

    >>> client = rearview.Client(namespace="alice")
    >>> client.write("I live in Berlin")
    >>> client.search("where do I live?")[0].text
    """

    _channel: grpc.Channel | None = None

    write = _method(_memory_calls.write)
    search = _method(_search_calls.search)
    explore = _method(_search_calls.explore)
    get = _method(_memory_calls.get)
    list = _listing(_memory_calls.list_memories)
    update = _method(_memory_calls.update)
    delete = _method(_memory_calls.delete)
    reflect = _method(_job_calls.reflect)
    get_job = _method(_job_calls.get_job)
    commit_experience = _method(_learning_calls.commit_experience)
    feedback = _method(_learning_calls.feedback)
    archive = _method(_learning_calls.archive)
    restore = _method(_learning_calls.restore)
    build_context = _method(_context_calls.build_context)
    chat = _method(_context_calls.chat)
    configure_namespace = _method(_namespace_calls.configure_namespace)
    get_namespace = _method(_namespace_calls.get_namespace)
    list_namespaces = _listing(_namespace_calls.list_namespaces)
    delete_namespace = _method(_namespace_calls.delete_namespace)

    def close(self) -> None:
        """Close the connection. Calls in flight fail."""
        with _opening:
            self._closed = True
        if self._channel is not None:
            self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def _run(self, call: Call[T]) -> T:
        return call.read(self._send(call))

    def _send(self, call: Call[Any]) -> Any:
        attempts = Attempts(self, call)
        while True:
            try:
                reply = call.bind(self._open())(call.request, timeout=attempts.time_left())
            except grpc.RpcError as failure:
                time.sleep(attempts.pause_or_raise(failure))
            else:
                attempts.succeeded()
                return reply

    def _open(self) -> grpc.Channel:
        with _opening:
            self._require_open()
            if self._channel is None:
                self._channel = grpc.insecure_channel(self.address, channel_options(self.address))
            return self._channel
