"""One namespace of 1,000,000 memories: latency, recall, memory and restarts, from one fill."""

import itertools
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from rearview.v1.admin_service_pb2 import DeleteNamespaceRequest
from rearview.v1.memory_service_pb2 import DeleteRequest, GetRequest, GetResponse
from rearview_server.bench.load.calls import Supply, search_call
from rearview_server.bench.load.corpus import memory_id
from rearview_server.bench.load.progress import counting
from rearview_server.bench.load.recall import exact_in_corpus
from rearview_server.bench.load.samples import Samples, percentile_ms
from rearview_server.bench.targets.figure import Figure, failures_in, ratio
from rearview_server.bench.targets.rig import Rig, Setup, own_server
from rearview_server.bench.targets.write_then_search import MOST_WRITES, NAMESPACE, Side, compare

_FILTERS = {1.0: "no filter", 0.01: "a 1% filter", 0.001: "a 0.1% filter"}
_WRITES_BEFORE_CRASH = 100


async def million(setup: Setup) -> list[Figure]:
    size = setup.size(1_000_000, 1000)
    async with own_server(setup, folder=setup.data_dir) as rig:
        async with rig.usage.watching_memory() as resident:
            filling = await _fill_or_reuse(rig, size)
            start = time.perf_counter()
            searches = await rig.warmed(NAMESPACE, size, "hybrid")
            await rig.settle(3)
            filling["seconds_to_settle"] = time.perf_counter() - start
            # The small one has its own server, so that neither pushes the other out of a cache.
            async with _small(setup) as (small, small_searches):
                figures = [await _latency(small, small_searches, Side(rig, size), searches)]
                figures += await _recalls(rig, size)
                figures.append(await compare(small, Side(rig, size)))
        return figures + _memory(rig, size, resident, filling) + await _restarts(rig, size)


@asynccontextmanager
async def _small(setup: Setup) -> AsyncIterator[tuple[Side, Supply]]:
    size = setup.size(10_000, 20)
    async with own_server(setup) as rig:
        yield Side(rig, size), await rig.fill(NAMESPACE, size, "hybrid")


async def _fill_or_reuse(rig: Rig, size: int) -> dict[str, Any]:
    await rig.hold_still([NAMESPACE])
    if await _holds_corpus(rig, size):
        return {"reused": True}
    await rig.connection.ask("DeleteNamespace", DeleteNamespaceRequest(namespace=NAMESPACE))
    await rig.hold_still([NAMESPACE])
    start = time.perf_counter()
    await rig.write(NAMESPACE, range(size), vectors=True)
    return {"reused": False, "filled_per_second": size / (time.perf_counter() - start)}


async def _holds_corpus(rig: Rig, size: int) -> bool:
    """Once what an earlier run wrote after its fill has been deleted."""
    later = range(size, size + MOST_WRITES + _WRITES_BEFORE_CRASH)
    if not size <= (await rig.describe(NAMESPACE)).memory_count <= later.stop:
        return False
    await rig.connection.ask(
        "Delete", DeleteRequest(namespace=NAMESPACE, ids=map(memory_id, later))
    )
    if (await rig.describe(NAMESPACE)).memory_count != size:
        return False
    reply = await rig.connection.ask("Get", GetRequest(namespace=NAMESPACE, id=memory_id(0)))
    return [GetResponse.FromString(reply).memory.text] == rig.corpus.texts(0, 1)


async def _latency(small: Side, of_small: Supply, large: Side, of_large: Supply) -> Figure:
    setup = large.rig.setup
    rounds, count = setup.size(5), setup.size(200, 20)
    runs: tuple[list[Samples], list[Samples]] = [], []
    of_small.prepare(rounds * count)
    of_large.prepare(rounds * count)
    for _ in counting(range(rounds), "Searching"):
        for side, searches, run in zip((small, large), (of_small, of_large), runs, strict=True):
            some = itertools.islice(searches, count)
            run.append(await side.rig.callers.closed_loop(some, 1, math.inf))
    at_small, at_large = map(Samples.pooled, runs)
    return Figure(
        f"Hybrid search p50: at {large.size:,} ÷ at {small.size:,}",
        ratio(percentile_ms(at_large.latencies(), 50), percentile_ms(at_small.latencies(), 50)),
        "×",
        at_most=3,
        details={"small": at_small.summary(), "large": at_large.summary()},
        fault=failures_in(at_small, at_large),
    )


async def _recalls(rig: Rig, size: int) -> list[Figure]:
    count, figures = rig.setup.size(200, 20), []
    searches = exact_in_corpus(rig.corpus, range(size), list(_FILTERS), count)
    for (share, label), exact in zip(_FILTERS.items(), searches, strict=True):
        start = time.perf_counter()
        recall = await exact.recall_of(rig.connection, NAMESPACE, share)
        details = {"queries": count, "mean_ms": 1000 * (time.perf_counter() - start) / count}
        name = f"Vector recall@10 at {size:,}, {label}"
        figures.append(Figure(name, recall, "", at_least=0.95, details=details))
    return figures


def _memory(rig: Rig, size: int, resident: list[float], filling: dict[str, Any]) -> list[Figure]:
    peak = max(*resident, rig.usage.high_water_mb())
    since = "start" if filling["reused"] else "fill"
    return [
        Figure(f"Resident memory at {size:,}", resident[-1], "MB", at_most=2000, details=filling),
        Figure(f"Peak memory at {size:,}, {since} included", peak, "MB", at_most=2000),
    ]


async def _restarts(rig: Rig, size: int) -> list[Figure]:
    figures = []
    for ending, query in zip(
        ("SIGTERM", "kill -9"), rig.corpus.queries(2, range(size)), strict=True
    ):
        if crash := ending != "SIGTERM":
            # A crash finds writes that no saved index holds yet.
            first = size + MOST_WRITES
            await rig.write(NAMESPACE, range(first, first + _WRITES_BEFORE_CRASH), vectors=True)
        start = time.perf_counter()
        await rig.stop(crash)
        details = {"seconds_to_stop": time.perf_counter() - start}
        seconds = await rig.seconds_to_restart(search_call(NAMESPACE, query, "hybrid"))
        details["seconds_busy_afterwards"] = await rig.settle()
        details["resident_mb"] = rig.usage.resident_mb()
        details["main_process_peak_mb"] = rig.usage.high_water_mb()
        details["empty_rpc_ms"] = await rig.empty_rpc_ms()
        name = f"Restart to first answer at {size:,}, after {ending}"
        figures.append(Figure(name, seconds, "s", at_most=15, details=details))
    return figures
