"""Rearview as a memory system: its default settings, asked as `rearview bench quality` asks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version

import grpc

from benchmarks.peers.processes import BenchmarkError
from benchmarks.peers.recall import LIMIT, Query, Way
from benchmarks.peers.workspace import Workspace
from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import KIND_TURN, Memory
from rearview.v1.memory_service_pb2 import WriteRequest
from rearview.v1.memory_service_pb2_grpc import MemoryServiceStub
from rearview.v1.search_pb2 import SearchRequest
from rearview_server.testing import LocalServer

REARVIEW = "Rearview"

_CALL_SECONDS = 300


class RearviewSession:
    def __init__(self, pid: int, channel: grpc.Channel) -> None:
        self.pids: Sequence[int] = [pid]
        self._stub = MemoryServiceStub(channel)

    def write(self, namespace: str, turn: Memory) -> None:
        request = WriteRequest(namespace=namespace, memories=[turn])
        if warnings := self._stub.Write(request, timeout=_CALL_SECONDS).warnings:
            raise BenchmarkError(f"Rearview did not store a turn in full: {warnings[0]}")

    def search(self, query: Query) -> list[str]:
        request = SearchRequest(
            namespace=query.namespace,
            query=query.text,
            filter=Filter(kinds=[KIND_TURN]),
            limit=LIMIT,
        )
        if query.now:
            request.reference_time.FromDatetime(query.now)
        reply = self._stub.Search(request, timeout=_CALL_SECONDS)
        if reply.warnings:
            raise BenchmarkError(f"Rearview's search was weakened: {reply.warnings[0]}")
        return [hit.memory.id for hit in reply.hits]


class RearviewMemory:
    configuration = (
        "Default settings, over gRPC: int8 ONNX embedder, default plan, turns only. "
        "Automatic reflection by rules is on, and is charged to the writes. No reranker, no LLM."
    )

    def __init__(self, space: Workspace, callers: int) -> None:
        self.ways = [Way(REARVIEW)]
        if callers > 1:
            self.ways.append(Way(f"{REARVIEW}, {callers} callers", callers))
        self.versions = rearview_versions()
        self._folder = space.folder("rearview")

    @contextmanager
    def serving(self, way: Way | None) -> Iterator[RearviewSession]:
        with (
            LocalServer(self._folder, env={"HF_HUB_OFFLINE": "1"} if way else {}) as server,
            grpc.insecure_channel(server.address) as channel,
        ):
            yield RearviewSession(server.pid, channel)


def rearview_versions() -> dict[str, str]:
    packages = ("rearview-server", "grpcio", "onnxruntime", "faiss-cpu")
    return {name: version(name) for name in packages}
