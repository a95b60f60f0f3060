"""Hindsight as a memory system: its HTTP server, on a PostgreSQL of its own."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from benchmarks.peers.json_http import JsonHttp
from benchmarks.peers.postgresql import PostgreSql
from benchmarks.peers.processes import Child, free_port
from benchmarks.peers.recall import Query, Way, spoken, time_of
from benchmarks.peers.workspace import ONNX_EMBEDDER, ONNX_FILE, Workspace
from rearview.v1.memory_pb2 import Memory

_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# It takes a budget of tokens and no count of hits. This holds ten turns with room to spare.
_MAX_TOKENS = 1024


class HindsightSession:
    def __init__(self, pids: Sequence[int], port: int) -> None:
        self.pids, self._port = pids, port

    def write(self, namespace: str, turn: Memory) -> None:
        item: dict[str, Any] = {"content": spoken(turn), "document_id": turn.id}
        if time := time_of(turn):
            item["timestamp"] = time.isoformat()
        self._post(f"{namespace}/memories", {"items": [item]})

    def search(self, query: Query) -> list[str]:
        request = {
            "query": query.text,
            "query_timestamp": query.now and query.now.isoformat(),
            "max_tokens": _MAX_TOKENS,
            "include": {"entities": None},
        }
        hits = self._post(f"{query.namespace}/memories/recall", request)["results"]
        return list(dict.fromkeys(hit["document_id"] for hit in hits))

    def _post(self, path: str, body: object) -> Any:
        # It closes a connection that has been idle for seconds, so none is kept.
        with closing(JsonHttp(self._port)) as http:
            return http.call("POST", f"/v1/default/banks/{path}", body)


class HindsightMemory:
    configuration = (
        f"One worker, over HTTP, on PostgreSQL's default settings: {ONNX_EMBEDDER} ({ONNX_FILE}), "
        f"the default recall budget, and either rank fusion alone or {_RERANKER} on torch, with "
        "one thread and length-sorted batches, over its default of up to 300 candidates. "
        "Graph retrieval and the recency boost are off. "
        "No LLM, and so no extracted facts, entities or observations."
    )

    def __init__(self, space: Workspace) -> None:
        self.ways = [Way("Hindsight, no reranker"), Way("Hindsight, reranker", reranks=True)]
        self._space, self._folder = space, space.folder("hindsight")
        self._database = PostgreSql(space)
        packages = ("hindsight-api", "onnxruntime", "sentence-transformers", "torch")
        self.versions = space.versions("hindsight", *packages) | self._database.versions()

    @contextmanager
    def serving(self, way: Way | None) -> Iterator[HindsightSession]:
        with self._database.serving() as database_pid:
            port = free_port()
            env = self._space.environment(offline=way is not None)
            env |= self._settings(port, reranks=way is None or way.reranks)
            command = [self._space.installed("hindsight") / "bin/hindsight-api"]
            server = Child(command, env, self._folder / "Hindsight.log")
            with server.running():
                with closing(JsonHttp(port)) as http:
                    server.await_ready(lambda: http.answers("/health"))
                yield HindsightSession([server.process.pid, database_pid], port)

    def _settings(self, port: int, reranks: bool) -> dict[str, str]:
        settings = {
            "HOST": "127.0.0.1",
            "PORT": str(port),
            "LOG_LEVEL": "warning",
            "DATABASE_URL": self._database.url,
            "LLM_PROVIDER": "none",
            "LLM_BASE_URL": self._space.llm_url,
            "EMBEDDINGS_PROVIDER": "onnx",
            "EMBEDDINGS_ONNX_MODEL_ID": ONNX_EMBEDDER,
            "EMBEDDINGS_ONNX_FILE": ONNX_FILE,
            "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
            "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
            # With no LLM, its rank fusion finds much more without these two, and costs less.
            "ENABLE_GRAPH_RETRIEVAL": "false",
            "RECENCY_DECAY_FUNCTION": "none",
            "RERANKER_PROVIDER": "local" if reranks else "rrf",
            "RERANKER_LOCAL_MODEL": _RERANKER,
            "RERANKER_LOCAL_BUCKET_BATCHING": "true",
        }
        return {f"HINDSIGHT_API_{name}": value for name, value in settings.items()}
