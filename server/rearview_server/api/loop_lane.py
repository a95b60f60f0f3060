"""Runs brief work on the event loop itself, which spares it two hand-overs between threads."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from typing import TypeVar

import faiss

from rearview_server.api.lines import Line

_Result = TypeVar("_Result")

_SLICE_SECONDS, _LONGEST_LISTEN_SECONDS = 0.015, 0.025
# Calls that come faster than this were waiting, or else are more than the loop can serve.
_WINDOW_SECONDS, _BUSY_WINDOW_ARRIVALS = 0.002, 3


class LoopLane:
    """gRPC hands over one call in every few turns of the loop, and keeps the rest unseen.

    So after each slice of work the lane listens: it lets in all that have come. They then wait in
    a line, or are refused.
    """

    def __init__(self) -> None:
        faiss.omp_set_num_threads(1)  # For this thread, or FAISS would keep others spinning.
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._line = Line()
        self._is_open = True
        self._worked_seconds = self._last_work = 0.0
        self._arrivals = 0

    def note_arrival(self) -> None:
        """Of a call that will come to the lane, at once or later."""
        self._arrivals += 1

    async def run(
        self, work: Callable[[], _Result], most_wait_seconds: float = math.inf
    ) -> _Result:
        if not self._is_open:
            self._line.check_wait(most_wait_seconds)
            self._waiting.append(turn := asyncio.get_running_loop().create_future())
            self._line.join(turn)
            try:
                await turn
            except asyncio.CancelledError:
                if not turn.cancelled():  # It had just been given the turn.
                    self._pass_turn()
                raise
        start = time.monotonic()
        try:
            return work()
        finally:
            self._count(start)

    def _count(self, start: float) -> None:
        if start > self._last_work + 2 * _LONGEST_LISTEN_SECONDS:  # A rest leaves no backlog.
            self._worked_seconds = 0
        self._last_work = time.monotonic()
        self._worked_seconds += self._last_work - start
        if self._worked_seconds > _SLICE_SECONDS:
            self._worked_seconds = self._arrivals = 0
            self._is_open = False
            asyncio.get_running_loop().call_later(_WINDOW_SECONDS, self._listen)
        elif not self._is_open:
            self._pass_turn()

    def _listen(self) -> None:
        has_time = time.monotonic() < self._last_work + _LONGEST_LISTEN_SECONDS
        arrivals, self._arrivals = self._arrivals, 0
        if has_time and arrivals >= _BUSY_WINDOW_ARRIVALS:
            asyncio.get_running_loop().call_later(_WINDOW_SECONDS, self._listen)
        else:
            self._pass_turn()

    def _pass_turn(self) -> None:
        while self._waiting:
            self._line.leave(turn := self._waiting.popleft())
            if not turn.cancelled():
                turn.set_result(None)
                return
        self._is_open = True
