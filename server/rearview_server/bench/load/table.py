"""A load test's report, for the terminal."""

from collections.abc import Sequence
from typing import Any


def headline(plan: dict[str, Any]) -> str:
    pace = f"{plan['rate']:g} calls a second" if plan["rate"] else _count(plan["callers"], "caller")
    share = f" under a {100 * plan['filter_share']:g}% filter" if plan["filter_share"] < 1 else ""
    size = f"{_count(plan['namespaces'], 'namespace')} of {plan['memories']:,}"
    return f"{size}, {plan['search']} search{share}, {pace}"


def load_table(report: dict[str, Any]) -> list[str]:
    groups = report["by_rpc"] | ({"All": report["all"]} if len(report["by_rpc"]) > 1 else {})
    rows = [["", "calls", "ok a second", "p50 ms", "p95 ms", "p99 ms", "errors"]]
    for name, group in groups.items():
        times = [_or_dash(group[f"p{rank}_ms"], ",.2f") for rank in (50, 95, 99)]
        errors = f"{sum(group['errors'].values()):,}"
        rows.append([name, f"{group['calls']:,}", f"{group['per_second']:,.1f}", *times, errors])
    lines = [headline(report["plan"]), "", *aligned(rows), ""]
    if errors := report["all"]["errors"]:
        lines.append("Errors: " + ", ".join(f"{n:,} {status}" for status, n in errors.items()))
    lines += (f"  {status}: {cause}" for status, cause in report["causes"].items())
    lines.append(f"Filled at {report['fill']['per_second']:,.0f} memories a second")
    lines.append(f"Vector recall@10: {_or_dash(report['recall_at_10'], '.3f')}")
    if server := report["server"]:
        lines.append(
            f"Server: {_or_dash(server['cpu_ms_per_call'], '.2f')} ms of CPU a call, "
            f"{server['cores_busy']:.2f} cores busy, {server['resident_mb']:,.0f} MB resident "
            f"({server['peak_resident_mb']:,.0f} at most)"
        )
    lines.append(f"Generator: {report['generator']['cores_busy']:.2f} cores busy")
    return lines + [f"Warning: {warning}" for warning in report["warnings"]]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in rows
    ]


def _or_dash(number: float | None, layout: str) -> str:
    return "-" if number is None else format(number, layout)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
