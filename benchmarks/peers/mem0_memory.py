"""mem0 as a memory system. It is a library, so a worker process holds it."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.peers.processes import Child
from benchmarks.peers.recall import LIMIT, Query, Way, spoken, time_of
from benchmarks.peers.workspace import ONNX_EMBEDDER, ONNX_FILE, TORCH_EMBEDDER, Workspace
from rearview.v1.memory_pb2 import Memory


@dataclass(frozen=True, slots=True)
class Setup:
    name: str
    onnx: bool
    hybrid: bool


# No one setup is both its cheapest and its best, so each has a row.
SETUPS = (
    Setup("mem0, torch", onnx=False, hybrid=False),
    Setup("mem0, ONNX", onnx=True, hybrid=False),
    Setup("mem0, ONNX and BM25", onnx=True, hybrid=True),
)


class Mem0Session:
    def __init__(self, worker: Child) -> None:
        self.pids: Sequence[int] = [worker.process.pid]
        self._worker = worker

    def write(self, namespace: str, turn: Memory) -> None:
        metadata = {"turn": turn.id}
        if time := time_of(turn):
            metadata["created_at"] = time.isoformat()  # Its `timestamp` is for the hosted service.
        message = {"role": "user", "name": turn.speaker, "content": spoken(turn)}
        self._call("add", messages=[message], user_id=namespace, metadata=metadata, infer=False)

    def search(self, query: Query) -> list[str]:
        filters = {"user_id": query.namespace}
        found = self._call("search", query=query.text, filters=filters, top_k=LIMIT)
        return [hit["metadata"]["turn"] for hit in found["results"]]

    def _call(self, method: str, **arguments: object) -> Any:
        process = self._worker.process
        assert process.stdin is not None and process.stdout is not None
        process.stdin.write(json.dumps([method, arguments]).encode() + b"\n")
        process.stdin.flush()
        if not (line := process.stdout.readline()):
            raise self._worker.failure("ended")
        return json.loads(line)


class Mem0Memory:
    def __init__(self, space: Workspace, setup: Setup) -> None:
        self.ways = [Way(setup.name)]
        self.versions = space.versions(
            "mem0",
            "mem0ai",
            "qdrant-client",
            *(["fastembed", "onnxruntime"] if setup.onnx else ["sentence-transformers", "torch"]),
            *(["spacy"] if setup.hybrid else []),
        )
        embedder = f"{ONNX_EMBEDDER} ({ONNX_FILE})" if setup.onnx else TORCH_EMBEDDER
        ranking = "BM25 with spaCy's lemmas and stop words" if setup.hybrid else "no BM25 or spaCy"
        self.configuration = (
            f"In process, on local Qdrant, with infer=False: {embedder} on one thread, {ranking}. "
            "No reranker, no LLM, and so no extracted facts or stored entities."
        )
        self._space, self._folder = space, space.folder("mem0")
        self._settings = {
            "folder": str(self._folder),
            "llm_url": space.llm_url,
            "embedder": ONNX_EMBEDDER if setup.onnx else TORCH_EMBEDDER,
            "onnx_file": ONNX_FILE if setup.onnx else None,
            "spacy_model": str(_spacy_model(space)) if setup.hybrid else None,
        }

    @contextmanager
    def serving(self, way: Way | None) -> Iterator[Mem0Session]:
        script = Path(__file__).with_name("mem0_worker.py")
        python = self._space.installed("mem0") / "bin/python"
        env = self._space.environment(offline=way is not None) | {
            "MEM0_DIR": str(self._folder),
            "FASTEMBED_CACHE_PATH": str(self._space.envs / "fastembed"),
        }
        worker = Child(
            [python, "-I", script, json.dumps(self._settings)],
            env,
            self._folder / "mem0.log",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        with worker.running():
            yield Mem0Session(worker)


def _spacy_model(space: Workspace) -> Path:
    return next(space.installed("spacy-model").rglob("en_core_web_sm")).parent
