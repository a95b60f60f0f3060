"""Starts and ends a peer's processes, and reads what they cost."""

import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

_START_SECONDS = 900  # A first start downloads models.
_STOP_SECONDS = 30
_IDLE_SECONDS, _IDLE_SHARE, _IDLE_LOOKS = 0.5, 0.07, 1200
_LOG_TAIL = 3000


class BenchmarkError(Exception):
    """Says why the run cannot give honest figures."""


class Child:
    """A process with its output in a log file. `options` are those of `subprocess.Popen`."""

    def __init__(
        self, command: Sequence[str | Path], env: Mapping[str, str], log: Path, **options: Any
    ) -> None:
        self._name, self._log = log.stem, log
        with log.open("wb") as output:
            options.setdefault("stdin", subprocess.DEVNULL)
            options.setdefault("stdout", output)
            # In a session of its own, so that Ctrl-C ends it through `running`, in order.
            self.process = subprocess.Popen(
                command, env=env, cwd=log.parent, stderr=output, start_new_session=True, **options
            )

    def await_ready(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise self.failure("did not start")
            time.sleep(0.05)

    def failure(self, what: str) -> BenchmarkError:
        tail = self._log.read_text(errors="replace")[-_LOG_TAIL:]
        return BenchmarkError(f"{self._name} {what}. Its log ends:\n{tail}")

    @contextmanager
    def running(self, stop: signal.Signals = signal.SIGTERM) -> Iterator[None]:
        try:
            yield
        finally:
            family = _family([self.process.pid]) if self.process.poll() is None else []
            try:
                self.process.send_signal(stop)
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(_STOP_SECONDS)
            finally:
                for member in family:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                self.process.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def cpu_seconds(pids: Sequence[int]) -> float:
    """Of these processes and all their descendants, living or ended."""
    total = 0.0
    for member in _family(pids):
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


def idle_cpu_seconds(pids: Sequence[int]) -> float:
    """Waits out background work first, so that it is charged to the calls that caused it."""
    before = cpu_seconds(pids)
    for _ in range(_IDLE_LOOKS):
        time.sleep(_IDLE_SECONDS)
        if (now := cpu_seconds(pids)) - before < _IDLE_SECONDS * _IDLE_SHARE:
            return now
        before = now
    raise BenchmarkError(f"a system was still busy {_IDLE_SECONDS * _IDLE_LOOKS:.0f} s after use")


def resident_mb(pids: Sequence[int]) -> int:
    """A child counts its part of shared pages, or PostgreSQL's would count once a connection."""
    total = 0
    for member in _family(pids):
        with suppress(psutil.NoSuchProcess):
            size = member.memory_info().rss
            if member.pid not in pids:
                with suppress(AttributeError, psutil.AccessDenied):  # Only Linux tells the part.
                    size = member.memory_full_info().pss
            total += size
    return round(total / 1e6)


def _family(pids: Sequence[int]) -> list[psutil.Process]:
    roots = [psutil.Process(pid) for pid in pids]
    return [member for root in roots for member in (root, *root.children(recursive=True))]
