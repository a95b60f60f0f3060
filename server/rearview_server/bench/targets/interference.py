"""Search p99 at a modest rate while other work runs, against the same searches with none."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rearview.v1.admin_service_pb2 import VECTOR_SOURCE_CALLER, VECTOR_SOURCE_SERVER
from rearview.v1.memory_service_pb2 import ReflectRequest
from rearview_server.bench.load.callers import send_all
from rearview_server.bench.load.calls import Supply, job_fault, write_calls
from rearview_server.bench.load.connection import Call
from rearview_server.bench.load.corpus import Corpus
from rearview_server.bench.load.progress import counting
from rearview_server.bench.load.samples import Samples, percentile_ms
from rearview_server.bench.targets.figure import Figure, failures_in, ratio
from rearview_server.bench.targets.ingest_process import Ingest
from rearview_server.bench.targets.rig import Rig, Setup, own_server
from rearview_server.settings import Settings

_SORTS = ("text", "hybrid")
_RATE = 60
_ROUNDS = 2
_IDLE_SECONDS, _BUSY_SECONDS = 3, 4
_SEARCHED = "searched"
_BUILD_WINDOW_SECONDS = 0.5
_BUILDING_CORES = 0.25
"""A window in which the server uses this much more CPU than when idle is part of the build."""


@dataclass(slots=True)
class _Comparison:
    """Idle rounds come before and after each busy one, since the work may change the namespace."""

    rig: Rig
    idle: list[Samples] = field(default_factory=list)
    busy: list[Samples] = field(default_factory=list)

    async def search(
        self, searches: Supply, seconds: float, until: Callable[[], bool] = lambda: False
    ) -> Samples:
        return await self.rig.callers.fixed_rate(searches, _RATE, seconds, until)

    async def rest(self, searches: Supply) -> float:
        """An idle round. It returns the cores that the searches alone keep busy."""
        await self.rig.settle(0.5)
        seconds = self.rig.setup.seconds(_IDLE_SECONDS)
        searches.prepare(_RATE * self.rig.setup.seconds(_IDLE_SECONDS + 4 * _BUSY_SECONDS))
        before = self.rig.usage.cpu_seconds()
        self.idle.append(await self.search(searches, seconds))
        return (self.rig.usage.cpu_seconds() - before) / self.idle[-1].seconds

    def figure(self, sort: str, work: str, **details: Any) -> Figure:
        idle, busy = Samples.pooled(self.idle), Samples.pooled(self.busy)
        details |= {"rate": _RATE, "idle": idle.summary(), "busy": busy.summary()}
        details["idle_p99_ms_by_round"] = [percentile_ms(it.latencies(), 99) for it in self.idle]
        details["generator_lag_p99_ms"] = percentile_ms([call.lag for call in busy.calls], 99)
        return Figure(
            f"{sort.capitalize()} search p99 ÷ idle: {work}",
            ratio(percentile_ms(busy.latencies(), 99), percentile_ms(idle.latencies(), 99)),
            "×",
            at_most=3,
            details=details,
            fault=failures_in(idle, busy),
        )


async def during_ingest(setup: Setup) -> list[Figure]:
    figures = []
    for sort in _SORTS:
        async with own_server(setup) as rig:
            size = setup.size(1000, 20)
            searches = await rig.fill(_SEARCHED, size, sort)
            for namespace, work in (("other", "another"), (_SEARCHED, "the same")):
                ingest = Ingest(rig.server.address, namespace, sort != "text", size)
                comparison, seconds = _Comparison(rig), 0.0
                await comparison.rest(searches)
                for _ in counting(range(setup.size(_ROUNDS)), "Rounds"):
                    async with ingest.running():
                        start = time.perf_counter()
                        busy = await comparison.search(searches, setup.seconds(_BUSY_SECONDS))
                    seconds += time.perf_counter() - start
                    comparison.busy.append(busy)
                    await comparison.rest(searches)
                rate = (ingest.next_position - size) / seconds
                name = f"ingest into {work} namespace"
                figures.append(comparison.figure(sort, name, ingested_per_second=rate))
    return figures


async def during_build(setup: Setup) -> list[Figure]:
    threshold = setup.size(Settings().exact_vectors, 200)
    flags = ["--exact-vectors", str(threshold)] if setup.scale < 1 else []
    figures = []
    for sort in _SORTS:
        async with own_server(setup, *flags) as rig:
            comparison, seen = _Comparison(rig), 0
            for number in counting(range(setup.size(_ROUNDS)), "Rounds"):
                seen += await _one_build(comparison, f"built/{number}", sort, threshold)
            seconds = sum(window.seconds for window in comparison.busy)
            figures.append(
                comparison.figure(sort, "index build", builds_seen=seen, busy_seconds=seconds)
            )
    return figures


async def _one_build(comparison: _Comparison, namespace: str, sort: str, threshold: int) -> bool:
    """Searches the namespace that is being built. Returns whether the CPU showed a build."""
    rig, below = comparison.rig, threshold - 10
    # For text search too the memories bring vectors, since embedding them would take minutes.
    source = VECTOR_SOURCE_SERVER if sort == "text" else VECTOR_SOURCE_CALLER
    await rig.hold_still([namespace], source)
    await rig.write(namespace, range(below), vectors=True)
    searches = await rig.warmed(namespace, below, sort)
    idle_cores = await comparison.rest(searches)
    await rig.write(namespace, range(below, threshold + 10), vectors=True)
    windows: list[Samples] = []
    building, seconds = 0, rig.setup.seconds(_BUILD_WINDOW_SECONDS)
    while len(windows) < building + 3 and len(windows) * seconds < 4 * _BUSY_SECONDS:
        before = rig.usage.cpu_seconds()
        windows.append(await comparison.search(searches, seconds))
        if (rig.usage.cpu_seconds() - before) / windows[-1].seconds > idle_cores + _BUILDING_CORES:
            building = len(windows)
    # Quiet windows after the build would water its latencies down.
    comparison.busy += windows[: building or 1]
    await comparison.rest(searches)
    return bool(building)


async def during_reflect(setup: Setup) -> list[Figure]:
    figures = []
    for sort in _SORTS:
        async with own_server(setup) as rig:
            size, turns = setup.size(1000, 20), Corpus(turn_share=1)
            searches, comparison = await rig.fill(_SEARCHED, size, sort), _Comparison(rig)
            request = ReflectRequest(namespace=_SEARCHED, wait=True).SerializeToString()
            reflect = Call("Reflect", _SEARCHED, request, job_fault)
            count = setup.size(2000, 60)
            for number in counting(range(setup.size(_ROUNDS)), "Rounds"):
                new = range(size + number * count, size + (number + 1) * count)
                await send_all(rig.connection, write_calls(turns, _SEARCHED, new, sort != "text"))
                await comparison.rest(searches)
                job = asyncio.create_task(send_all(rig.connection, [reflect]))
                try:
                    seconds = setup.seconds(2 * _BUSY_SECONDS)
                    comparison.busy.append(await comparison.search(searches, seconds, job.done))
                finally:
                    await job
            await comparison.rest(searches)
            figures.append(comparison.figure(sort, "Reflect in the same namespace"))
    return figures
