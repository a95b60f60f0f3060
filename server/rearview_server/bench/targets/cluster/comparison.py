"""The same load on a node and on a single machine, in alternating rounds."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from rearview_server.bench.load.progress import counting
from rearview_server.bench.load.samples import Samples
from rearview_server.bench.targets.cluster.cpu import cpu_seconds
from rearview_server.bench.targets.cluster.rig import Cluster
from rearview_server.bench.targets.figure import failures_in, ratio
from rearview_server.bench.targets.rig import Rig

Round = Callable[[Rig, int], Awaitable[Samples]]
"""Drives one server through the round of that number."""


@dataclass(frozen=True, slots=True)
class Comparison:
    node: Samples
    single: Samples
    costs: dict[str, float | None]
    """For each call, or each memory. The database's CPU is None if its processes are not known."""
    rounds: list[dict[str, float | None]]
    database: dict[str, str]

    @property
    def cpu_ratio(self) -> float | None:
        return ratio(self.costs["node_cpu_ms"], self.costs["single_cpu_ms"])

    @property
    def fault(self) -> str:
        return failures_in(self.node, self.single)

    @property
    def details(self) -> dict[str, Any]:
        node, database = self.costs["node_cpu_ms"], self.costs["database_cpu_ms"]
        both = None if node is None or database is None else node + database
        return self.costs | {
            "node_and_database_over_single": ratio(both, self.costs["single_cpu_ms"]),
            "node": self.node.summary(),
            "single": self.single.summary(),
            "rounds": self.rounds,
            "database": self.database,
        }


async def compare(
    cluster: Cluster,
    single: Rig,
    rounds: int,
    drive: Round,
    finish: Callable[[], Awaitable[None]],
    units_a_call: int = 1,
) -> Comparison:
    """Counts all that is spent from the first round until `finish` has seen deferred work end."""
    rigs = {"node": cluster.node, "single": single}
    runs: dict[str, list[Samples]] = {side: [] for side in rigs}
    by_round: list[dict[str, float | None]] = [{} for _ in range(rounds)]
    # Counting costs CPU, so that is read last here and first below.
    before = _counts(cluster) | _cpu_ms(cluster, single)
    for number in counting(range(rounds), "Rounds"):
        for side in sorted(rigs, reverse=number % 2 == 1):
            start = rigs[side].usage.cpu_seconds()
            runs[side].append(samples := await drive(rigs[side], number))
            spent = 1000 * (rigs[side].usage.cpu_seconds() - start)
            by_round[number][f"{side}_cpu_ms"] = ratio(spent, units_a_call * len(samples.calls))
    await finish()
    after = _cpu_ms(cluster, single) | _counts(cluster)
    on_node, on_single = Samples.pooled(runs["node"]), Samples.pooled(runs["single"])
    costs: dict[str, float | None] = {"database_cpu_ms": None}
    for name in after:
        calls = (on_single if name == "single_cpu_ms" else on_node).calls
        costs[name] = ratio(after[name] - before[name], units_a_call * len(calls))
    return Comparison(on_node, on_single, costs, by_round, cluster.database.settings())


def _cpu_ms(cluster: Cluster, single: Rig) -> dict[str, float]:
    seconds = {
        "node_cpu_ms": cpu_seconds([cluster.node.server.pid]),
        "single_cpu_ms": cpu_seconds([single.server.pid]),
        "database_cpu_ms": cluster.database_cpu_seconds(),
    }
    return {name: 1000 * value for name, value in seconds.items() if value is not None}


def _counts(cluster: Cluster) -> dict[str, float]:
    return {
        "head_checks": cluster.head_checks(),
        "commits": cluster.database.commits(cluster.prefix),
        "wal_bytes": cluster.database.wal_bytes(),
    }
