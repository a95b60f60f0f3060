"""Puts a memory system through conversations, and measures its recall and its costs."""

import random
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import fmean, median
from typing import Protocol

from benchmarks.peers.processes import BenchmarkError, idle_cpu_seconds, resident_mb
from rearview.v1.memory_pb2 import Memory
from rearview_server.bench.datasets import Conversation

LIMIT = 10

_WARM_UP_WRITES = 5


@dataclass(frozen=True, slots=True)
class Query:
    namespace: str
    text: str
    now: datetime | None
    """The time of the conversation's last turn."""
    evidence: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Way:
    """One way of searching what a system has stored, and one row of the table."""

    name: str
    callers: int = 1
    reranks: bool = False
    """A search then takes seconds, so it is given only the sample of the questions."""


class Session(Protocol):
    """A system that is running."""

    pids: Sequence[int]

    def write(self, namespace: str, turn: Memory) -> None: ...

    def search(self, query: Query) -> list[str]:
        """The ids of the turns found, the best first."""


class System(Protocol):
    ways: list[Way]
    versions: dict[str, str]
    configuration: str

    def serving(self, way: Way | None) -> AbstractContextManager[Session]:
        """With no way, it is the first start, which fetches the models of every way."""


@dataclass(frozen=True, slots=True)
class Row:
    name: str
    questions: int
    recall: float
    sample_recall: float
    cpu_ms_per_search: float
    median_search_ms: float
    cpu_ms_per_write: float
    resident_mb: int
    warm_start_seconds: float


class Workload:
    def __init__(self, conversations: Mapping[int, Conversation], sample: int, seed: int) -> None:
        self.turns = {f"conversation-{number}": it.turns for number, it in conversations.items()}
        self.queries = [
            Query(namespace, question.text, _latest_time(it.turns), question.evidence)
            for namespace, it in zip(self.turns, conversations.values(), strict=True)
            for question in it.questions
        ]
        if not self.queries:
            raise BenchmarkError("the chosen conversations have no questions with evidence")
        places = range(len(self.queries))
        self.sample = sorted(random.Random(seed).sample(places, min(sample, len(places))))
        self.turn_count = sum(map(len, self.turns.values()))

    def warm_ups(self, count: int) -> list[Query]:
        """For each namespace, queries that are none of the questions."""
        return [
            Query(namespace, f"Who said {turn.text[:40]} last May?", _latest_time(turns))
            for namespace, turns in self.turns.items()
            for turn in turns[:count]
        ]


def time_of(turn: Memory) -> datetime | None:
    return turn.event_time.ToDatetime(UTC) if turn.HasField("event_time") else None


def spoken(turn: Memory) -> str:
    """The text for a system that ranks by text alone, and so must find the speaker there."""
    return f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text


def measure(system: System, work: Workload) -> list[Row]:
    with system.serving(None) as session:
        write_ms = _write(session, work)
    return [_search(system, way, work, write_ms) for way in system.ways]


def _write(session: Session, work: Workload) -> float:
    for number in range(_WARM_UP_WRITES):
        turn = Memory(id=f"w{number}", text=f"I have warmed up {number} times.", speaker="Ann")
        session.write("warm-up", turn)
    # What a search imports is compiled now, and not in the warm start.
    session.search(Query("warm-up", "Who warmed up last week?", None))
    before = idle_cpu_seconds(session.pids)
    for namespace, turns in work.turns.items():
        for turn in turns:
            session.write(namespace, turn)
    return 1000 * (idle_cpu_seconds(session.pids) - before) / work.turn_count


def _search(system: System, way: Way, work: Workload, write_ms: float) -> Row:
    """Each way has a start of its own, so that no cache holds a question."""
    places = work.sample if way.reranks else range(len(work.queries))
    first, *warm_ups = work.warm_ups(1 if way.reranks else 10)
    started = time.perf_counter()
    with system.serving(way) as session:
        if not session.search(first):
            raise BenchmarkError(f"{way.name} found nothing after its restart")
        start_seconds = time.perf_counter() - started
        _ask_all(session, warm_ups, way.callers)
        before = idle_cpu_seconds(session.pids)
        answers = _ask_all(session, [work.queries[place] for place in places], way.callers)
        cpu = idle_cpu_seconds(session.pids) - before
        resident = resident_mb(session.pids)
    recalls = {
        place: len(work.queries[place].evidence.intersection(ids[:LIMIT]))
        / len(work.queries[place].evidence)
        for place, (ids, _) in zip(places, answers, strict=True)
    }
    return Row(
        name=way.name,
        questions=len(places),
        recall=fmean(recalls.values()),
        sample_recall=fmean(recalls[place] for place in work.sample),
        cpu_ms_per_search=1000 * cpu / len(places),
        median_search_ms=1000 * median(seconds for _, seconds in answers),
        cpu_ms_per_write=write_ms,
        resident_mb=resident,
        warm_start_seconds=start_seconds,
    )


def _ask_all(session: Session, queries: list[Query], callers: int) -> list[tuple[list[str], float]]:
    def ask(query: Query) -> tuple[list[str], float]:
        started = time.perf_counter()
        return session.search(query), time.perf_counter() - started

    if callers == 1:
        return list(map(ask, queries))
    with ThreadPoolExecutor(callers) as pool:
        return list(pool.map(ask, queries))


def _latest_time(turns: Sequence[Memory]) -> datetime | None:
    return max(filter(None, map(time_of, turns)), default=None)
