"""The time to a namespace's first answer on a node with an empty cache."""

import time
from collections.abc import Mapping
from statistics import median

from rearview.v1.memory_service_pb2 import DeleteRequest, WriteRequest
from rearview_server.bench.load.calls import search_call
from rearview_server.bench.load.corpus import Corpus, memory_id
from rearview_server.bench.load.progress import counting
from rearview_server.bench.targets.cluster.rig import Cluster, new_node, own_cluster
from rearview_server.bench.targets.figure import Figure
from rearview_server.bench.targets.rig import Rig, Setup

_WARM_UP_SIZE = 20


async def cluster_load(setup: Setup) -> list[Figure]:
    size, rewrites = setup.size(1000, 20), setup.size(20, 2)
    async with own_cluster(setup) as cluster:
        warm_up = await _filled(cluster, _WARM_UP_SIZE)
        fresh, aged = await _filled(cluster, size), await _filled(cluster, size)
        await _age(cluster.node, aged, size, rewrites)
        counts = [(await cluster.node.describe(name)).memory_count for name in (fresh, aged)]
        fault = "" if counts == [size, size] else f"they hold {counts[0]:,} and {counts[1]:,}"
        small = await _first_searches(cluster, warm_up, {fresh: size, aged: size}, setup.size(6))
        sizes = setup.size(10_000, 40), setup.size(100_000, 80)
        large = {await _filled(cluster, each): each for each in sizes}
        times = await _first_searches(cluster, warm_up, large, rounds=1)
    return [
        _time_figure(f"{size:,} memories written once", small[fresh]),
        _time_figure(f"{size:,} memories with history", small[aged]),
        *(_time_figure(f"{each:,} memories", times[name]) for name, each in large.items()),
        Figure(
            "First search on an empty cache: with history ÷ without",
            median(small[aged]) / median(small[fresh]),
            "×",
            at_most=1.5,
            details={"rewrites_of_each": rewrites, "written_and_deleted": rewrites * size},
            fault=fault,
        ),
    ]


def _time_figure(case: str, times: list[float]) -> Figure:
    name = f"First search on an empty cache, {case}"
    return Figure(name, median(times), "ms", details={"ms_by_round": times})


async def _filled(cluster: Cluster, size: int) -> str:
    name = cluster.new_namespace("loaded")
    await cluster.node.hold_still([name])
    await cluster.node.write(name, range(size), vectors=True)
    return name


async def _age(node: Rig, name: str, size: int, rewrites: int) -> None:
    """The last rewrite brings back what the namespace held at first."""
    drafts = Corpus(seed=2)
    for number in counting(range(1, rewrites + 1), "History"):
        passing = range(number * size, (number + 1) * size)
        await node.write(name, passing, vectors=True)
        await node.connection.ask(
            "Delete", DeleteRequest(namespace=name, ids=map(memory_id, passing))
        )
        if number < rewrites:
            memories = drafts.memories(passing.start, passing.stop, vectors=True)
            for position, memory in enumerate(memories):
                memory.id = memory_id(position)
            await node.connection.ask("Write", WriteRequest(namespace=name, memories=memories))
    await node.write(name, range(size), vectors=True)


async def _first_searches(
    cluster: Cluster, warm_up: str, sizes: Mapping[str, int], rounds: int
) -> dict[str, list[float]]:
    """Milliseconds. Each round has a new node, and the other order."""
    times: dict[str, list[float]] = {name: [] for name in sizes}
    await cluster.node.settle()
    for number in counting(range(rounds), "Rounds"):
        async with new_node(cluster.setup) as node:
            # What a process does only once would count against whichever came first.
            await _search_ms(node, warm_up, _WARM_UP_SIZE)
            for name in sorted(sizes, reverse=number % 2 == 1):
                await node.settle(0.5)
                times[name].append(await _search_ms(node, name, sizes[name]))
    return times


async def _search_ms(node: Rig, name: str, size: int) -> float:
    search = search_call(name, node.corpus.queries(1, range(size))[0], "hybrid")
    start = time.perf_counter()
    await node.expect_hits(search)
    return 1000 * (time.perf_counter() - start)
