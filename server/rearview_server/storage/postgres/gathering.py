"""Decides whether a head check should wait a moment for more calls to share it.

gRPC hands the event loop one call at a time, and a near database answers before the next. So even
under load each call would make a check of its own, unless the first waits while the rest come in.
"""

import asyncio
from collections.abc import Callable

_WINDOW_SECONDS, _MOST_WINDOWS = 0.002, 3
_BUSY_GAP_SECONDS = 0.01
# A lone caller gains nothing by a wait, and seldom pays for one.
_MOST_WAITS_IN_VAIN, _CHECKS_BETWEEN_TRIES = 4, 128


class Gathering:
    def __init__(self, count_waiting: Callable[[], int], send: Callable[[], None]) -> None:
        self._count_waiting, self._send = count_waiting, send
        self._loop = asyncio.get_running_loop()
        self._last_sent, self._last_count = 0.0, 0
        self._checks_until_try = self._waits_in_vain = 0

    def begin(self) -> None:
        is_busy = self._loop.time() < self._last_sent + _BUSY_GAP_SECONDS * self._last_count
        if is_busy and self._checks_until_try <= 0:
            self._wait(self._count_waiting(), _MOST_WINDOWS)
        else:
            self._checks_until_try -= 1
            self._end()

    def _wait(self, count: int, windows: int) -> None:
        self._loop.call_later(_WINDOW_SECONDS, self._look, count, windows - 1)

    def _look(self, count_before: int, windows: int) -> None:
        if (count := self._count_waiting()) > count_before and windows:
            self._wait(count, windows)
            return
        self._waits_in_vain = 0 if count > 1 else self._waits_in_vain + 1
        if self._waits_in_vain >= _MOST_WAITS_IN_VAIN:
            self._checks_until_try = _CHECKS_BETWEEN_TRIES
        self._end()

    def _end(self) -> None:
        self._last_sent, self._last_count = self._loop.time(), self._count_waiting()
        self._send()
