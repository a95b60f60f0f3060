"""Calls that wait their turn, and the refusal of one that would wait too long."""

import time
from collections import OrderedDict

from rearview.v1 import errors_pb2
from rearview_server.errors import CallError

# A line this short is never too long, however slow its calls: a few bulk Writes are no overload.
_ALWAYS_ADMITTED = 64


class Line:
    """For the event loop alone."""

    def __init__(self) -> None:
        self._waiting: OrderedDict[object, tuple[float, int]] = OrderedDict()
        self._served = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def join(self, call: object) -> None:
        self._waiting[call] = time.monotonic(), self._served

    def leave(self, call: object) -> None:
        self._served += self._waiting.pop(call, None) is not None

    def drop(self, call: object) -> None:
        """For a call that gave up, which says nothing of the line's pace."""
        self._waiting.pop(call, None)

    def check_wait(self, most_seconds: float) -> None:
        """Refuses a newcomer, if the pace at which the line has moved would keep it for longer."""
        if len(self._waiting) < _ALWAYS_ADMITTED:
            return
        since, served_then = next(iter(self._waiting.values()))
        waited = time.monotonic() - since
        expected = len(self._waiting) * waited / (self._served - served_then + 1)
        # A pause of a moment is no measure of the pace.
        if waited > most_seconds / 2 and expected > most_seconds:
            raise CallError(
                errors_pb2.ERROR_REASON_OVERLOADED,
                f"the server is overloaded: {len(self._waiting):,} calls are waiting, and this one"
                f" would wait over {most_seconds:.2g} s (--max-wait-seconds, or half of its"
                " deadline): retry later",
            )
