"""Sums up a quality run, as data and as a table."""

from collections import defaultdict
from statistics import fmean, median
from typing import Any

from rearview_server.bench.quality import CUTOFFS, Answer, Run

_LEAST_CONVERSATIONS_TO_HALVE = 4


def summarise(run: Run) -> dict[str, Any]:
    answers = run.default.answers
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
    groups |= {name: categories[name] for name in sorted(categories.keys() - groups.keys())}
    groups["all, by vector alone"] = run.by_vector.answers
    return {
        "embedder": run.embedder,
        "turns": run.turn_count,
        "groups": [
            {"name": name, "questions": len(some), **_recalls(some)}
            for name, some in groups.items()
            if some
        ],
        "median_search_ms": round(1000 * median(answer.seconds for answer in answers), 2),
    }


def as_table(summary: dict[str, Any]) -> list[str]:
    columns = [f"recall@{cutoff}" for cutoff in CUTOFFS]
    width = max(len(group["name"]) for group in summary["groups"])
    lines = [" " * width + "".join(f"{column:>11}" for column in ["questions", *columns])]
    for group in summary["groups"]:
        figures = "".join(f"{group[column]:11.3f}" for column in columns)
        lines.append(f"{group['name']:{width}}{group['questions']:11}{figures}")
    lines += ["", f"{summary['turns']:,} turns, embedded by {summary['embedder'] or 'no model'}"]
    lines.append(f"Median search: {summary['median_search_ms']} ms")
    if server := summary.get("server"):
        lines.append(
            f"Server CPU: {server['cpu_ms_per_search']} ms a search,"
            f" {server['cpu_ms_per_vector_search']} ms by vector alone,"
            f" {server['cpu_ms_per_turn_written']} ms a turn written"
        )
        lines.append(
            f"Resident: {server['resident_mb']} MB. Warm start: {server['start_seconds']} s"
        )
    return lines


def _recalls(answers: list[Answer]) -> dict[str, float]:
    return {
        f"recall@{cutoff}": round(fmean(answer.recall[cutoff] for answer in answers), 4)
        for cutoff in CUTOFFS
    }
