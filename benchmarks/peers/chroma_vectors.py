"""Chroma's server as a store of the caller's vectors, over its HTTP API."""

import base64
import json
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.peers.json_http import JsonHttp
from benchmarks.peers.processes import BenchmarkError, Child, free_port, idle_cpu_seconds
from benchmarks.peers.recall import LIMIT
from benchmarks.peers.vectors import Search
from benchmarks.peers.workspace import Workspace
from rearview.v1.memory_pb2 import Memory
from rearview_server.bench.load.corpus import Corpus, buckets_in

CHROMA = "Chroma"

_COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"
_RECORDS_PER_ADD = 5000


class ChromaSession:
    def __init__(self, pid: int, port: int, collection: str) -> None:
        self.pids: Sequence[int] = [pid]
        self._port, self._path = port, f"{collection}/query"

    def request(self, vector: NDArray[np.float32], share: float) -> bytes:
        request = {
            # Nine digits hold a float32, and spare Chroma the parsing of seventeen.
            "query_embeddings": [vector.astype(float).round(9).tolist()],
            "where": {"bucket": {"$lt": buckets_in(share)}} if share < 1 else None,
            "n_results": LIMIT,
            "include": ["documents", "metadatas", "distances"],
        }
        return json.dumps(request).encode()

    @contextmanager
    def caller(self) -> Iterator[Search]:
        with closing(JsonHttp(self._port)) as http:
            yield lambda request: http.call("POST", self._path, request)["ids"][0]


class ChromaVectors:
    name = CHROMA
    configuration = (
        "`chroma run`, over HTTP: one collection, HNSW by cosine with its default graph settings, "
        "and its default metadata index. A hit has its text, metadata and distance."
    )

    def __init__(self, space: Workspace, ef_searches: Sequence[int]) -> None:
        self.versions = space.versions("chroma", "chromadb")
        self._space, self._folder, self._ef_searches = space, space.folder("chroma"), ef_searches

    def sessions(self, corpus: Corpus, size: int) -> Generator[tuple[int, ChromaSession]]:
        with self._serving() as (pid, port), closing(JsonHttp(port)) as http:
            collection = _load(http, corpus, size)
            idle_cpu_seconds([pid])
        for ef_search in self._ef_searches:
            # An index keeps the ef_search that it was loaded with, so each has a start of its own.
            with self._serving() as (pid, port), closing(JsonHttp(port)) as http:
                change = {"new_configuration": {"hnsw": {"ef_search": ef_search}}}
                http.call("PUT", collection, change)
                yield ef_search, ChromaSession(pid, port, collection)

    @contextmanager
    def _serving(self) -> Iterator[tuple[int, int]]:
        """Gives the process's id and its port."""
        port = free_port()
        command = [f"{self._space.installed('chroma')}/bin/chroma", "run", "--path", "data"]
        command += ["--host", "127.0.0.1", "--port", str(port)]
        server = Child(command, self._space.environment(), self._folder / "Chroma.log")
        with server.running():
            with closing(JsonHttp(port)) as http:
                server.await_ready(lambda: http.answers("/api/v2/heartbeat"))
            yield server.process.pid, port


def _load(http: JsonHttp, corpus: Corpus, size: int) -> str:
    """Returns the collection's path."""
    created = {"name": "vectors", "configuration": {"hnsw": {"space": "cosine"}}}
    collection = f"{_COLLECTIONS}/{http.call('POST', _COLLECTIONS, created)['id']}"
    for start in range(0, size, _RECORDS_PER_ADD):
        stop = min(start + _RECORDS_PER_ADD, size)
        memories, vectors = corpus.memories(start, stop), corpus.vectors(start, stop).astype("<f4")
        records = {
            "ids": [memory.id for memory in memories],
            "documents": [memory.text for memory in memories],
            "metadatas": list(map(_metadata, memories)),
            "embeddings": [base64.b64encode(vector.tobytes()).decode() for vector in vectors],
        }
        http.call("POST", f"{collection}/add", records)
    if (held := http.call("GET", f"{collection}/count")) != size:
        raise BenchmarkError(f"Chroma holds {held} of {size} records")
    return collection


def _metadata(memory: Memory) -> dict[str, Any]:
    return {
        "bucket": int(memory.metadata.fields["bucket"].number_value),
        "source": memory.metadata.fields["source"].string_value,
        "tags": " ".join(memory.tags),
        "event_time": memory.event_time.seconds,
    }
