"""The CPU and memory of a server on this machine, with its child processes."""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil

from rearview_server.bench.load.connection import BenchError

_IDLE_SHARE = 0.05
_MOST_SECONDS_TO_IDLE = 1200
_SAMPLE_SECONDS = 1.0


class ServerUsage:
    def __init__(self, pid: int) -> None:
        try:
            self._process = psutil.Process(pid)
            self.cpu_seconds()
        except psutil.Error:
            raise BenchError(f"there is no process {pid} whose CPU time can be read") from None

    def cpu_seconds(self) -> float:
        total = 0.0
        for process in self._family():
            # A child that has ended is counted in the times of its parent.
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    def resident_mb(self) -> float:
        total = 0
        for process in self._family():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return round(total / 1e6, 1)

    def high_water_mb(self) -> float:
        """The most that the main process has ever held, where Linux tells. Otherwise 0."""
        with suppress(OSError):
            status = Path(f"/proc/{self._process.pid}/status").read_text()
            if found := re.search(r"VmHWM:\s*(\d+) kB", status):
                return round(int(found[1]) * 1024 / 1e6, 1)
        return 0

    @asynccontextmanager
    async def watching_memory(self) -> AsyncIterator[list[float]]:
        """Gives a list that gains the resident megabytes each second, and at the end."""
        readings = [self.resident_mb()]

        async def watch() -> None:
            with suppress(BenchError):  # The last reading reports it.
                while True:
                    await asyncio.sleep(_SAMPLE_SECONDS)
                    readings.append(self.resident_mb())

        watcher = asyncio.create_task(watch())
        try:
            yield readings
        finally:
            watcher.cancel()
        readings.append(self.resident_mb())

    async def wait_until_idle(
        self, quiet_seconds: float, most_seconds: float = _MOST_SECONDS_TO_IDLE
    ) -> float | None:
        """Returns how long the server went on working, or None if it has not stopped."""
        start = time.perf_counter()
        while (waited := time.perf_counter() - start) < most_seconds:
            before = self.cpu_seconds()
            await asyncio.sleep(quiet_seconds)
            if self.cpu_seconds() - before <= _IDLE_SHARE * quiet_seconds:
                return waited
        return None

    def _family(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            if self._process.status() != psutil.STATUS_ZOMBIE:
                return [self._process, *self._process.children(recursive=True)]
        raise BenchError(f"the server (process {self._process.pid}) has ended")
