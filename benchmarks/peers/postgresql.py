"""A private PostgreSQL with pgvector, on a loopback port."""

import os
import pwd
import secrets
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.peers.processes import BenchmarkError, Child, free_port
from benchmarks.peers.workspace import Workspace

_USER = "benchmark"


class PostgreSql:
    def __init__(self, space: Workspace) -> None:
        self._prefix, self._folder = space.installed("postgresql"), space.folder("postgresql")
        self._env, self._port = space.environment(), free_port()
        password = secrets.token_hex(16)
        self.url = f"postgresql://{_USER}:{password}@127.0.0.1:{self._port}/postgres"
        (self._folder / "password").write_text(password)
        self._as_user: dict[str, Any] = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self._folder, self._folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        self._create()

    def versions(self) -> dict[str, str]:
        # Conda keeps a file named package-version-build.json for each package.
        names = (path.stem.rsplit("-", 2) for path in self._prefix.glob("conda-meta/*.json"))
        return {name: version for name, version, _ in names if name in ("postgresql", "pgvector")}

    @contextmanager
    def serving(self) -> Iterator[int]:
        """Gives the id of its first process."""
        command = [f"{self._prefix}/bin/postgres", "-D", "data", "-h", "127.0.0.1"]
        command += ["-p", str(self._port), "-c", "unix_socket_directories="]
        child = Child(command, self._env, self._folder / "PostgreSQL.log", **self._as_user)
        probe = [f"{self._prefix}/bin/pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self._port)]
        with child.running(stop=signal.SIGINT):  # SIGTERM would wait for every client to leave.
            child.await_ready(lambda: subprocess.call(probe, env=self._env) == 0)
            yield child.process.pid

    def _create(self) -> None:
        command = [f"{self._prefix}/bin/initdb", "-D", "data", "-U", _USER, "--pwfile=password"]
        command += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8"]
        try:
            child = Child(command, self._env, self._folder / "initdb.log", **self._as_user)
        except PermissionError:
            raise BenchmarkError(
                f"PostgreSQL runs as the user nobody when you are root, and cannot reach "
                f"{self._prefix}: set PEER_ENVS to a folder that every user can read"
            ) from None
        with child.running():
            if child.process.wait():
                raise child.failure("failed")
