"""The scenarios by name, and the report of a run."""

import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from rearview_server.bench.load.connection import BenchError, run_to_end
from rearview_server.bench.load.machine import StolenTime, describe_machine, host_warnings
from rearview_server.bench.targets.churn import churn
from rearview_server.bench.targets.cluster.load import cluster_load
from rearview_server.bench.targets.cluster.search import cluster_search
from rearview_server.bench.targets.cluster.write import cluster_write
from rearview_server.bench.targets.figure import Figure
from rearview_server.bench.targets.ingest import text_ingest, vector_ingest
from rearview_server.bench.targets.interference import during_build, during_ingest, during_reflect
from rearview_server.bench.targets.million import million
from rearview_server.bench.targets.namespaces import many_namespaces
from rearview_server.bench.targets.overload import overload
from rearview_server.bench.targets.rig import Setup
from rearview_server.bench.targets.search_cost import hybrid_search, text_search
from rearview_server.bench.targets.write_then_search import write_then_search

Scenario = Callable[[Setup], Coroutine[Any, Any, list[Figure]]]

CLUSTER_SCENARIOS: dict[str, Scenario] = {
    # First, as the space that the others free would hide the growth of the tables.
    "cluster-write": cluster_write,
    "cluster-search": cluster_search,
    "cluster-load": cluster_load,
}
SCENARIOS: dict[str, Scenario] = {
    "text-search": text_search,
    "hybrid-search": hybrid_search,
    "text-ingest": text_ingest,
    "vector-ingest": vector_ingest,
    "million": million,
    "namespaces": many_namespaces,
    "during-ingest": during_ingest,
    "during-build": during_build,
    "during-reflect": during_reflect,
    "write-then-search": write_then_search,
    "overload": overload,
    "churn": churn,
    **CLUSTER_SCENARIOS,
}


@dataclass(frozen=True, slots=True)
class Outcome:
    scenario: str
    seconds: float
    figures: list[Figure]
    failure: str
    stolen_share: float


def run_scenario(name: str, setup: Setup) -> Outcome:
    """A failure is part of the outcome, so that it does not cost a long run its other figures."""
    start, stolen = time.perf_counter(), StolenTime()
    try:
        figures, failure = run_to_end(SCENARIOS[name](setup)), ""
    except (BenchError, RuntimeError) as error:
        figures, failure = [], str(error)
    return Outcome(name, round(time.perf_counter() - start, 1), figures, failure, stolen.share())


def outcome_lines(outcome: Outcome) -> list[str]:
    lines = [f"{outcome.scenario} ({outcome.seconds:,.0f} s)"]
    for figure in outcome.figures:
        columns = f"{figure.name:<61} {figure.measured_text:>14}  {figure.target_text:<23}"
        lines.append(f"  {columns} {figure.verdict}".rstrip())
    lines += (f"  Warning: {warning}" for warning in host_warnings(outcome.stolen_share))
    return lines + [f"  failed: {outcome.failure}"] * bool(outcome.failure)


def as_report(outcomes: Sequence[Outcome], setup: Setup) -> dict[str, Any]:
    scenarios = {
        outcome.scenario: {
            "seconds": outcome.seconds,
            "failure": outcome.failure,
            "stolen_share": outcome.stolen_share,
            "figures": [
                asdict(figure) | {"met": figure.met if figure.has_target else None}
                for figure in outcome.figures
            ],
        }
        for outcome in outcomes
    }
    return {"scale": setup.scale, "machine": describe_machine(), "scenarios": scenarios}
