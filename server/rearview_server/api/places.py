"""Bounds how many calls of one sort are in progress, and the bytes of their requests."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from rearview.v1 import errors_pb2
from rearview_server.errors import CallError
from rearview_server.limits import KIB

_SMALL_BYTES = 64 * KIB


class Places:
    """For the event loop alone."""

    def __init__(self, limit: int, sort: str, flag: str, most_bytes: float = math.inf) -> None:
        self._limit, self._most_bytes = limit, most_bytes
        self._refusal = f"the server has its limit of {limit:,} {sort} ({flag}): retry later"
        self.taken = self._taken_bytes = 0

    @contextmanager
    def taking_one(self, size: int = 0) -> Iterator[None]:
        if self.taken >= self._limit:
            raise CallError(errors_pb2.ERROR_REASON_OVERLOADED, self._refusal)
        # So that bulk writes shut out no search.
        if size > _SMALL_BYTES and self._taken_bytes + size > self._most_bytes:
            raise CallError(
                errors_pb2.ERROR_REASON_OVERLOADED,
                f"the server is at work on {self._taken_bytes:,} bytes of requests: retry later",
            )
        self.taken += 1
        self._taken_bytes += size
        try:
            yield
        finally:
            self.taken -= 1
            self._taken_bytes -= size
