"""The bookkeeping of a write stream, which does no I/O, so that both clients can share it.

Three parties call on an Outbox, one at a time: whoever draws from the source, the gRPC call that
carries the batches, and the consumer, whose steps also open calls and judge failures.
"""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from google.protobuf.message import Message

from rearview import _memory_calls
from rearview import _values as values
from rearview._base import BaseClient, Call, key_or_new
from rearview._decode_memory import json_object
from rearview._errors import (
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    RearviewError,
    client_closed,
    timed_out,
)
from rearview._headers import Headers
from rearview._memory import Batch, Memory
from rearview._results import WriteResult
from rearview._retries import Attempts
from rearview.v1 import memory_pb2

_WINDOW = 8
# How long an ending stream waits for the call to end, or for a batch that is being drawn.
GRACE_SECONDS = 1.0


@dataclass
class Parcel:
    """A batch that has been drawn. `call` is the Write that it stands for, or why there is none."""

    batch: Batch
    call: Call[WriteResult] | InvalidArgumentError
    reply: Message | None = None

    def as_drawn(self) -> Batch:
        """The source may since have refilled a list or dict, so those come from the request."""
        if not isinstance(self.call, Call):
            return self.batch
        request: Any = self.call.request
        given = (item for item, _ in values.items(self.batch.memories, "memories"))
        return replace(self.batch, memories=list(map(_as_sent, given, request.memories)))


def _as_sent(given: Any, sent: memory_pb2.Memory) -> Any:
    if not isinstance(given, Memory):
        return given
    copies: dict[str, Any] = {
        "tags": list(sent.tags),
        "entities": list(sent.entities),
        "source_ids": list(sent.source_ids),
        "vector": list(sent.vector),
        "metadata": json_object(sent.metadata),
    }
    return replace(given, **{k: v for k, v in copies.items() if getattr(given, k) is not None})


@dataclass
class Link:
    """One gRPC call. As a step, it asks the consumer to open that call."""

    headers: Headers
    unsent: deque[Parcel]
    sent: deque[Parcel] = field(default_factory=deque)


@dataclass(frozen=True)
class Wait:
    """A step that asks the consumer to wait for news, for at most so long."""

    seconds: float | None


