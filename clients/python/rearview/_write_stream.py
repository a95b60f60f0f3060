"""The blocking client's write stream: threads around an Outbox."""

import contextvars
import threading
from collections.abc import Callable, Iterator
from typing import Any, Self

import grpc

from rearview._base import BaseClient
from rearview._errors import RearviewError
from rearview._memory import Batch
from rearview._outbox import GRACE_SECONDS, Link, Outbox, Wait
from rearview._results import WriteResult
from rearview._transport import Start


class WriteStream(Iterator[WriteResult]):
    """The acknowledgements of `Client.write_stream`: one for each batch, in order."""

    def __init__(self, pump: "Pump") -> None:
        # The threads hold the pump and not this, so a stream that is dropped gets closed.
        self._pump = pump

    @property
    def unacknowledged(self) -> list[Batch]:
        """The batches that were drawn, and whose acknowledgements you have not taken."""
        return self._pump.unacknowledged()

    def __next__(self) -> WriteResult:
        if (result := self._pump.next_result()) is None:
            raise StopIteration
        return result

    def close(self) -> None:
        """Stop, from any thread. The unacknowledged batches may or may not be stored."""
        self._pump.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()


class Pump:
    """Draws in one thread and reads replies in another, so that the consumer waits on neither."""

    def __init__(
        self,
        client: BaseClient,
        start: Start,
        source: Iterator[object],
        namespace: str | None,
        timeout: float | None,
    ) -> None:
        self._error_for = client._error_for
        self._start = start
        self._undrawn: Iterator[object] | None = source
        self._changed = threading.Condition()
        self._outbox = Outbox(client, namespace, timeout, self._changed.notify_all)
        self._rpc: Any = None

    def next_result(self) -> WriteResult | None:
        try:
            result = self._take_steps()
        except BaseException as error:
            self.interrupt()
            with self._changed:
                if isinstance(error, Exception):
                    self._changed.wait_for(lambda: not self._outbox.drawing, GRACE_SECONDS)
                self._outbox.fail(error)
            raise
        if result is None:
            self.close()
        return result

    def unacknowledged(self) -> list[Batch]:
        with self._changed:
            return self._outbox.unacknowledged()

    def close(self) -> None:
        with self._changed:
            self._outbox.close()
        self.interrupt()

    def interrupt(self) -> None:
        with self._changed:
            self._outbox.stop()
            rpc, self._rpc = self._rpc, None
        if rpc is not None:
            rpc.cancel()

    def _take_steps(self) -> WriteResult | None:
        with self._changed:
            source, self._undrawn = self._undrawn, None
            if source is not None:
                _spawn(contextvars.copy_context().run, self._draw, source)
            while isinstance(step := self._outbox.step(), Link | Wait):
                if isinstance(step, Wait):
                    self._changed.wait(step.seconds)
                else:
                    self._open(step)
            return step

    def _draw(self, source: Iterator[object]) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(self._outbox.may_draw)
                if not self._outbox.begin_draw():
                    return
            try:
                parcel = self._outbox.pack(next(source))
            except BaseException as error:
                with self._changed:
                    self._outbox.end_source(None if isinstance(error, StopIteration) else error)
                return
            with self._changed:
                self._outbox.add(parcel)

    def _open(self, link: Link) -> None:
        try:
            self._rpc = self._start(self._requests(link), link.headers)
        except RearviewError as error:
            self._outbox.end_link(link, error)
        else:
            _spawn(self._receive, link, self._rpc)

    def _requests(self, link: Link) -> Iterator[object]:
        """gRPC runs this in a thread of its own."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._outbox.may_send(link))
                request = self._outbox.next_request(link)
            if request is None:
                return
            yield request

    def _receive(self, link: Link, rpc: Any) -> None:
        error = None
        try:
            for reply in rpc:
                with self._changed:
                    if not self._outbox.acknowledge(link, reply):
                        return
        except grpc.RpcError as failure:
            error = self._error_for(failure)
        except ValueError:
            pass  # The channel was closed between two reads, and the consumer sees that it was.
        finally:
            rpc.cancel()
            with self._changed:
                self._outbox.end_link(link, error)


def _spawn(target: Callable[..., object], *arguments: object) -> None:
    # A source that blocks for ever must not keep the process alive.
    threading.Thread(target=target, args=arguments, name="rearview-stream", daemon=True).start()
