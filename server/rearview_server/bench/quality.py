"""Measures how much of each question's evidence a real server's default search returns."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import grpc

from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import KIND_TURN, Memory
from rearview.v1.search_pb2 import QUERY_TYPE_VECTOR, SearchResponse, SubQuery
from rearview_server.bench.datasets import Conversation, DatasetError, Question
from rearview_server.bench.scratch import ScratchNamespace
from rearview_server.clock import micros_of
from rearview_server.index.vector_space import CALLER

CUTOFFS = (3, 5, 10)

_IDLE_SECONDS, _IDLE_LOOKS = 0.25, 1200

# The ways of searching.
DEFAULT = "default"
BY_VECTOR = "by vector alone"
"""The least that a text search can do. It shows what the default plan gains, and costs."""
RERANKED = "reranked"
UNFILTERED = "unfiltered"
"""Among all that Reflect has derived too. Only the evidence turns themselves count."""


@dataclass(frozen=True, slots=True)
class Answer:
    conversation: int
    category: str
    recall: dict[int, float]
    """By cutoff: the share of the evidence among that many hits."""
    seconds: float
    warnings: Sequence[str]


@dataclass(slots=True)
class Plan:
    """How one way of searching did."""

    answers: list[Answer] = field(default_factory=list)
    cpu_seconds: float = 0


@dataclass(slots=True)
class Run:
    plans: dict[str, Plan] = field(default_factory=dict)
    """By way of searching. One that was skipped is absent."""
    embedder: str = ""
    turn_count: int = 0
    write_cpu_seconds: float = 0


class LoadedConversation:
    """A conversation in a namespace of its own."""

    def __init__(self, namespace: ScratchNamespace, conversation: Conversation) -> None:
        namespace.write(conversation.turns)
        timed = (turn.event_time for turn in conversation.turns if turn.HasField("event_time"))
        self._reference_time = max(timed, key=micros_of, default=None)
        self.namespace = namespace
        self.embedder = namespace.embedder()

    def search(
        self, question: Question, limit: int, explain: bool = False, way: str = DEFAULT
    ) -> SearchResponse:
        asked: dict[str, Any] = {"query": question.text}
        if way == BY_VECTOR:
            asked = {"queries": [SubQuery(type=QUERY_TYPE_VECTOR, text=question.text)]}
        return self.namespace.search(
            **asked,
            filter=None if way == UNFILTERED else Filter(kinds=[KIND_TURN]),
            limit=limit,
            reference_time=self._reference_time,
            rerank=way == RERANKED,
            explain=explain,
        )


@contextmanager
def loaded(channel: grpc.Channel, conversation: Conversation) -> Iterator[LoadedConversation]:
    with ScratchNamespace(channel) as namespace:
        yield LoadedConversation(namespace, conversation)


def measure_quality(
    channel: grpc.Channel,
    conversations: Iterable[Conversation],
    further_ways: Sequence[str],
    server_cpu_seconds: Callable[[], float],
) -> Run:
    run = Run()
    if RERANKED in further_ways:
        _load_reranker(channel)
    for number, conversation in enumerate(conversations):
        if not conversation.questions:
            continue
        before = server_cpu_seconds()
        with loaded(channel, conversation) as space:
            _await_idle(server_cpu_seconds)
            run.write_cpu_seconds += server_cpu_seconds() - before
            run.turn_count += len(conversation.turns)
            run.embedder = space.embedder
            by_vector = [] if space.embedder in ("", CALLER) else [BY_VECTOR]
            for way in [DEFAULT, *by_vector, *further_ways]:
                if way == UNFILTERED:
                    space.namespace.reflect()
                plan, before = run.plans.setdefault(way, Plan()), server_cpu_seconds()
                plan.answers += [_ask(space, number, it, way) for it in conversation.questions]
                plan.cpu_seconds += server_cpu_seconds() - before
    return run


def _await_idle(server_cpu_seconds: Callable[[], float]) -> None:
    """Lets automatic reflection end, or it would count toward the cost of searching."""
    for _ in range(_IDLE_LOOKS):
        before = server_cpu_seconds()
        time.sleep(_IDLE_SECONDS if before else 0)
        if server_cpu_seconds() - before < _IDLE_SECONDS / 20:
            return


def _load_reranker(channel: grpc.Channel) -> None:
    """A server that cannot rerank would give the default's figures under another name."""
    with ScratchNamespace(channel) as namespace:
        namespace.write([Memory(text="It is a test."), Memory(text="So is this test.")])
        if warnings := namespace.search(query="test", rerank=True).warnings:
            raise DatasetError(f"the server cannot rerank: {warnings[0]}")


def _ask(space: LoadedConversation, number: int, question: Question, way: str) -> Answer:
    start = time.perf_counter()
    reply = space.search(question, max(CUTOFFS), way=way)
    seconds = time.perf_counter() - start
    ids = [hit.memory.id for hit in reply.hits]
    evidence = question.evidence
    recall = {
        cutoff: len(evidence.intersection(ids[:cutoff])) / len(evidence) for cutoff in CUTOFFS
    }
    return Answer(number, question.category, recall, seconds, list(reply.warnings))
