"""Makes LocalServer fork its servers, as imports are most of what a start costs.

A fork runs the real `rearview serve` in a process of its own, from its flags to its exit.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from itertools import cycle
from multiprocessing.connection import Connection
from pathlib import Path
from unittest.mock import patch

from rearview_server.testing import LocalServer

_POLL_SECONDS = 0.02


class UnforkedServer(LocalServer):
    """It starts in a new interpreter, as a user's does."""

    _spawn = LocalServer._spawn


@contextmanager
def forking_servers():
    with closing(_Parent()) as one, closing(_Parent()) as other:
        # Forks share their parent's hash seed. A restart changes parent, so that whatever is
        # stored must still hold under another seed.
        in_turn, last_parents = cycle([one, other]), {}

        def spawn(server, arguments, env):
            # Python, the C library and other libraries read their variables as they load.
            if any(not name.startswith("REARVIEW_") for name in server._env):
                return UnforkedServer._spawn(server, arguments, env)
            last = last_parents.get(server.data_dir) or next(in_turn)
            last_parents[server.data_dir] = parent = other if last is one else one
            return _Fork(parent, arguments, env)

        with patch.object(LocalServer, "_spawn", spawn):
            yield


class _Parent:
    """The tests' side of fork_parent.py, which starts when it is first needed."""

    def __init__(self):
        self._lock = threading.Lock()
        self._env = dict(os.environ)  # Before any test has changed it.
        self._process = None

    def ask(self, *request, files=()):
        with self._lock:
            if self._process is None:
                self._start()
            self._requests.send(request)
            if files:
                socket.send_fds(self._socket, [b"."], files)
            return self._requests.recv()

    def close(self):
        if self._process is not None:
            self._requests.close()
            self._socket.close()
            self._process.wait()

    def _start(self):
        self._socket, theirs = socket.socketpair()
        self._requests = Connection(os.dup(self._socket.fileno()))
        script = Path(__file__).with_name("fork_parent.py")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", script, str(theirs.fileno())],
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )


class _Fork:
    """As much of subprocess.Popen as LocalServer uses."""

    def __init__(self, parent, arguments, env):
        self._parent, self.args, self.returncode = parent, arguments, None
        readers, writers = zip(os.pipe(), os.pipe(), strict=True)
        self.stdout, self.stderr = (os.fdopen(reader, "rb") for reader in readers)
        try:
            self.pid = parent.ask("fork", (arguments, env, Path.cwd()), files=writers)
        finally:
            for writer in writers:
                os.close(writer)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stdout.close()
        self.stderr.close()
        self.wait()

    def poll(self):
        if self.returncode is None:
            self.returncode = self._parent.ask("poll", self.pid)
        return self.returncode

    def wait(self, timeout=None):
        began = time.monotonic()
        while self.poll() is None:
            if timeout is not None and time.monotonic() - began > timeout:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(_POLL_SECONDS)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)
