"""JSON over one kept connection to a loopback port, at the least cost to the caller."""

import json
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import Any

from benchmarks.peers.processes import BenchmarkError

_CALL_SECONDS = 600


class JsonHttp:
    def __init__(self, port: int) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=_CALL_SECONDS)

    def call(self, method: str, path: str, body: object = None) -> Any:
        """A body of bytes is taken as encoded already."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            self._connection.request(method, path, data, {"Content-Type": "application/json"})
            reply = self._connection.getresponse()
            answer = reply.read()
        except (HTTPException, OSError) as error:
            self.close()
            raise BenchmarkError(f"{method} {path} failed: {error!r}") from None
        if reply.status >= HTTPStatus.BAD_REQUEST:
            raise BenchmarkError(f"{method} {path} gave {reply.status}: {answer[:500]!r}")
        return json.loads(answer)

    def answers(self, path: str) -> bool:
        try:
            self.call("GET", path)
        except BenchmarkError:
            return False
        return True

    def close(self) -> None:
        """The next call connects again."""
        self._connection.close()
