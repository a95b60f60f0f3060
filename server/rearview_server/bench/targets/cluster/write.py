"""What a Write costs a node and the database, and what an idle node does."""

import asyncio
import math
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rearview.v1.memory_service_pb2 import WriteRequest
from rearview_server.bench.load.callers import send_all
from rearview_server.bench.load.calls import search_call, write_call
from rearview_server.bench.load.connection import Call
from rearview_server.bench.load.corpus import Corpus
from rearview_server.bench.load.samples import Samples, percentile_ms
from rearview_server.bench.targets.cluster.comparison import Comparison, compare
from rearview_server.bench.targets.cluster.cpu import cpu_seconds
from rearview_server.bench.targets.cluster.rig import Cluster, own_cluster
from rearview_server.bench.targets.cluster.search import let_uses_be_saved
from rearview_server.bench.targets.figure import Figure
from rearview_server.bench.targets.rig import CALLERS, Rig, Setup, own_server

_ROUNDS = 6
_NOTES_AT_START = 10


@dataclass(frozen=True, slots=True)
class _Load:
    writes_a_round: int
    vectors: bool
    batch: int = 1
    namespaces: int = 16
    reflects: bool = False


_COSTED = {
    "Write of a turn as text": _Load(128, vectors=False),
    "Write of a turn with its vector": _Load(192, vectors=True),
    "Each turn of 50 with vectors": _Load(32, vectors=True, batch=50),
}
_REFLECTED = _Load(160, vectors=False, reflects=True)
_CONTENDED = _Load(192, vectors=True, namespaces=1)


async def cluster_write(setup: Setup) -> list[Figure]:
    async with own_cluster(setup) as cluster:
        idle = await _idle(cluster)
        async with own_server(setup) as single:
            loads = [*_COSTED.values(), _CONTENDED, _REFLECTED]
            names = {load: await _prepare(cluster, single, load) for load in loads}
            await let_uses_be_saved(cluster.node, single)
            compared = {load: await _measure(cluster, single, names[load], load) for load in loads}
    contended, reflected = compared[_CONTENDED], compared[_REFLECTED]
    return [
        *(figure for name, load in _COSTED.items() for figure in _costs(name, compared[load])),
        Figure(
            "Write of a turn as text, with reflection: database's CPU",
            reflected.costs["database_cpu_ms"],
            "ms",
            details=reflected.details,
            fault=reflected.fault,
        ),
        Figure(
            "Writes of a turn with its vector to one namespace",
            contended.node.throughput,
            "a second",
            details=contended.details,
            fault=contended.fault,
        ),
        *idle,
    ]


def _costs(name: str, compared: Comparison) -> list[Figure]:
    costs, fault = compared.costs, compared.fault
    parts = [
        ("database's CPU", costs["database_cpu_ms"], "ms"),
        ("WAL", costs["wal_bytes"], "bytes"),
        ("growth of the tables", costs["table_bytes"], "bytes"),
        ("live rows", costs["row_bytes"], "bytes"),
        ("p50 of the call", percentile_ms(compared.node.latencies(), 50), "ms"),
    ]
    title = f"{name}: CPU, node ÷ single machine"
    return [
        Figure(title, compared.cpu_ratio, "×", details=compared.details, fault=fault),
        *(Figure(f"{name}: {part}", value, unit, fault=fault) for part, value, unit in parts),
    ]


async def _measure(cluster: Cluster, single: Rig, names: Sequence[str], load: _Load) -> Comparison:
    """Both servers get the very same Writes, so that their namespaces grow alike."""
    setup, database = cluster.setup, cluster.database
    rounds, count = setup.size(_ROUNDS), setup.size(load.writes_a_round, CALLERS)
    writes = _writes(names, rounds * count, load)

    async def drive(rig: Rig, number: int) -> Samples:
        calls = writes[number * count : (number + 1) * count]
        samples = await rig.callers.closed_loop(calls, CALLERS, math.inf)
        await rig.settle(0.25)
        return samples

    async def finish() -> None:
        await asyncio.gather(cluster.node.settle(), single.settle())

    tables, rows = database.table_bytes(), database.row_bytes(cluster.prefix)
    compared = await compare(cluster, single, rounds, drive, finish, load.batch)
    memories = len(writes) * load.batch
    sizes = {
        "table_bytes": (database.table_bytes() - tables) / memories,
        "row_bytes": (database.row_bytes(cluster.prefix) - rows) / memories,
    }
    return replace(compared, costs=compared.costs | sizes)


async def _prepare(cluster: Cluster, single: Rig, load: _Load) -> list[str]:
    """An agent searches what it writes to, so Writes must keep an index up to date."""
    names = [cluster.new_namespace("written") for _ in range(cluster.setup.size(load.namespaces))]
    notes, positions = Corpus(seed=2, turn_share=0), range(_NOTES_AT_START)
    (query,), sort = notes.queries(1, positions), "hybrid" if load.vectors else "text"
    writes = [write_call(notes, name, positions, load.vectors) for name in names]
    searches = [search_call(name, query, sort, must_hit=True) for name in names]
    for rig in (cluster.node, single):
        if not load.reflects:
            await rig.hold_still(names)
        await send_all(rig.connection, writes)
        await send_all(rig.connection, searches)
    return names


def _writes(names: Sequence[str], count: int, load: _Load) -> list[Call]:
    """The namespaces take turns. Each has a stretch of the corpus, so that sessions stay whole."""
    # No text comes twice, lest a server have its embedding already.
    corpus = Corpus(seed=3 + load.reflects, turn_share=1)
    each, calls = math.ceil(count / len(names)), []
    for number in range(each * len(names)):
        start = _NOTES_AT_START + number * load.batch
        positions = range(start, start + load.batch)
        call = write_call(corpus, names[number // each], positions, load.vectors)
        key = WriteRequest(idempotency_key=str(uuid.uuid4())).SerializeToString()
        calls.append(replace(call, request=call.request + key))
    return [call for turn in range(each) for call in calls[turn::each]][:count]


async def _idle(cluster: Cluster) -> list[Figure]:
    """The database is also watched with no node, as it is never quite at rest."""
    node, seconds = cluster.node, cluster.setup.seconds(12)
    await node.settle()
    own, beside = await asyncio.gather(
        _ms_a_second(lambda: cpu_seconds([node.server.pid]), seconds),
        _ms_a_second(cluster.database_cpu_seconds, seconds),
    )
    await node.stop()
    await asyncio.sleep(cluster.setup.seconds(1))  # For its backends to end.
    alone = await _ms_a_second(cluster.database_cpu_seconds, seconds)
    await node.start()
    return [
        Figure("Idle node: its CPU", own, "ms/s"),
        Figure(
            "Idle node: the CPU that it adds to the database",
            None if beside is None or alone is None else beside - alone,
            "ms/s",
            details={"with_node": beside, "without_node": alone},
        ),
    ]


async def _ms_a_second(read_cpu: Callable[[], float | None], seconds: float) -> float | None:
    before, start = read_cpu(), time.perf_counter()
    await asyncio.sleep(seconds)
    if (after := read_cpu()) is None or before is None:
        return None
    return 1000 * (after - before) / (time.perf_counter() - start)
