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

_SLICE_SECONDS = 0.02
# gRPC's own thread may need this core to hand over the next call, so a quiet turn sleeps.
_QUIET_TURNS, _QUIET_TURN_SECONDS = 5, 0.00005


class LoopLane:
    """gRPC hands over one call for each turn of the loop, and keeps the rest where none can count
    them. So after a slice of unbroken work, the lane lets in all that have come. They then wait in
    its own line, or are refused.
    """

    def __init__(self) -> None:
        faiss.omp_set_num_threads(1)  # For this thread, or FAISS would keep others spinning.
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._line = Line()
        self._is_open = True
        self._worked_seconds = self._last_work = 0.0
        self._quiet_turns = 0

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
        self._quiet_turns = 0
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
        if self._worked_seconds > _SLICE_SECONDS:
            if self._quiet_turns:
                time.sleep(_QUIET_TURN_SECONDS)
            self._quiet_turns += 1
            has_listened_long = time.monotonic() > self._last_work + 2 * _SLICE_SECONDS
            if self._quiet_turns > _QUIET_TURNS or has_listened_long:
                self._worked_seconds = self._quiet_turns = 0
        elif not self._waiting:
            self._is_open = True
            return
        else:
            self._line.leave(turn := self._waiting.popleft())
            if not turn.cancelled():
                turn.set_result(None)
        asyncio.get_running_loop().call_soon(self._advance)
