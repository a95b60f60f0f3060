"""Talks to a client's driver. README.md has the protocol."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

CLIENTS = Path(__file__).parent.parent
DRIVERS = {
    "python": CLIENTS / "python/build/driver",
    "asyncio": CLIENTS / "python/build/async-driver",
    "go": CLIENTS / "go/build/driver",
    "typescript": CLIENTS / "typescript/build/driver",
    "java": CLIENTS / "java/build/driver",
}


class ClientError(Exception):
    def __init__(self, answer):
        super().__init__(answer["error"])
        self.answer = answer


def environment(**variables):
    return {k: v for k, v in os.environ.items() if not k.startswith("REARVIEW_")} | variables


class Driver:
    """`driver.search(query="tea")` sends a command, and gives its answer or raises ClientError."""

    def __init__(self, language, **variables):
        self.language = language
        self._process = subprocess.Popen(
            [DRIVERS[language]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # No client may lean on the locale to keep Chinese whole.
            env=environment(LC_ALL="C", **variables),
            encoding="utf-8",
        )
        self.is_ready = True

    def __getattr__(self, command):
        return lambda **arguments: self._ask({"do": command, **arguments})

    def close(self):
        with self._process:
            self._process.kill()

    def finish(self):
        """Ends its input, and gives its exit code."""
        self._process.stdin.close()
        return self._process.wait()

    def texts(self, **search):
        return [hit["memory"]["text"] for hit in self.search(**search)["hits"]]

    def _ask(self, command):
        self.is_ready = False
        print(json.dumps(command, ensure_ascii=False), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, f"the {self.language} driver has exited"
        self.is_ready = True
        answer = json.loads(line)
        if answer.get("error"):
            raise ClientError(answer)
        return answer


@contextmanager
def failing(status):
    """Gives the error's fields, and as `answer` all that came with it."""
    error = SimpleNamespace()
    with pytest.raises(ClientError) as caught:
        yield error
    vars(error).update(caught.value.answer["error"], answer=caught.value.answer)
    assert error.status == status, error


def notes(*texts, **fields):
    return [{"text": text, **fields} for text in texts]


def turns(*texts, **fields):
    """Unlike notes, these never merge, so a write that is applied twice shows."""
    return notes(*texts, kind="turn", session_id="chat", **fields)
