"""Rearview as a store of the caller's vectors, with its default settings."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager

import grpc
import numpy as np
from numpy.typing import NDArray

from benchmarks.peers.processes import BenchmarkError, idle_cpu_seconds
from benchmarks.peers.rearview_memory import REARVIEW, rearview_versions
from benchmarks.peers.recall import LIMIT
from benchmarks.peers.vectors import Search
from benchmarks.peers.workspace import Workspace
from rearview.v1.admin_service_pb2 import GetNamespaceRequest
from rearview.v1.admin_service_pb2_grpc import AdminServiceStub
from rearview.v1.search_pb2 import QUERY_TYPE_VECTOR, SearchRequest, SearchResponse, SubQuery
from rearview_server.bench.load.corpus import Corpus, share_filter
from rearview_server.testing import LocalServer

_SERVICE = "/rearview.v1.MemoryService"
_NAMESPACE = "vectors"
_MEMORIES_PER_WRITE = 1000
_CALL_SECONDS = 600


class RearviewSession:
    def __init__(self, pid: int, channel: grpc.Channel) -> None:
        self.pids: Sequence[int] = [pid]
        self._search = channel.unary_unary(f"{_SERVICE}/Search", bytes, SearchResponse.FromString)

    def request(self, vector: NDArray[np.float32], share: float) -> bytes:
        return SearchRequest(
            namespace=_NAMESPACE,
            queries=[SubQuery(type=QUERY_TYPE_VECTOR, vector=vector.tolist())],
            filter=share_filter(share) if share < 1 else None,
            limit=LIMIT,
        ).SerializeToString()

    @contextmanager
    def caller(self) -> Iterator[Search]:
        def search(request: bytes) -> list[str]:
            return [hit.memory.id for hit in self._search(request, timeout=_CALL_SECONDS).hits]

        yield search


class RearviewVectors:
    name = REARVIEW
    configuration = "Default settings, over gRPC. A hit is the whole memory but for its vector."

    def __init__(self, space: Workspace) -> None:
        self.versions = rearview_versions()
        self._folder = space.folder("rearview")

    def sessions(self, corpus: Corpus, size: int) -> Generator[tuple[None, RearviewSession]]:
        with LocalServer(self._folder) as server, grpc.insecure_channel(server.address) as channel:
            _load(channel, corpus, size)
            idle_cpu_seconds([server.pid])
            yield None, RearviewSession(server.pid, channel)


def _load(channel: grpc.Channel, corpus: Corpus, size: int) -> None:
    write = channel.unary_unary(f"{_SERVICE}/Write", bytes, bytes)
    for start in range(0, size, _MEMORIES_PER_WRITE):
        stop = min(start + _MEMORIES_PER_WRITE, size)
        write(corpus.write_request(_NAMESPACE, start, stop, vectors=True), timeout=_CALL_SECONDS)
    request = GetNamespaceRequest(namespace=_NAMESPACE)
    namespace = AdminServiceStub(channel).GetNamespace(request, timeout=_CALL_SECONDS).namespace
    if namespace.memory_count != size:
        raise BenchmarkError(f"Rearview holds {namespace.memory_count} of {size} memories")
