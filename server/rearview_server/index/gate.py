"""A readers-writer lock under which neither side starves."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Gate:
    """Readers and writers pass one turnstile, so a waiting writer holds back later readers.

    Python's locks are not fair, so the turnstile serves tickets in order. It is not reentrant.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._next_ticket = 0
        self._serving = 0
        self._readers = 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._changed:
            self._await_turn()
            self._readers += 1
            self._serve_next()
        try:
            yield
        finally:
            self.leave()

    def share_at_once(self) -> bool:
        """Enters as a reader, who must then `leave`, unless that would mean waiting."""
        with self._lock:
            is_open = self._serving == self._next_ticket
            self._readers += is_open
            return is_open

    def leave(self) -> None:
        with self._lock:
            self._readers -= 1
            if not self._readers and self._serving != self._next_ticket:
                self._changed.notify_all()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with self._changed:
            self._await_turn()
            while self._readers:
                self._changed.wait()
        try:
            yield
        finally:
            with self._changed:
                self._serve_next()

    def _await_turn(self) -> None:
        ticket = self._next_ticket
        self._next_ticket += 1
        while self._serving != ticket:
            self._changed.wait()

    def _serve_next(self) -> None:
        self._serving += 1
        self._changed.notify_all()
