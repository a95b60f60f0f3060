"""Runs each system in turn, and writes the table and the JSON."""

import json
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TypeVar

import grpc

from benchmarks.peers import recall, vectors
from benchmarks.peers.chroma_vectors import CHROMA, ChromaVectors
from benchmarks.peers.hindsight_memory import HindsightMemory
from benchmarks.peers.mem0_memory import SETUPS, Mem0Memory
from benchmarks.peers.options import parse_options
from benchmarks.peers.processes import BenchmarkError
from benchmarks.peers.rearview_memory import REARVIEW, RearviewMemory
from benchmarks.peers.rearview_vectors import RearviewVectors
from benchmarks.peers.report import Record, as_markdown, machine, memory_ratios, vector_ratios
from benchmarks.peers.workspace import Workspace, workspace
from rearview_server.bench.datasets import DatasetError, read_conversations

_System = TypeVar("_System", recall.System, vectors.Store)
_Row = TypeVar("_Row")


def main(options: Namespace) -> int:
    options.output.mkdir(parents=True, exist_ok=True)
    run: Record = {
        "start_time": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": machine(),
        "options": vars(options),
        "llm_requests": [],
        "failures": {},
    }
    with workspace(options.envs, run["llm_requests"]) as space:
        for name, compare in (("memory", _compare_memory), ("vectors", _compare_vectors)):
            if name in options.parts:
                run[name] = compare(options, space, run["failures"])
                (options.output / "peers.json").write_text(json.dumps(run, indent=2, default=str))
                (options.output / "peers.md").write_text(as_markdown(run))
    print(as_markdown(run), f"Written to peers.md and peers.json in {options.output}", sep="\n")
    return 1 if run["failures"] else 0


def _compare_memory(options: Namespace, space: Workspace, failures: dict[str, str]) -> Record:
    conversations = read_conversations(options.data)
    if max(options.conversations) >= len(conversations):
        raise BenchmarkError(f"{options.data} has conversations 0 to {len(conversations) - 1}")
    chosen = {number: conversations[number] for number in options.conversations}
    work = recall.Workload(chosen, options.sample, options.seed)
    systems: dict[str, recall.System] = {REARVIEW: RearviewMemory(space, options.callers)}
    if "mem0" in options.peers:
        systems |= {setup.name: Mem0Memory(space, setup) for setup in SETUPS}
    if "hindsight" in options.peers:
        systems["Hindsight"] = HindsightMemory(space)
    rows = _each("memory", systems, lambda system: recall.measure(system, work), failures)
    return {
        "turns": work.turn_count,
        "questions": len(work.queries),
        "distinct_questions": len({query.text for query in work.queries}),
        "sample": len(work.sample),
        "sample_places": work.sample,
        "systems": _described(systems),
        "rows": list(map(asdict, rows)),
        "ratios": memory_ratios(rows),
    }


def _compare_vectors(options: Namespace, space: Workspace, failures: dict[str, str]) -> Record:
    stores: dict[str, vectors.Store] = {REARVIEW: RearviewVectors(space)}
    if "chroma" in options.peers:
        stores[CHROMA] = ChromaVectors(space, options.ef_search)
    work = vectors.Workload(
        options.vectors, options.judged, options.seconds, options.callers, options.seed
    )
    rows = _each("vectors", stores, lambda store: vectors.measure(store, work), failures)
    rows.sort(key=lambda row: -row.share)
    return {
        "size": work.size,
        "dimension": work.corpus.dimension,
        "callers": work.callers,
        "judged": work.judged,
        "systems": _described(stores),
        "rows": list(map(asdict, rows)),
        "ratios": vector_ratios(rows),
    }


def _each(
    part: str,
    systems: Mapping[str, _System],
    measure: Callable[[_System], list[_Row]],
    failures: dict[str, str],
) -> list[_Row]:
    """One system's failure does not cost the others their figures."""
    rows = []
    for name, system in systems.items():
        print(f"{part}: {name} ... ", end="", file=sys.stderr, flush=True)
        started = time.monotonic()
        try:
            rows += measure(system)
        except (BenchmarkError, OSError, RuntimeError, grpc.RpcError) as error:
            failures[f"{name} ({part})"] = str(error)
            print(f"failed: {error}", file=sys.stderr)
        else:
            print(f"{time.monotonic() - started:.0f} s", file=sys.stderr)
    return rows


def _described(systems: Mapping[str, recall.System | vectors.Store]) -> Record:
    return {
        name: {"versions": system.versions, "configuration": system.configuration}
        for name, system in systems.items()
    }


if __name__ == "__main__":
    for ending in (signal.SIGTERM, signal.SIGHUP):  # As Ctrl-C does, these then end the peers.
        signal.signal(ending, signal.default_int_handler)
    try:
        sys.exit(main(parse_options()))
    except (BenchmarkError, DatasetError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("\nInterrupted.")
