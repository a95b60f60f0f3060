"""Pauses work now and then, so that the event loop can take in the calls that gRPC holds.

gRPC hands over one call in every few turns of the loop, and keeps the rest where none can count
them. A loop that shares the GIL with unbroken work takes calls no faster than they are served, and
so would never see a line long enough to refuse one.
"""

import asyncio
import time
from collections.abc import Callable

# Calls that come faster than this were waiting, or else are more than the loop can serve.
_BUSY_CALLS_A_SECOND = 1000


class IntakePause:
    def __init__(
        self, window_seconds: float, longest_seconds: float, resume: Callable[[], None]
    ) -> None:
        self._window_seconds = window_seconds
        self._longest_seconds, self._resume = longest_seconds, resume
        self._arrivals = 0
        self.is_on = False
        self.last_ended = 0.0

    def note_arrival(self) -> None:
        self._arrivals += 1

    def begin(self, is_too_soon: Callable[[], bool] = lambda: False) -> None:
        """It lasts until calls come slowly, or for the longest time. Then the work resumes."""
        end = time.monotonic() + self._longest_seconds

        def open_window() -> None:
            self._arrivals = 0
            asyncio.get_running_loop().call_later(self._window_seconds, close_window)

        def close_window() -> None:
            is_busy = self._arrivals > _BUSY_CALLS_A_SECOND * self._window_seconds or is_too_soon()
            if is_busy and time.monotonic() < end:
                open_window()
            else:
                self.is_on, self.last_ended = False, time.monotonic()
                self._resume()

        self.is_on = True
        open_window()
