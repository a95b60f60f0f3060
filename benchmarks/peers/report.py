"""Works out the ratios, describes the machine, and lays a run out as Markdown."""

import platform
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.peers import recall, vectors
from benchmarks.peers.rearview_memory import REARVIEW

Record = dict[str, Any]

_MEMORY_COLUMNS = (
    ("System", "{name}"),
    ("Questions", "{questions}"),
    ("Recall@10", "{recall:.3f}"),
    ("On the sample", "{sample_recall:.3f}"),
    ("CPU a search", "{cpu_ms_per_search:,.1f} ms"),
    ("Median search", "{median_search_ms:,.1f} ms"),
    ("CPU a write", "{cpu_ms_per_write:,.1f} ms"),
    ("Resident", "{resident_mb:,} MB"),
    ("Warm start", "{warm_start_seconds:.1f} s"),
)
_MEMORY_RATIO_COLUMNS = (
    ("Ours", "{ours}"),
    ("Against", "{peer}"),
    ("Its CPU a search over ours", "{cpu_ratio:,.1f}"),
    ("Questions", "{questions}"),
    ("Our recall", "{our_recall:.3f}"),
    ("Its recall", "{peer_recall:.3f}"),
)
_VECTOR_COLUMNS = (
    ("System", "{name}"),
    ("ef_search", "{ef_search}"),
    ("Passing", "{share:.0%}"),
    ("Queries", "{queries:,}"),
    ("Recall@10", "{recall:.3f}"),
    ("Queries a second", "{queries_per_second:,.1f}"),
    ("CPU a search", "{cpu_ms_per_search:,.2f} ms"),
    ("Resident", "{resident_mb:,} MB"),
)
_VECTOR_RATIO_COLUMNS = (
    ("Passing", "{share:.0%}"),
    ("Chroma's ef_search of nearest recall", "{ef_search}"),
    ("Our recall", "{our_recall:.3f}"),
    ("Its recall", "{peer_recall:.3f}"),
    ("Our queries a second over its", "{rate_ratio:,.2f}"),
    ("Over its fastest, at any recall", "{rate_ratio_to_fastest:,.2f}"),
)


def memory_ratios(rows: Sequence[recall.Row]) -> list[Record]:
    """Recall is compared on the questions that both were asked."""
    ours = [row for row in rows if row.name.startswith(REARVIEW)]
    return [
        {
            "ours": our.name,
            "peer": peer.name,
            "cpu_ratio": peer.cpu_ms_per_search / our.cpu_ms_per_search,
            "questions": peer.questions,
            "our_recall": our.recall if peer.questions == our.questions else our.sample_recall,
            "peer_recall": peer.recall,
        }
        for our in ours
        for peer in rows
        # A few searches can cost less than one tick of the CPU clock.
        if peer not in ours and our.cpu_ms_per_search
    ]


def vector_ratios(rows: Sequence[vectors.Row]) -> list[Record]:
    ratios = []
    for our in (row for row in rows if row.name == REARVIEW):
        if not (peers := [row for row in rows if row.name != REARVIEW and row.share == our.share]):
            continue
        peers.sort(key=lambda row: -row.queries_per_second)  # A tie goes to the peer's fastest.
        nearest = min(peers, key=lambda row: round(abs(row.recall - our.recall), 6))
        ratios.append(
            {
                "share": our.share,
                "ef_search": nearest.ef_search,
                "our_recall": our.recall,
                "peer_recall": nearest.recall,
                "rate_ratio": our.queries_per_second / nearest.queries_per_second,
                "rate_ratio_to_fastest": our.queries_per_second / peers[0].queries_per_second,
            }
        )
    return ratios


def machine() -> Record:
    processor, commit = platform.processor() or platform.machine(), "unknown"
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(it for it in lines if it.startswith("model name")).split(": ", 1)[1]
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "-C", str(Path(__file__).parent), "describe", "--always", "--dirty"]
        commit = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    return {
        "processor": processor,
        "cores": psutil.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "system": platform.platform(),
        "python": platform.python_version(),
        "commit": commit,
    }


def as_markdown(run: Record) -> str:
    blocks = [
        "{processor}, {cores} cores, {memory_gb} GB. {system}, Python {python}. "
        "Rearview at commit {commit}.".format_map(run["machine"])
    ]
    if part := run.get("memory"):
        blocks.append(
            "## Memory: {turns:,} turns, {questions:,} questions ({distinct_questions:,} "
            "distinct), a sample of {sample}".format_map(part)
        )
        blocks += _part(part, _MEMORY_COLUMNS, _MEMORY_RATIO_COLUMNS)
    if part := run.get("vectors"):
        blocks.append(
            "## Vectors: {size:,} of {dimension} dimensions, {callers} callers, "
            "recall on {judged} queries".format_map(part)
        )
        blocks += _part(part, _VECTOR_COLUMNS, _VECTOR_RATIO_COLUMNS)
    blocks.append(f"Requests to the LLM stand-in: {len(run['llm_requests'])}.")
    blocks += [f"Failed, and so left out: {name}." for name in run["failures"]]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _part(
    part: Record, columns: Sequence[tuple[str, str]], ratio_columns: Sequence[tuple[str, str]]
) -> list[str]:
    notes = []
    for name, system in part["systems"].items():
        versions = ", ".join(map(" ".join, system["versions"].items()))
        notes.append(f"- **{name}** ({versions}). {system['configuration']}")
    return [_table(part["rows"], columns), _table(part["ratios"], ratio_columns), "\n".join(notes)]


def _table(records: Iterable[Record], columns: Sequence[tuple[str, str]]) -> str:
    filled = ({key: "" if it is None else it for key, it in record.items()} for record in records)
    if not (rows := [[cell.format_map(record) for _, cell in columns] for record in filled]):
        return ""
    rows.insert(0, [heading for heading, _ in columns])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
