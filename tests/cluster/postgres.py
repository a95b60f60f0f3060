"""A real PostgreSQL on loopback. POSTGRES_BIN names the bin folder of another version to use."""

import os
import shutil
import signal
import uuid
from pathlib import Path

import psycopg

from tests.cluster import programs

SUPERUSER = "postgres"
SETTINGS = {
    "max_connections": 200,
    "shared_buffers": "32MB",
    "jit": "off",
    # These two keep all of its files in its own folder.
    "unix_socket_directories": "",
    "dynamic_shared_memory_type": "mmap",
}


def program(name):
    """The path of psql, pg_dump or another of PostgreSQL's programs."""
    if chosen := os.environ.get("POSTGRES_BIN"):
        folder = Path(chosen).resolve()
        if folder.name == "bin" and not folder.is_relative_to("/usr"):
            folder = programs.within_reach(folder.parent) / "bin"
        return folder / name
    return programs.find("initdb").with_name(name)


def create_cluster(folder):
    """Makes `folder/data`."""
    options = ["--username", SUPERUSER, "--auth", "trust", "--no-sync", "--wal-segsize", 1]
    options += ["--encoding", "UTF8", "--no-locale"]
    initdb = programs.Running(folder, program("initdb"), *options, folder / "data")
    initdb.wait()
    if "Success" not in initdb.log:
        raise RuntimeError(f"initdb failed:\n{initdb.log}")


def query(url, statement, *parameters):
    """Runs one statement on a connection of its own, and gives its rows if it has any."""
    with psycopg.connect(url, autocommit=True, connect_timeout=30) as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else None


def answer(url, statement):
    """The first value that the statement gives, or None while there is none or no server."""
    try:
        rows = query(url, statement)
    except psycopg.OperationalError:
        return None
    return rows[0][0] if rows else None


class Postgres:
    """`settings` are those of postgresql.conf. A restart keeps the port and the data."""

    program = staticmethod(program)

    def __init__(self, fsync=False, **settings):
        self.port = programs.free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.folder = programs.new_folder("postgres")
        self.data_dir = self.folder / "data"
        self.settings = SETTINGS | {"fsync": "on" if fsync else "off"} | settings
        self._running = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def pid(self):
        """The postmaster's. Each connection is served by a child of it."""
        return self._running.pid

    @property
    def log(self):
        return (self.folder / "postgres.log").read_text(errors="replace")

    def start(self):
        """Returns when it answers. It does nothing if it is running."""
        if self._running is None:
            if not self.data_dir.exists():
                create_cluster(self.folder)
            settings = {"listen_addresses": "127.0.0.1", "port": self.port, **self.settings}
            options = [f"--{name}={value}" for name, value in settings.items()]
            command = [program("postgres"), "-D", self.data_dir, *options]
            self._running = programs.Running(self.folder, *command)
            self._running.until(lambda: answer(self.url(), "SELECT true"))
        return self

    def stop(self):
        """A clean shutdown that does not wait for clients."""
        running, self._running = self._running, None
        if running is not None:
            running.stop(signal.SIGINT)

    def kill(self):
        """Ends all of its processes as a crash would."""
        running, self._running = self._running, None
        if running is not None:
            running.kill()

    def url(self, database="postgres"):
        return f"postgresql://{SUPERUSER}@{self.address}/{database}"

    def new_database(self, like="template1"):
        """Gives the URL of an empty one, or of a copy of the one at that URL."""
        name = f"test_{uuid.uuid4().hex}"
        query(self.url(), f"CREATE DATABASE {name} TEMPLATE {like.rpartition('/')[2]}")
        return self.url(name)
