"""A real Rearview server in a child process, for tests and demonstrations."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Self

_READY = re.compile(r"Rearview is serving gRPC on (\S+:(\d+))(?: and HTTP on (\S+:(\d+)))?")
_START_SECONDS = 900  # The first start downloads the model.
_STOP_SECONDS = 60


class LocalServer:
    """Serves on free loopback ports, from a temporary folder unless given one.

    `flags` are those of `rearview serve`. REARVIEW_ variables reach the server only through `env`.
    With an `api_key`, which is its administrator's, every call needs a key.

        with LocalServer() as server:
            client = rearview.Client(server.address)
    """

    def __init__(
        self,
        data_dir: str | os.PathLike[str] | None = None,
        *flags: str,
        env: Mapping[str, str] | None = None,
        api_key: str = "",
        show_log: bool = False,
    ) -> None:
        self._temporary: tempfile.TemporaryDirectory[str] | None = None
        if data_dir is None:
            self._temporary = tempfile.TemporaryDirectory(prefix="rearview-")
            data_dir = self._temporary.name
        self.data_dir = Path(data_dir)
        self.flags = list(flags)
        self.address = ""
        self.http_address = ""
        self.api_key = api_key
        self._env = dict(env or {})
        self._show_log = show_log
        self._port = self._http_port = "0"
        self._log: deque[bytes] = deque(maxlen=10_000)
        self._process: subprocess.Popen[bytes] | None = None
        self._log_reader = threading.Thread()

    @property
    def pid(self) -> int:
        if self._process is None:
            raise RuntimeError("the server is not running")
        return self._process.pid

    @property
    def log(self) -> str:
        """The end of what the server has logged."""
        return b"".join(self._log.copy()).decode(errors="replace")

    def start(self) -> Self:
        """Returns when the server answers. A restart keeps the ports and the folder."""
        if self._process is not None:
            raise RuntimeError("the server is already running")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("REARVIEW_")}
        if self.api_key:
            inherited["REARVIEW_API_KEY"] = self.api_key
        arguments = ["serve", "--data-dir", str(self.data_dir), "--grpc-port", self._port]
        arguments += ["--http-port", self._http_port or "-1", *self.flags]
        self._process = process = self._spawn(arguments, inherited | self._env)
        self._log_reader = threading.Thread(target=self._read_log, args=[process], daemon=True)
        self._log_reader.start()
        watchdog = threading.Timer(_START_SECONDS, process.kill)
        watchdog.start()
        try:
            ready = self._await_ready(process)
        except BaseException:
            self.kill()
            raise
        finally:
            watchdog.cancel()
        if ready is None:
            self.kill()
            cause = " see its log above" if self._show_log else f"\n{self.log}"
            raise RuntimeError(f"the server did not start:{cause}")
        self.address, self._port, self.http_address, self._http_port = ready.groups("")
        return self

    def stop(self) -> int | None:
        """Lets the server drain, and returns its exit code, or None if it was not running."""
        return self._end(signal.SIGTERM)

    def kill(self) -> None:
        """Ends the server as a crash would."""
        self._end(None)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
        if self._temporary is not None:
            self._temporary.cleanup()

    def _spawn(self, arguments: list[str], env: dict[str, str]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-m", "rearview_server.cli", *arguments],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def _await_ready(self, process: subprocess.Popen[bytes]) -> re.Match[str] | None:
        assert process.stdout is not None
        lines = (line.decode(errors="replace") for line in process.stdout)
        return next(filter(None, map(_READY.match, lines)), None)

    def _read_log(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stderr is not None
        # Not by lines: a progress bar redraws one line.
        while data := os.read(process.stderr.fileno(), 65536):
            self._log.append(data)
            if self._show_log:
                sys.stderr.write(data.decode(errors="replace"))
                sys.stderr.flush()

    def _end(self, request: signal.Signals | None) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        with process:
            try:
                if request is not None:
                    process.send_signal(request)
                    process.wait(_STOP_SECONDS)
            finally:
                process.kill()
                self._log_reader.join()
        return process.returncode
