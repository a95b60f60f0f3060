"""Measures how much of each question's evidence a real server's default search returns."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import grpc

from rearview.v1.admin_service_pb2 import DeleteNamespaceRequest, GetNamespaceRequest
from rearview.v1.admin_service_pb2_grpc import AdminServiceStub
from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import KIND_TURN
from rearview.v1.memory_service_pb2 import WriteRequest
from rearview.v1.memory_service_pb2_grpc import MemoryServiceStub
from rearview.v1.search_pb2 import QUERY_TYPE_VECTOR, SearchRequest, SearchResponse, SubQuery
from rearview_server.bench.datasets import Conversation, DatasetError, Question
from rearview_server.clock import micros_of
from rearview_server.index.vector_space import CALLER

CUTOFFS = (3, 5, 10)

_TURNS_PER_WRITE = 32
_CALL_SECONDS = 300


@dataclass(frozen=True, slots=True)
class Answer:
    conversation: int
    category: str
    recall: dict[int, float]
    """By cutoff: the share of the evidence among that many hits."""
    seconds: float


@dataclass(slots=True)
class Plan:
    """How one way of searching did."""

    answers: list[Answer] = field(default_factory=list)
    cpu_seconds: float = 0


@dataclass(slots=True)
class Run:
    default: Plan = field(default_factory=Plan)
    by_vector: Plan = field(default_factory=Plan)
    """The least that a text search can do. It shows what the default plan gains, and costs."""
    embedder: str = ""
    turn_count: int = 0
    write_cpu_seconds: float = 0


class LoadedConversation:
    """A conversation in a namespace of its own."""

    def __init__(self, channel: grpc.Channel, conversation: Conversation) -> None:
        self._memories, self._admin = MemoryServiceStub(channel), AdminServiceStub(channel)
        self._namespace = f"bench/{secrets.token_hex(8)}"
        self._turns = conversation.turns
        timed = (turn.event_time for turn in self._turns if turn.HasField("event_time"))
        self._reference_time = max(timed, key=micros_of, default=None)
        self.embedder = ""

    def write(self) -> None:
        for start in range(0, len(self._turns), _TURNS_PER_WRITE):
            turns = self._turns[start : start + _TURNS_PER_WRITE]
            request = WriteRequest(namespace=self._namespace, memories=turns)
            # Turns with no vectors would make the figures look worse than the server is.
            if warnings := self._memories.Write(request, timeout=_CALL_SECONDS).warnings:
                raise DatasetError(f"the server could not store every turn in full: {warnings[0]}")
        described = GetNamespaceRequest(namespace=self._namespace)
        self.embedder = self._admin.GetNamespace(
            described, timeout=_CALL_SECONDS
        ).namespace.embedder

    def search(
        self, question: Question, limit: int, explain: bool = False, by_vector: bool = False
    ) -> SearchResponse:
        request = SearchRequest(
            namespace=self._namespace,
            query="" if by_vector else question.text,
            queries=[SubQuery(type=QUERY_TYPE_VECTOR, text=question.text)] if by_vector else [],
            filter=Filter(kinds=[KIND_TURN]),
            limit=limit,
            reference_time=self._reference_time,
            explain=explain,
        )
        return self._memories.Search(request, timeout=_CALL_SECONDS)

    def remove(self) -> None:
        request = DeleteNamespaceRequest(namespace=self._namespace)
        self._admin.DeleteNamespace(request, timeout=_CALL_SECONDS)


@contextmanager
def loaded(channel: grpc.Channel, conversation: Conversation) -> Iterator[LoadedConversation]:
    space = LoadedConversation(channel, conversation)
    try:
        space.write()
        yield space
    finally:
        space.remove()


def measure_quality(
    channel: grpc.Channel,
    conversations: Sequence[Conversation],
    server_cpu_seconds: Callable[[], float],
    on_conversation: Callable[[], object],
) -> Run:
    run = Run()
    for number, conversation in enumerate(conversations):
        if not conversation.questions:
            continue
        before = server_cpu_seconds()
        with loaded(channel, conversation) as space:
            run.write_cpu_seconds += server_cpu_seconds() - before
            run.turn_count += len(conversation.turns)
            run.embedder = space.embedder
            for plan in (
                [run.default] if space.embedder in ("", CALLER) else [run.default, run.by_vector]
            ):
                before = server_cpu_seconds()
                plan.answers += [
                    _ask(space, number, question, plan is run.by_vector)
                    for question in conversation.questions
                ]
                plan.cpu_seconds += server_cpu_seconds() - before
        on_conversation()
    return run


def _ask(space: LoadedConversation, number: int, question: Question, by_vector: bool) -> Answer:
    start = time.perf_counter()
    reply = space.search(question, max(CUTOFFS), by_vector=by_vector)
    seconds = time.perf_counter() - start
    ids = [hit.memory.id for hit in reply.hits]
    evidence = question.evidence
    recall = {
        cutoff: len(evidence.intersection(ids[:cutoff])) / len(evidence) for cutoff in CUTOFFS
    }
    return Answer(number, question.category, recall, seconds)