class Outbox:
    def __init__(
        self,
        client: BaseClient,
        namespace: str | None,
        timeout: float | None,
        notify: Callable[[], None],
    ) -> None:
        self._client = client
        self._namespace = client._namespace_for(namespace)
        self._timeout = client._timeout_for(timeout, slow=True)
        self._notify = notify
        # The batches whose acknowledgements the consumer has not taken.
        self._window: deque[Parcel] = deque()
        self._link: Link | None = None
        self._link_failure: RearviewError | None = None
        self._attempts: Attempts | None = None
        self._pause_ends = 0.0
        self._grace_ends: float | None = None
        self._source_ended = False
        self._source_error: BaseException | None = None
        self._error: BaseException | None = None
        self._closed = False
        self._stopped = False
        self.drawing = False

    # The source's side.

    def may_draw(self) -> bool:
        """Whether begin_draw() has an answer yet."""
        return self._stopped or self._source_ended or len(self._window) < _WINDOW

    def begin_draw(self) -> bool:
        """Whether to draw a batch. If so, add() or end_source() must follow."""
        self.drawing = not (self._stopped or self._source_ended)
        return self.drawing

    def pack(self, given: Any) -> Parcel:
        """Touches no state, so that a large batch can be encoded with no lock held."""
        batch = given if isinstance(given, Batch) else Batch(given)
        try:
            batch = replace(
                batch,
                namespace=self._namespace if batch.namespace is None else batch.namespace,
                idempotency_key=key_or_new(batch.idempotency_key),
            )
            if batch.memories is None:
                raise values.wrong_type("memories", "a string, a Memory or a list of them", None)
            # Copied, since the source may refill its list, and an iterator serves only once.
            copied = [item for item, _ in values.items(batch.memories, "memories")]
            batch = replace(batch, memories=copied)
            return Parcel(batch, _memory_calls.write(self._client, **vars(batch)))
        except InvalidArgumentError as error:
            error.idempotency_key = batch.idempotency_key
            return Parcel(batch, error)

    def add(self, parcel: Parcel) -> None:
        self.drawing = False
        self._window.append(parcel)
        if not isinstance(parcel.call, Call):
            self._source_ended = True
        elif self._link is not None:
            self._link.unsent.append(parcel)
        self._notify()

    def end_source(self, error: BaseException | None = None) -> None:
        self.drawing, self._source_ended, self._source_error = False, True, error
        self._notify()

    # The gRPC call's side.

    def may_send(self, link: Link) -> bool:
        """Whether next_request() has an answer yet."""
        return link is not self._link or bool(link.unsent) or self._source_ended

    def next_request(self, link: Link) -> Message | None:
        """None ends the requests."""
        if link is not self._link or not link.unsent:
            return None
        parcel = link.unsent.popleft()
        link.sent.append(parcel)
        assert isinstance(parcel.call, Call)
        return parcel.call.request

    def acknowledge(self, link: Link, reply: Message) -> bool:
        """Returns whether to go on reading."""
        if not link.sent:
            self.end_link(link, InternalError("The server acknowledged more than was sent."))
        if link is not self._link:
            return False
        link.sent.popleft().reply = reply
        self._client._has_answered = True
        self._notify()
        return True

    def end_link(self, link: Link, error: RearviewError | None) -> None:
        if link is not self._link:
            return
        self._link = None
        # With nothing owed, nothing is lost: the next batch opens another call.
        if link.sent or link.unsent:
            self._link_failure = error or InternalError(
                "The server ended the stream before it had acknowledged every batch."
            )
        self._notify()

    # The consumer's side.

    def step(self) -> WriteResult | Link | Wait | None:
        """What the consumer gets or must do next. None is the end. Raises the stream's error."""
        if self._closed:
            return None
        if self._error is not None:
            raise self._error
        if not self._window:
            return self._step_when_idle()
        head = self._window[0]
        if not isinstance(head.call, Call):
            raise head.call
        if head.reply is None:
            return self._step_towards_reply(head.call)
        self._window.popleft()
        self._attempts = None
        self._notify()
        return self._client._read(head.call, head.reply)

    def stop(self) -> None:
        """Nothing more is drawn or sent."""
        self._stopped, self._link = True, None
        self._notify()

    def close(self) -> None:
        self._closed = True
        self.stop()

    def fail(self, error: BaseException) -> None:
        """Keeps what ended a step for later steps, which must not pass for a clean end."""
        if not isinstance(error, Exception):
            error = FailedPreconditionError("The stream was interrupted.")
        if isinstance(error, RearviewError) and error is not self._source_error:
            error.unacknowledged = self.unacknowledged()
        self._error = error

    def unacknowledged(self) -> list[Batch]:
        return [parcel.as_drawn() for parcel in self._window]

    def _step_when_idle(self) -> Wait | None:
        if not self._source_ended or self._source_error is not None:
            self._client._require_open()
        if self._source_error is not None:
            raise self._source_error
        if not self._source_ended:
            return Wait(None)
        # Left to end by itself, the call is not logged as cancelled.
        self._grace_ends = self._grace_ends or time.monotonic() + GRACE_SECONDS
        grace = self._grace_ends - time.monotonic()
        return Wait(grace) if self._link is not None and grace > 0 else None

    def _step_towards_reply(self, call: Call[WriteResult]) -> Link | Wait:
        # The clock starts only now, so that neither a slow source nor a slow consumer counts.
        if self._attempts is None:
            self._attempts = Attempts(self._client, self._timeout, call.idempotency_key)
        failure, self._link_failure = self._link_failure, None
        if self._client._closed:
            failure = client_closed()
        elif self._link is not None and self._attempts.expired():
            failure = timed_out(self._client.address)
        if failure is not None:
            self._pause_ends = time.monotonic() + self._attempts.pause_or_raise(failure)
        if self._link is not None:
            return Wait(self._attempts.time_left())
        if (pause := self._pause_ends - time.monotonic()) > 0:
            return Wait(pause)
        sendable = deque(parcel for parcel in self._window if isinstance(parcel.call, Call))
        self._link = Link(self._client.headers(call.namespace), sendable)
        return self._link
