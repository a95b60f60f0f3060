"""A scripted OpenAI-compatible chat server on loopback.

    with ChatEndpoint() as llm:
        ...  # Start a server with llm.flags.
        llm.answer = "Hello."

Every attribute may be changed while it runs.
"""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

MODEL = "scripted"
USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
_MAX_HANG_SECONDS = 120

Body = dict[str, Any]
Content = str | list[Any] | None


def prompt_text(body: Body) -> str:
    """All the messages of a request, as one text."""
    return "\n".join(message["content"] for message in body["messages"])


@dataclass
class ChatEndpoint:
    # The content of the reply, or a function from the request's body to it.
    answer: Content | Callable[[Body], Content] = "OK"
    finish_reason: str = "stop"
    usage: Body | None = field(default_factory=USAGE.copy)
    # If set, it is the body of every 200 reply.
    raw_reply: bytes = b""

    # If set to other than 200, every request gets this status.
    status: int = 0
    # Gives a request's status and error, or None to accept it.
    refuse: Callable[[Body], tuple[int, Any] | None] = lambda body: None
    reply_headers: dict[str, str] = field(default_factory=dict)
    # Holds requests until it is set to False again, or release() is called.
    hang: bool = False
    # Sends white space before the reply for as long as it is set.
    drip: bool = False

    requests: list[Body] = field(default_factory=list)
    raw_requests: list[bytes] = field(default_factory=list)
    # Names are in lower case.
    request_headers: list[dict[str, str]] = field(default_factory=list)
    most_at_once: int = 0
    url: str = field(default="", init=False)

    def __enter__(self) -> Self:
        self._stopping = threading.Event()
        self._lock = threading.Lock()
        self._at_once = 0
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

    @property
    def flags(self) -> list[str]:
        return ["--llm-base-url", self.url, "--llm-model", MODEL]

    def release(self) -> None:
        """Answers the requests that hang, and those to come."""
        self.hang = False

    def reply_to(self, path: str, headers: dict[str, str], raw: bytes) -> tuple[int, bytes]:
        body = json.loads(raw)
        with self._counted():
            with self._lock:
                self.raw_requests.append(raw)
                self.request_headers.append(headers)
                self.requests.append(body)
            for _ in self.ticks(lambda: self.hang):
                pass
            if refusal := self._refusal(path, headers, body):
                status, error = refusal
                error = {"error": {"message": error}} if isinstance(error, str) else error
                return status, json.dumps(error).encode()
            return 200, self.raw_reply or json.dumps(self._completion(body)).encode()

    def ticks(self, holds: Callable[[], bool]) -> Iterator[None]:
        for _ in range(_MAX_HANG_SECONDS * 100):
            if not holds() or self._stopping.wait(0.01):
                return
            yield

    @contextmanager
    def _counted(self) -> Iterator[None]:
        with self._lock:
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            yield
        finally:
            with self._lock:
                self._at_once -= 1

    def _refusal(self, path: str, headers: dict[str, str], body: Body) -> tuple[int, Any] | None:
        if self.status not in (0, 200):
            # Real endpoints echo keys and texts, which must not reach Rearview's users.
            return self.status, f"Failed on {body} from {headers.get('authorization')}"
        if path != "/v1/chat/completions":
            return 404, "Not found"
        return self.refuse(body)

    def _completion(self, body: Body) -> Body:
        content = self.answer(body) if callable(self.answer) else self.answer
        message = {"role": "assistant", "content": content}
        choice = {"index": 0, "message": message, "finish_reason": self.finish_reason}
        usage = {"usage": self.usage} if self.usage is not None else {}
        return {"object": "chat.completion", "model": body["model"], "choices": [choice], **usage}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, endpoint: ChatEndpoint) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = endpoint


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        endpoint = self.server.endpoint
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, content = endpoint.reply_to(self.path, headers, raw)
        # The caller may have given up on a request that hung.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            for name, value in endpoint.reply_headers.items():
                self.send_header(name, value)
            self.end_headers()
            for _ in endpoint.ticks(lambda: endpoint.drip):
                self.wfile.write(b" ")
            self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass
