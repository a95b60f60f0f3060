"""A scripted OpenAI-compatible embeddings server on loopback.

    with EmbeddingsEndpoint(dimension=64) as endpoint:
        ...  # Use endpoint.url as the base URL.
        endpoint.fail_marker = "POISON"

Every attribute may be changed while it runs.
"""

import base64
import json
import re
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_MAX_HANG_SECONDS = 120


def bag_of_words(text: str, dimension: int) -> NDArray[np.float32]:
    """Sums a fixed random direction for each word, so that texts that share words are near.

    A shorter vector is the start of a longer one, as in models that take `dimensions`.
    """
    words = _WORD.findall(text.casefold()) or [""]
    seeds = [zlib.crc32(word.encode()) for word in words]
    vector = np.sum([np.random.default_rng(s).standard_normal(dimension) for s in seeds], axis=0)
    return (vector / np.linalg.norm(vector)).astype(np.float32)


@dataclass(frozen=True)
class Request:
    """A request as it arrived. Header names are in lower case."""

    path: str
    headers: dict[str, str]
    body: dict[str, Any]

    @property
    def texts(self) -> list[str]:
        texts = self.body["input"]
        return [texts] if isinstance(texts, str) else texts


@dataclass
class EmbeddingsEndpoint:
    dimension: int = 64
    # If set, any other key gets 401.
    api_key: str = ""

    # These answer 400. A max_batch of 0 is no limit.
    refuse_dimensions: bool = False
    refuse_base64: bool = False
    refuse_encoding_format: bool = False
    max_batch: int = 0

    # A text that holds fail_marker fails its whole request with fail_status.
    fail_marker: str = ""
    fail_status: int = 500
    # A text that holds nan_marker gets a vector of NaN.
    nan_marker: str = ""

    # Closes every connection with no reply.
    down: bool = False
    # If set, every request gets this status.
    status: int = 0
    # The next requests get these statuses, one each.
    next_statuses: list[int] = field(default_factory=list)
    # Holds requests until it is set to False again, or release() is called.
    hang: bool = False

    reverse_order: bool = False
    drop_last: bool = False
    # If set, it is the body of every 200 reply.
    raw_reply: bytes = b""

    requests: list[Request] = field(default_factory=list)
    url: str = field(default="", init=False)

    def __enter__(self) -> Self:
        self._stopping = threading.Event()
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def release(self) -> None:
        """Answers the requests that hang, and those to come."""
        self.hang = False

    def answer(self, request: Request) -> tuple[int, bytes] | None:
        """Returns the status and body of the reply, or None to close the connection."""
        self.requests.append(request)
        for _ in range(_MAX_HANG_SECONDS * 100):
            if not self.hang or self._stopping.wait(0.01):
                break
        if self.down or self._stopping.is_set():
            return None
        if status := self._refusal(request):
            # Real endpoints echo keys and texts, which must not reach Rearview's users.
            message = f"Refused {request.body} from {request.headers.get('authorization')}"
            return status, json.dumps({"error": {"message": message}}).encode()
        return 200, self.raw_reply or json.dumps(self._embeddings(request)).encode()

    def _refusal(self, request: Request) -> int:
        with suppress(IndexError):
            return self.next_statuses.pop(0)
        if self.status:
            return self.status
        if request.path != "/v1/embeddings":
            return 404
        if self.api_key and request.headers.get("authorization") != f"Bearer {self.api_key}":
            return 401
        if (
            (self.refuse_dimensions and "dimensions" in request.body)
            or (self.refuse_base64 and request.body.get("encoding_format") == "base64")
            or (self.refuse_encoding_format and "encoding_format" in request.body)
            or 0 < self.max_batch < len(request.texts)
            or "" in request.texts
        ):
            return 400
        if self.fail_marker and any(self.fail_marker in text for text in request.texts):
            return self.fail_status
        return 0

    def _embeddings(self, request: Request) -> dict[str, Any]:
        data = [
            {"object": "embedding", "index": index, "embedding": self._embedding(text, request)}
            for index, text in enumerate(request.texts)
        ]
        if self.drop_last:
            data.pop()
        if self.reverse_order:
            data.reverse()
        return {"object": "list", "model": request.body["model"], "data": data}

    def _embedding(self, text: str, request: Request) -> str | list[float]:
        vector = bag_of_words(text, request.body.get("dimensions", self.dimension))
        if self.nan_marker and self.nan_marker in text:
            vector[:] = np.nan
        if request.body.get("encoding_format") == "base64":
            return base64.b64encode(vector.astype("<f4").tobytes()).decode()
        return [float(value) for value in vector]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, endpoint: EmbeddingsEndpoint) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = endpoint


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.endpoint.answer(Request(self.path, headers, body))
        if reply is None:
            return
        status, content = reply
        # The caller may have given up on a request that hung.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass
