"""The server's CPU for a search of a small namespace, against its floor."""

import asyncio
from statistics import fmean

from rearview.v1.search_pb2 import SearchRequest
from rearview_server.bench.load.progress import counting
from rearview_server.bench.load.samples import Samples
from rearview_server.bench.targets.bare_embedder import BareEmbedder
from rearview_server.bench.targets.figure import Figure, failures_in, ratio
from rearview_server.bench.targets.rig import Setup, own_server

MEMORIES = 600
SECONDS_TO_SAVE_USES = 5.2


async def text_search(setup: Setup) -> list[Figure]:
    return [await _cost(setup, "text", "Text search: CPU ÷ (empty RPC + embedding)", 1.5)]


async def hybrid_search(setup: Setup) -> list[Figure]:
    return [await _cost(setup, "hybrid", "Hybrid search: CPU ÷ empty RPC", 4)]


async def _cost(setup: Setup, sort: str, name: str, target: float) -> Figure:
    async with own_server(setup) as rig:
        embedder = BareEmbedder() if sort == "text" else None
        searches = await rig.fill("searched", setup.size(MEMORIES, 50), sort)
        rounds, runs, rate = [], [], 2000.0
        await asyncio.sleep(setup.seconds(SECONDS_TO_SAVE_USES))
        for _ in counting(range(setup.size(5)), "Rounds"):
            searches.prepare(1.5 * rate * setup.seconds(3))
            empty, embedding = await rig.empty_rpc_ms(), 0.0
            if embedder:
                upcoming = searches.upcoming(setup.size(500, 20))
                texts = [SearchRequest.FromString(call.request).query for call in upcoming]
                embedding = embedder.cpu_ms_each(texts)
            before = rig.usage.cpu_seconds()
            _, samples = await rig.cpu_of(searches, setup.seconds(3))
            # The server saves uses and the trace later. That is the searches' work.
            await asyncio.sleep(setup.seconds(SECONDS_TO_SAVE_USES))
            search = 1000 * (rig.usage.cpu_seconds() - before) / len(samples.calls)
            rounds.append({"search_ms": search, "empty_rpc_ms": empty, "embedding_ms": embedding})
            runs.append(samples)
            rate = samples.throughput
    cpu = {part: fmean(each[part] for each in rounds) for part in rounds[0]}
    return Figure(
        name,
        ratio(cpu["search_ms"], cpu["empty_rpc_ms"] + cpu["embedding_ms"]),
        "×",
        at_most=target,
        details={"cpu": cpu, "searches": Samples.pooled(runs).summary(), "rounds": rounds},
        fault=failures_in(*runs),
    )
