"""A thread that does one kind of background work, a step at a time."""

import logging
import threading
from collections.abc import Callable

from rearview.v1.errors_pb2 import ERROR_REASON_DATABASE_UNAVAILABLE
from rearview_server.errors import CallError

log = logging.getLogger(__name__)

_PAUSE_AFTER_FAULT_SECONDS, _PAUSE_FOR_DATABASE_SECONDS = 5.0, 0.5


class BackgroundLoop:
    """Calls `step`, which returns the seconds until it is due again, or None to wait for `wake`."""

    def __init__(self, name: str, step: Callable[[], float | None]) -> None:
        self._step = step
        self._woken = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self.stopping = False

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def ask_to_stop(self) -> None:
        self.stopping = True
        self.wake()

    def join(self) -> None:
        """Returns when the current step has ended."""
        self.ask_to_stop()
        self._thread.join()

    def _run(self) -> None:
        while True:
            self._woken.clear()
            if self.stopping:
                return
            try:
                pause = self._step()
            except CallError as error:  # Such as a full disk. It needs no stack.
                pause = _PAUSE_AFTER_FAULT_SECONDS
                if error.reason == ERROR_REASON_DATABASE_UNAVAILABLE:  # Its cause has been logged.
                    pause = _PAUSE_FOR_DATABASE_SECONDS
                else:
                    log.warning("%s failed, and will try again: %s", self._thread.name, str(error))
            except Exception:
                log.exception("%s failed, and will try again", self._thread.name)
                pause = _PAUSE_AFTER_FAULT_SECONDS
            self._woken.wait(pause)
