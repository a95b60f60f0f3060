"""A node's CPU for a warm search, against a single machine's."""

import asyncio
import itertools
import random
from collections.abc import Mapping
from functools import partial

from rearview.v1.admin_service_pb2 import VECTOR_SOURCE_SERVER
from rearview_server.bench.load.callers import send_all
from rearview_server.bench.load.calls import Supply, search_call, write_call
from rearview_server.bench.load.connection import Call
from rearview_server.bench.load.progress import counting
from rearview_server.bench.load.samples import Samples
from rearview_server.bench.targets.cluster.comparison import Comparison, compare
from rearview_server.bench.targets.cluster.rig import Cluster, own_cluster
from rearview_server.bench.targets.figure import Figure
from rearview_server.bench.targets.rig import CALLERS, Rig, Setup, own_server
from rearview_server.bench.targets.search_cost import MEMORIES, SECONDS_TO_SAVE_USES

_SORTS = ("text", "hybrid")
_TARGET = 1.3
_FLEET, _EACH = 300, 50
_FLEET_RATE = 150  # Each namespace has two or three searches between saves.


async def cluster_search(setup: Setup) -> list[Figure]:
    figures = []
    async with own_cluster(setup) as cluster, own_server(setup) as single:
        for sort in _SORTS:
            figures += await _of_one_namespace(cluster, single, sort)
        fleet = await _fill_fleet(cluster, single)
        for sort in _SORTS:
            figures.append(await _of_fleet(cluster, single, fleet, sort))
    return figures


async def let_uses_be_saved(*rigs: Rig) -> None:
    """The pause before a save starts when the last has ended, and a fleet's takes a while."""
    await asyncio.gather(*(rig.settle(0.5) for rig in rigs))
    await asyncio.sleep(rigs[0].setup.seconds(SECONDS_TO_SAVE_USES))
    await asyncio.gather(*(rig.settle(0.5) for rig in rigs))


async def _of_one_namespace(cluster: Cluster, single: Rig, sort: str) -> list[Figure]:
    setup, name, figures = cluster.setup, cluster.new_namespace(sort), []
    await cluster.node.fill(name, size := setup.size(MEMORIES, 50), sort)
    # Both draw on one supply, since a corpus's later questions are longer.
    searches, rate = await single.fill(name, size, sort), 2000.0

    async def drive(callers: int, rig: Rig, _: int) -> Samples:
        nonlocal rate
        searches.prepare(2 * rate * setup.seconds(1))
        samples = await rig.callers.closed_loop(searches, callers, setup.seconds(1))
        rate = samples.throughput
        return samples

    await (finish := partial(let_uses_be_saved, cluster.node, single))()
    for callers, case in ((CALLERS, f"{CALLERS} callers"), (1, "1 caller")):
        compared = await compare(cluster, single, setup.size(8), partial(drive, callers), finish)
        figures.append(_figure(sort, case, compared))
    return figures


async def _fill_fleet(cluster: Cluster, single: Rig) -> dict[int, str]:
    """Gives the namespaces by their first position. Each is loaded, and takes both sorts."""
    starts = range(0, cluster.setup.size(_FLEET, 4) * _EACH, _EACH)
    fleet = {start: cluster.new_namespace("agent") for start in starts}
    for rig in (cluster.node, single):
        await rig.hold_still(fleet.values(), VECTOR_SOURCE_SERVER)
        writes = (
            write_call(rig.corpus, name, range(start, start + _EACH), vectors=True)
            for start, name in fleet.items()
        )
        await send_all(rig.connection, counting(writes, "Filling", len(fleet)), CALLERS)
        searches = [
            search_call(fleet[query.source], query, sort, must_hit=True)
            for query, sort in zip(rig.corpus.queries_about(starts), itertools.cycle(_SORTS))
        ]
        await send_all(rig.connection, searches)
    await let_uses_be_saved(cluster.node, single)
    return fleet


async def _of_fleet(cluster: Cluster, single: Rig, fleet: Mapping[int, str], sort: str) -> Figure:
    setup, chance = cluster.setup, random.Random(0)
    seconds = setup.seconds(10)

    def make(count: int, _: bool) -> list[Call]:
        queries = single.corpus.queries_about(chance.choices(range(len(fleet) * _EACH), k=count))
        return [search_call(fleet[it.source // _EACH * _EACH], it, sort) for it in queries]

    searches = Supply(make)

    async def drive(rig: Rig, _: int) -> Samples:
        searches.prepare(_FLEET_RATE * seconds)
        return await rig.callers.fixed_rate(searches, _FLEET_RATE, seconds)

    finish = partial(let_uses_be_saved, cluster.node, single)
    compared = await compare(cluster, single, setup.size(2), drive, finish)
    return _figure(sort, f"{len(fleet)} namespaces", compared)


def _figure(sort: str, case: str, compared: Comparison) -> Figure:
    return Figure(
        f"{sort.capitalize()} search, {case}: CPU, node ÷ single machine",
        compared.cpu_ratio,
        "×",
        at_most=_TARGET,
        details=compared.details,
        fault=compared.fault,
    )
