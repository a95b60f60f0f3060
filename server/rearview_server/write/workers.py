"""Processes that run pure functions, for work that would hold the server's GIL.

A worker inherits no open file but its pipes. It ends with its input, so none outlives the server.
"""

import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from rearview_server.cores import use_only_idle_cores

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")
_Task = tuple[Callable[[], Any], Future[Any]]

_PAUSE_AFTER_LOSS_SECONDS = 30.0
_STALL_SECONDS = 0.5
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


class Workers:
    """Each process has a thread here that feeds it. Work must be able to be pickled."""

    def __init__(self, count: int, warm_up: Callable[[], object], idle_seconds: float) -> None:
        self._count = count
        self._warm_up = warm_up
        self._idle_seconds = idle_seconds
        self._lock = threading.Lock()
        self._tasks: SimpleQueue[_Task] = SimpleQueue()
        self._started = 0
        self._ready = 0
        self._finished, self._stalled_at = 0, -1
        self._no_start_before = 0.0

    @property
    def are_ready(self) -> bool:
        return self._ready > 0

    def start(self) -> None:
        """Starts those that are missing, and does not wait for them."""
        with self._lock:
            while self._started < self._count and time.monotonic() >= self._no_start_before:
                threading.Thread(target=self._keep_one, name="worker", daemon=True).start()
                self._started += 1

    def submit(self, work: Callable[[], _Result]) -> Future[_Result | None]:
        """The result is None if no worker did it, and the caller is then to do it itself."""
        future: Future[_Result | None] = Future()
        with self._lock:
            if self._ready:
                self._tasks.put((work, future))
            else:
                future.set_result(None)
        return future

    def result_of(self, future: Future[_Result | None]) -> _Result | None:
        """None as well if the workers have stalled, as they do on a machine with no idle core."""
        while not future.done() and (finished := self._finished) != self._stalled_at:
            if not wait([future], _STALL_SECONDS).done and finished == self._finished:
                self._stalled_at = finished
        if future.done():
            return future.result()
        future.cancel()
        return None

    def _keep_one(self) -> None:
        try:
            with _spawn() as process:
                _call(process, self._warm_up)
                self._feed(process)
        except (OSError, EOFError, pickle.PickleError) as error:
            self._no_start_before = time.monotonic() + _PAUSE_AFTER_LOSS_SECONDS
            log.warning("A worker process was lost (%r). The server does its work itself", error)
        finally:
            with self._lock:
                self._started -= 1

    def _feed(self, process: "subprocess.Popen[bytes]") -> None:
        with self._lock:
            self._ready += 1
        try:
            with suppress(Empty):
                while True:
                    _do(process, *self._tasks.get(timeout=self._idle_seconds))
                    self._finished += 1
        finally:
            with self._lock:
                self._ready -= 1
                while not self._ready and not self._tasks.empty():
                    _do(None, *self._tasks.get())


def _do(
    process: "subprocess.Popen[bytes] | None", work: Callable[[], Any], future: Future[Any]
) -> None:
    if future.set_running_or_notify_cancel():
        result = None
        try:
            result = process and _call(process, work)
        finally:
            future.set_result(result)


def _spawn() -> "subprocess.Popen[bytes]":
    # Not by multiprocessing, which would import the whole server again in each worker.
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **settings},
    )


def _call(process: "subprocess.Popen[bytes]", work: Callable[[], Any]) -> Any:
    assert process.stdin is not None and process.stdout is not None
    process.stdin.write(pickle.dumps(work))
    process.stdin.flush()
    return pickle.load(process.stdout)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which drains first.
    use_only_idle_cores()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    results, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        while True:
            work = pickle.load(sys.stdin.buffer)
            try:
                result = work()
            except Exception:  # The server meets the same fault, and reports it.
                result = None
            results.write(pickle.dumps(result))
            results.flush()
    os._exit(0)  # Nobody is left to flush to.


if __name__ == "__main__":
    _serve()
