"""10,000 small namespaces under a memory budget, each searched once after a restart."""

import math
import random

from rearview_server.bench.load.callers import send_all
from rearview_server.bench.load.calls import search_call, write_call
from rearview_server.bench.load.progress import counting
from rearview_server.bench.load.samples import percentile_ms
from rearview_server.bench.targets.figure import Figure, failures_in
from rearview_server.bench.targets.rig import CALLERS, Setup, own_server

_EACH = 100
_BUDGET_MIB = 256


async def many_namespaces(setup: Setup) -> list[Figure]:
    count, budget = setup.size(10_000, 10), setup.size(_BUDGET_MIB, 16)
    names = {start: f"agent/{start // _EACH}" for start in range(0, count * _EACH, _EACH)}
    async with own_server(setup, "--cache-mib", str(budget)) as rig:
        await rig.hold_still(names.values())
        writes = (
            write_call(rig.corpus, name, range(start, start + _EACH), vectors=True)
            for start, name in names.items()
        )
        await send_all(rig.connection, counting(writes, "Filling", count), CALLERS)
        await rig.settle()
        memory = {"cache_mib": budget, "after_filling_mb": rig.usage.resident_mb()}
        searches = [
            search_call(names[query.source], query, "hybrid", must_hit=True)
            for query in rig.corpus.queries_about(list(names))
        ]
        random.Random(0).shuffle(searches)
        await rig.stop()
        await rig.start()
        await rig.settle()
        memory["at_start_mb"] = rig.usage.resident_mb()
        cold = await rig.callers.closed_loop(counting(searches, "Searching"), 1, math.inf)
        await rig.settle()
        memory["after_searching_mb"] = rig.usage.resident_mb()
        memory["main_process_peak_mb"] = rig.usage.high_water_mb()
        details = cold.summary() | {"empty_rpc_ms": await rig.empty_rpc_ms()}
    growth = Figure(
        f"{count:,} namespaces: memory gained by searching all",
        (memory["after_searching_mb"] - memory["at_start_mb"]) * 1e6 / 2**20,
        "MiB",
        at_most=budget,
        details=memory,
    )
    return [growth] + [
        Figure(
            f"{count:,} namespaces: cold first search, p{rank}",
            percentile_ms(cold.latencies(), rank),
            "ms",
            at_most=20,
            details=details,
            fault=failures_in(cold),
        )
        for rank in (50, 99)
    ]
