"""A node's pooled connections to the primary. While it is cut, every use of it fails at once."""

import logging
import selectors
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Literal

import psycopg
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from rearview_server.background import BackgroundLoop
from rearview_server.errors import CallError, database_unavailable
from rearview_server.storage.postgres.dialing import Dial
from rearview_server.storage.postgres.session import Parameters, Row, Session
from rearview_server.telemetry import stages

log = logging.getLogger(__name__)
logging.getLogger("psycopg").setLevel(logging.ERROR)  # It repeats each failure that we tell of.

_Pool = ConnectionPool[psycopg.Connection[Row]]
_Use = Literal["statements", "snapshots", "transactions"]
_UNCONFIRMED = "has not confirmed a commit in time, as when its standby is lost"
_PINGS_IN_A_LEASE = 5
_WAIT_STEP_SECONDS = 0.5


class _Borrowed(threading.local):
    session: Session | None = None


class Link:
    def __init__(self, dial: Dial, most_connections: int) -> None:
        self.dial = dial
        self.host: dict[str, Any] = {}
        self.loop = BackgroundLoop("database-keepalive", self._keep_alive)
        # Apart, as a snapshot or transaction may wait for readers who need a statement, and
        # transactions that wait for a standby must not hold up the snapshots that reads need.
        self.sizes: dict[_Use, int] = {
            "statements": max(most_connections // 4, 1),
            "snapshots": max(most_connections // 3, 1),
        }
        self.sizes["transactions"] = most_connections - sum(self.sizes.values())
        self._lock = threading.Lock()
        self._pools: dict[_Use, _Pool] = {}
        self._sessions: dict[Session, _Pool] = {}
        self._unconfirmed: set[Session] = set()
        self._borrowed = _Borrowed()
        self._committers = ThreadPoolExecutor(most_connections, "database-commit")

    @property
    def is_cut(self) -> bool:
        return not self._pools

    def open(self, host: dict[str, Any]) -> None:
        """With new pools, as the old ones would be slow to try again."""
        self.cut()
        self.host = host
        self._pools = {use: self._new_pool(use) for use in self.sizes}

    def cut(self) -> None:
        with self._lock:
            pools, self._pools = self._pools, {}
            for session in self._sessions:
                session.sever()
        for pool in pools.values():
            pool.close(timeout=0)

    def close(self) -> None:
        self.cut()
        self._committers.shutdown()

    def run(self, statement: str, parameters: Parameters | None = None) -> list[Row]:
        """For reads, and for upkeep that a failover may undo: it waits for no disk or standby."""
        with self._session("statements") as session:
            return session.run(statement, parameters)

    @contextmanager
    def _session(self, use: _Use) -> Iterator[Session]:
        """A thread that has one gets the same, or all might wait for a second."""
        if (held := self._borrowed.session) is not None:
            yield held
            return
        self._borrowed.session = session = self._borrow(use)
        try:
            yield session
        finally:
            self._borrowed.session = None
            if session not in self._unconfirmed:
                self._give_back(session)

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """Its reads agree with each other."""
        with self._session("snapshots") as session:
            session.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield session

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """It is rolled back, unless the block calls `commit`."""
        with self._session("transactions") as session:
            session.run("BEGIN")
            yield session

    @stages.SYNC.timed
    def commit(self, session: Session) -> None:
        """One that takes too long fails, but keeps its connection until it ends.

        The database would go on waiting for its standby, and new connections would pile up there.
        """
        commit = self._committers.submit(session.commit)
        try:
            commit.result(self.dial.timeout_seconds)
        except TimeoutError:
            log.warning("The database %s", _UNCONFIRMED)
            self._unconfirmed.add(session)
            commit.add_done_callback(lambda _: self._give_back(session))
            raise database_unavailable(_UNCONFIRMED) from None

    def _new_pool(self, use: _Use) -> _Pool:
        return ConnectionPool(
            kwargs=self.dial.options(**self.host),
            min_size=1,
            max_size=self.sizes[use],
            configure=partial(self._set_up, use),
            reconnect_timeout=self.dial.lease_seconds,
            open=True,
        )

    def _borrow(self, use: _Use) -> Session:
        end = time.monotonic() + self.dial.lease_seconds
        while (pool := self._pools.get(use)) is not None:
            if use == "transactions" and self._unconfirmed:
                raise database_unavailable(_UNCONFIRMED)
            try:
                connection = pool.getconn(_WAIT_STEP_SECONDS)
            except PoolClosed:
                break
            except PoolTimeout:
                if time.monotonic() < end:
                    continue
                raise database_unavailable("has no connection to spare") from None
            with self._lock:
                if pool is self._pools.get(use) and not _has_been_ended(connection):
                    self._sessions[session := Session(connection)] = pool
                    return session
            connection.close()
            pool.putconn(connection)
        raise database_unavailable()

    def _give_back(self, session: Session) -> None:
        if session.is_in_transaction:
            with suppress(CallError):
                session.run("ROLLBACK")
        with self._lock:
            pool = self._sessions.pop(session, None)
            self._unconfirmed.discard(session)
            session.close()
        if pool is not None:
            pool.putconn(session.connection)

    def _set_up(self, use: _Use, connection: psycopg.Connection[Row]) -> None:
        connection.execute(self.dial.setup.encode(), prepare=False)
        if use == "statements":
            connection.execute("SET synchronous_commit = off", prepare=False)

    def _keep_alive(self) -> float:
        pause = self.dial.lease_seconds / _PINGS_IN_A_LEASE
        with self._lock:
            sessions = list(self._sessions)
        for session in sessions:
            with suppress(CallError):  # Its owner will meet the same failure.
                session.keep_alive(pause)
        return pause


def _has_been_ended(connection: psycopg.Connection[Row]) -> bool:
    """An idle connection has nothing to read but a goodbye."""
    with selectors.PollSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))
