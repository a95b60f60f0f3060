"""The request of a watch. It is written once here, and becomes a method of both clients."""

from collections.abc import Iterable

from rearview import _decode as decode
from rearview import _encode as encode
from rearview import _values as values
from rearview._base import BaseClient, Call
from rearview._changes import Change
from rearview._enums import Kind
from rearview.v1 import watch_pb2


def watch(
    self: BaseClient,
    *,
    after_revision: int | None = None,
    kinds: Kind | str | Iterable[Kind | str] | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[Change]:
    """Follow a namespace's changes, each once and in order, until the watch is closed.

    It gives those after `after_revision`, or else from now on, and resumes by itself if the
    connection breaks. `timeout` is for the server to confirm the start, after which nothing that
    you write is missed. Raises OutOfRangeError if the changes asked for are no longer kept.
    """
    request = watch_pb2.WatchRequest(
        namespace=self._namespace_for(namespace),
        after_revision=values.optional_integer(after_revision, "after_revision", 64),
        kinds=encode.kinds(kinds, "kinds"),
    )
    return Call(
        "MemoryService/Watch",
        request,
        watch_pb2.WatchResponse,
        decode.change,
        self._timeout_for(timeout),
    )
