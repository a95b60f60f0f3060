"""Measures how often a vague follow-up question finds its note, with and without rewrite."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import grpc

from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import KIND_NOTE, Memory
from rearview.v1.search_pb2 import SearchResponse
from rearview_server.bench.datasets import (
    DatasetError,
    objects_field,
    read_items,
    text_field,
    turn_of,
)
from rearview_server.bench.report import table, warning_lines
from rearview_server.bench.scratch import ScratchNamespace

CUTOFFS = (1, 3)


@dataclass(frozen=True, slots=True)
class Followup:
    session_id: str
    turns: list[Memory]
    query: str
    evidence: frozenset[str]


@dataclass(frozen=True, slots=True)
class Scenario:
    language: str
    category: str
    notes: list[Memory]
    followups: list[Followup]


@dataclass(frozen=True, slots=True)
class Outcome:
    scenario: Scenario
    followup: Followup
    plain: SearchResponse
    rewritten: SearchResponse

    def is_hit(self, reply: SearchResponse, cutoff: int) -> bool:
        return any(hit.memory.id in self.followup.evidence for hit in reply.hits[:cutoff])


def read_scenarios(path: Path) -> list[Scenario]:
    scenarios = [scenario for scenario in read_items(path, _scenario) if scenario.followups]
    if not scenarios:
        raise DatasetError(f"{path} has no follow-ups")
    return scenarios


def measure_followups(channel: grpc.Channel, scenarios: Iterable[Scenario]) -> dict[str, Any]:
    outcomes = [outcome for scenario in scenarios for outcome in _ask(channel, scenario)]
    groups: dict[str, list[Outcome]] = {"all": outcomes}
    for outcome in outcomes:
        language, category = outcome.scenario.language, outcome.scenario.category
        for name in {language, category, category and f"{category}, {language}"} - {"", "all"}:
            groups.setdefault(name, []).append(outcome)
    names = sorted(groups, key=lambda name: (name != "all", "," in name, name))
    return {
        "groups": [{"name": name, **_hit_rates(groups[name])} for name in names],
        "misses": [
            {"query": it.followup.query, "searched": it.rewritten.rewritten_query}
            for it in outcomes
            if not it.is_hit(it.rewritten, 1)
        ],
        "warnings": Counter(warning for it in outcomes for warning in it.rewritten.warnings),
    }


def followups_table(summary: dict[str, Any], show: bool) -> list[str]:
    misses = [
        f"missed: {miss['searched'] or miss['query'] + ' (not rewritten)'}"
        for miss in summary["misses"]
    ]
    lines = table(summary["groups"]) + warning_lines(summary["warnings"])
    return [*misses, "", *lines] if show and misses else lines


def _ask(channel: grpc.Channel, scenario: Scenario) -> Iterator[Outcome]:
    with ScratchNamespace(channel) as namespace:
        namespace.write(scenario.notes)
        namespace.write([turn for followup in scenario.followups for turn in followup.turns])
        for followup in scenario.followups:
            plain, rewritten = (
                namespace.search(
                    query=followup.query,
                    session_id=followup.session_id,
                    filter=Filter(kinds=[KIND_NOTE]),
                    limit=max(CUTOFFS),
                    rewrite=rewrite,
                )
                for rewrite in (False, True)
            )
            yield Outcome(scenario, followup, plain, rewritten)


def _hit_rates(outcomes: Sequence[Outcome]) -> dict[str, float]:
    rates: dict[str, float] = {"questions": len(outcomes)}
    for cutoff in CUTOFFS:
        plain = fmean(it.is_hit(it.plain, cutoff) for it in outcomes)
        rewritten = fmean(it.is_hit(it.rewritten, cutoff) for it in outcomes)
        rates |= {f"plain@{cutoff}": round(plain, 4), f"rewrite@{cutoff}": round(rewritten, 4)}
    return rates


def _scenario(item: dict[str, Any]) -> Scenario:
    notes = [
        Memory(id=text_field(note, "id"), text=text_field(note, "text"), kind=KIND_NOTE)
        for note in objects_field(item, "memories")
    ]
    ids = Counter(note.id for note in notes)
    if repeated := [id_ for id_, count in ids.items() if count > 1]:
        raise ValueError(f"two memories have the id {repeated[0]!r}")
    followups = [
        _followup(followup, f"followup-{number}", ids)
        for number, followup in enumerate(objects_field(item, "followups"))
    ]
    category = text_field(item, "category") if "category" in item else ""
    return Scenario(text_field(item, "language"), category, notes, followups)


def _followup(item: dict[str, Any], session_id: str, ids: Counter[str]) -> Followup:
    turns = [
        turn_of(text_field(turn, "text"), turn.get("role", "user"), session_id)
        for turn in objects_field(item, "turns")
    ]
    if not isinstance(evidence := item["evidence"], list) or not evidence:
        raise ValueError("the field 'evidence' must list the id of at least one memory")
    if unknown := [id_ for id_ in evidence if not isinstance(id_, str) or id_ not in ids]:
        raise ValueError(f"the evidence {unknown[0]!r} is not the id of a memory")
    return Followup(session_id, turns, text_field(item, "query"), frozenset(evidence))
