"""Where the peers are installed, where they keep their data, and the environment that they get."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from benchmarks.peers.processes import BenchmarkError

TORCH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_EMBEDDER, ONNX_FILE = "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"
"""The same model, in the very file that Rearview runs."""

_QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MEM0_TELEMETRY": "False",
}
# Idle threads spin, which would be charged to the peer as CPU.
_ONE_THREAD = {
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
# The user's own settings could point a peer at a real LLM, database or collector.
_WITHHELD = ("CHROMA_", "HINDSIGHT_", "MEM0_", "OPENAI_", "OPENROUTER_", "OTEL_", "PG", "PYTHON")


@dataclass(frozen=True, slots=True)
class Workspace:
    envs: Path
    scratch: Path
    llm_url: str

    def installed(self, name: str) -> Path:
        if not (self.envs / name / ".ready").exists():
            raise BenchmarkError(f"{name} is not installed in {self.envs}: run make install-peers")
        return self.envs / name

    def folder(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.scratch))

    def environment(self, offline: bool = False) -> dict[str, str]:
        """`offline` keeps a model hub's answering time out of a warm start."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(_WITHHELD)}
        llm = {"OPENAI_BASE_URL": self.llm_url, "OPENAI_API_KEY": "unused"}
        return inherited | _QUIET | _ONE_THREAD | llm | ({"HF_HUB_OFFLINE": "1"} if offline else {})

    def versions(self, name: str, *packages: str) -> dict[str, str]:
        script = "import sys, importlib.metadata as m; print(*map(m.version, sys.argv[1:]))"
        command = [str(self.installed(name) / "bin/python"), "-I", "-c", script, *packages]
        return dict(zip(packages, subprocess.check_output(command, text=True).split(), strict=True))


@contextmanager
def workspace(envs: Path, llm_requests: list[str]) -> Iterator[Workspace]:
    """Every LLM URL leads to a stand-in, which refuses each request and notes its path."""

    class Refusal(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.send_error(HTTPStatus.FORBIDDEN)

        do_GET = do_POST

        def log_request(self, *_: object, **__: object) -> None:
            llm_requests.append(self.path)

    with (
        tempfile.TemporaryDirectory(prefix="rearview-peers-") as scratch,
        HTTPServer(("127.0.0.1", 0), Refusal) as llm,
    ):
        Path(scratch).chmod(0o711)  # PostgreSQL may run as another user.
        threading.Thread(target=llm.serve_forever, daemon=True).start()
        try:
            yield Workspace(envs.resolve(), Path(scratch), f"http://127.0.0.1:{llm.server_port}/v1")
        finally:
            llm.shutdown()
