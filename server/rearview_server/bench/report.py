"""Sums up a quality run, as data and as a table."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import Any

from rearview_server.bench.quality import BY_VECTOR, CUTOFFS, DEFAULT, RERANKED, Answer, Run

_LEAST_CONVERSATIONS_TO_HALVE = 4
_MOST_WARNINGS = 3
_SEARCH_COSTS = {
    DEFAULT: ("cpu_ms_per_search", "a search"),
    BY_VECTOR: ("cpu_ms_per_vector_search", "by vector alone"),
    RERANKED: ("cpu_ms_per_reranked_search", "reranked"),
}


def summarise(run: Run) -> dict[str, Any]:
    answers = run.plans[DEFAULT].answers
    groups = _groups(answers)
    for way, plan in run.plans.items():
        if way != DEFAULT:
            further = {"all": plan.answers} if way == BY_VECTOR else _groups(plan.answers)
            groups |= {f"{name}, {way}": some for name, some in further.items()}
    every_answer = (answer for plan in run.plans.values() for answer in plan.answers)
    warnings = Counter(warning for answer in every_answer for warning in answer.warnings)
    return {
        "embedder": run.embedder,
        "turns": run.turn_count,
        "groups": [
            {"name": name, "questions": len(some), **_recalls(some)}
            for name, some in groups.items()
            if some
        ],
        "median_search_ms": round(1000 * median(answer.seconds for answer in answers), 2),
        "warnings": dict(warnings.most_common(_MOST_WARNINGS)),
    }


def cpu_costs(run: Run) -> dict[str, float]:
    costs = {
        key: 1000 * plan.cpu_seconds / len(plan.answers)
        for way, (key, _) in _SEARCH_COSTS.items()
        if (plan := run.plans.get(way))
    }
    costs["cpu_ms_per_turn_written"] = 1000 * run.write_cpu_seconds / run.turn_count
    return {key: round(cost, 2) for key, cost in costs.items()}


def as_table(summary: dict[str, Any]) -> list[str]:
    lines = table(summary["groups"])
    lines += ["", f"{summary['turns']:,} turns, embedded by {summary['embedder'] or 'no model'}"]
    lines.append(f"Median search: {summary['median_search_ms']} ms")
    if server := summary.get("server"):
        costs = [f"{server[key]} ms {of}" for key, of in _SEARCH_COSTS.values() if key in server]
        costs.append(f"{server['cpu_ms_per_turn_written']} ms a turn written")
        lines.append(f"Server CPU: {', '.join(costs)}")
        lines.append(
            f"Resident: {server['resident_mb']} MB. Warm start: {server['start_seconds']} s"
        )
    return lines + warning_lines(summary["warnings"])


def table(groups: Sequence[Mapping[str, Any]]) -> list[str]:
    """A row for each group, under its "name", and a column for each of its figures."""
    widths = {column: max(len(column) + 2, 11) for column in groups[0] if column != "name"}
    width = max(len(group["name"]) for group in groups)
    lines = [" " * width + "".join(column.rjust(room) for column, room in widths.items())]
    for group in groups:
        figures = "".join(_figure(group[column]).rjust(room) for column, room in widths.items())
        lines.append(f"{group['name']:{width}}{figures}")
    return lines


def warning_lines(counts: Mapping[str, int]) -> list[str]:
    return [f"{count:,} of the searches warned: {warning}" for warning, count in counts.items()]


def _figure(value: float | None) -> str:
    return "-" if value is None else str(value) if isinstance(value, int) else f"{value:.3f}"


def _groups(answers: list[Answer]) -> dict[str, list[Answer]]:
    groups: dict[str, list[Answer]] = {"all": answers}
    count = 1 + max(answer.conversation for answer in answers)
    if count >= _LEAST_CONVERSATIONS_TO_HALVE:
        # Apart, so that a ranking tuned on the first half can be judged on the second.
        for numbers in (range(count // 2), range(count // 2, count)):
            name = f"conversations {numbers[0]}-{numbers[-1]}"
            groups[name] = [answer for answer in answers if answer.conversation in numbers]
    categories = defaultdict(list)
    for answer in answers:
        if answer.category:
            categories[answer.category].append(answer)
    return groups | {name: categories[name] for name in sorted(categories.keys() - groups.keys())}


def _recalls(answers: list[Answer]) -> dict[str, float]:
    return {
        f"recall@{cutoff}": round(fmean(answer.recall[cutoff] for answer in answers), 4)
        for cutoff in CUTOFFS
    }
