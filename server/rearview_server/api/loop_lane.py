"""Runs brief work on the event loop itself, which spares it two hand-overs between threads."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from rearview_server.api.lines import Line

_Result = TypeVar("_Result")

_SLICE_SECONDS = 0.02
_QUIET_SECONDS = 0.0003


class LoopLane:
    """gRPC hands over one call for each turn of the loop, and keeps the rest where none can count
    them. So after a slice of unbroken work, the lane lets in all that have come. They then wait in
    its own line, or are refused.
    """

    def __init__(self) -> None:
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._line = Line()
        self._is_open = True
        self._worked_seconds = self._last_work = self._last_arrival = 0.0

    async def run(
        self, work: Callable[[], _Result], most_wait_seconds: float = math.inf
    ) -> _Result:
        if not self._is_open:
            await self._await_turn(most_wait_seconds)
        start = time.monotonic()
        try:
            return work()
        finally:
            self._count(start)

    async def _await_turn(self, most_wait_seconds: float) -> None:
        self._last_arrival = time.monotonic()
        self._line.check_wait(most_wait_seconds)
        self._waiting.append(turn := asyncio.get_running_loop().create_future())
        self._line.join(turn)
        await turn

    def _count(self, start: float) -> None:
        now = time.monotonic()
        # A loop with time to spare has no backlog.
        rested = start - self._last_work - 2 * (now - start)
        self._worked_seconds = max(self._worked_seconds - max(rested, 0), 0) + now - start
        self._last_work = now
        if self._is_open and self._worked_seconds > _SLICE_SECONDS:
            self._is_open = False
            asyncio.get_running_loop().call_soon(self._advance)

    def _advance(self) -> None:
        """Runs once in each turn of the loop, for as long as the lane is closed to newcomers."""
        now = time.monotonic()
        if self._worked_seconds > _SLICE_SECONDS:
            is_quiet = now > max(self._last_arrival, self._last_work) + _QUIET_SECONDS
            if is_quiet or now > self._last_work + _SLICE_SECONDS:
                self._worked_seconds = 0
        elif not self._waiting:
            self._is_open = True
            return
        else:
            self._line.leave(turn := self._waiting.popleft())
            if not turn.cancelled():
                turn.set_result(None)
        asyncio.get_running_loop().call_soon(self._advance)
