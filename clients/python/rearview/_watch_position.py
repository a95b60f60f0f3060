"""The bookkeeping of a watch, which does no I/O, so that both clients can share it."""

import copy
from collections import deque
from typing import Any

import grpc

from rearview._base import BaseClient, Call
from rearview._changes import Change
from rearview._errors import RearviewError, UnavailableError, timed_out
from rearview._retries import Attempts
from rearview.v1 import watch_pb2


class WatchPosition:
    """Where a watch has got to, and what it does about a failure."""

    def __init__(self, client: BaseClient, call: Call[Change]) -> None:
        self._client = client
        self._call = call
        self._attempts: Attempts | None = None
        self._waiting: deque[watch_pb2.Change] = deque()
        self._last_received = (0, -1)
        # The last complete revision that has arrived, and the last that the consumer has had.
        self._complete = 0
        self.revision = 0
        self.request: Any = copy.deepcopy(call.request)
        self.headers = client.headers(call.namespace)
        self.started = False
        self.closed = False

    def is_open(self) -> bool:
        """Whether the watch goes on. Raises if its client was closed under it."""
        if not self.closed:
            self._client._require_open()
        return not self.closed

    def time_to_start(self) -> float | None:
        """How long the next message may take. Only the first has a deadline."""
        return None if self.started else self._tries().time_left()

    def receive(self, reply: watch_pb2.WatchResponse) -> None:
        self.started = self._client._has_answered = True
        self._attempts = None
        for change in reply.changes:
            # A resumed watch repeats the start of a revision that was cut short.
            if (place := (change.revision, change.index)) > self._last_received:
                self._last_received = place
                self._waiting.append(change)
        self.request.after_revision = self._complete = reply.revision
        if not self._waiting:
            self.revision = self._complete

    def take(self) -> Change | None:
        if not self._waiting:
            return None
        change = self._waiting.popleft()
        reached = change.resume_revision if self._waiting else self._complete
        self.revision = max(self.revision, reached)
        return self._client._read(self._call, change)

    def pause_or_raise(self, failure: Exception | None) -> float:
        """The seconds to wait before resuming. `failure` is None if the stream just ended."""
        if self.closed:
            return 0
        error: RearviewError
        if isinstance(failure, TimeoutError) or self._tries().expired():
            error = timed_out(self._client.address)
        elif isinstance(failure, grpc.RpcError):
            error = self._client._error_for(failure)
        else:
            error = UnavailableError(f"The server at {self._client.address} ended the watch.")
        return self._tries().pause_or_raise(error)

    def _tries(self) -> Attempts:
        if self._attempts is None:
            self._attempts = Attempts(self._client, None if self.started else self._call.timeout)
        return self._attempts
