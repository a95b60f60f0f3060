"""Bounds how many calls of one sort are in progress."""

from collections.abc import Iterator
from contextlib import contextmanager

from rearview.v1 import errors_pb2
from rearview_server.errors import CallError


class Places:
    """For the event loop alone."""

    def __init__(self, limit: int, sort: str, flag: str) -> None:
        self._limit = limit
        self._refusal = f"the server has its limit of {limit:,} {sort} ({flag}): retry later"
        self.taken = 0

    @contextmanager
    def taking_one(self) -> Iterator[None]:
        if self.taken >= self._limit:
            raise CallError(errors_pb2.ERROR_REASON_OVERLOADED, self._refusal)
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1
