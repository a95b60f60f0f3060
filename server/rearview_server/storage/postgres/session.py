"""One borrowed connection, which other threads may keep alive or break off."""

import os
import socket
import threading
import time
from collections.abc import Generator, Mapping
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

from rearview_server.errors import database_unavailable
from rearview_server.storage.postgres.dialing import for_caller

Row = tuple[Any, ...]
Parameters = Mapping[str, object]

_ROWS_PER_CHUNK = 64 if psycopg.capabilities.has_stream_chunked() else 1


class Session:
    """Its statements raise only CallError."""

    def __init__(self, connection: psycopg.Connection[Row]) -> None:
        self.connection = connection
        self._speaking = threading.Lock()
        self._last_spoke = time.monotonic()
        # Its own descriptor, as the driver may close the first, and its number go to another file.
        self._socket = socket.socket(fileno=os.dup(connection.fileno()))

    @property
    def is_in_transaction(self) -> bool:
        with self._speaking:
            return self._is_in_transaction()

    def run(self, statement: str, parameters: Parameters | None = None) -> list[Row]:
        with self._speaking:
            return self._run(statement, parameters)

    def commit(self) -> None:
        with self._speaking:
            # PostgreSQL answers the COMMIT of a failed transaction by rolling back, with no error.
            if self.connection.pgconn.transaction_status != TransactionStatus.INTRANS:
                raise database_unavailable("broke off the transaction")
            self._run("COMMIT", None)

    def run_script(self, statements: str) -> None:
        with self._speaking:
            try:
                self.connection.execute(statements.encode(), prepare=False)
            except psycopg.Error as error:
                raise for_caller(error) from error

    def stream(
        self, statement: str, parameters: Parameters | None = None
    ) -> Generator[Row, None, None]:
        """For rows that may not fit in memory. Nothing else can run until it ends or is closed."""
        with self._speaking:
            try:
                cursor = self.connection.cursor(binary=True)
                yield from cursor.stream(statement.encode(), parameters, size=_ROWS_PER_CHUNK)
            except psycopg.Error as error:
                raise for_caller(error) from error
            finally:
                self._last_spoke = time.monotonic()

    def keep_alive(self, most_silent_seconds: float) -> None:
        """The database ends a transaction that falls silent, and a long plan would seem to."""
        if self._speaking.acquire(blocking=False):
            try:
                is_silent = time.monotonic() > self._last_spoke + most_silent_seconds
                if is_silent and self._is_in_transaction():
                    self._run("SELECT 1", None)
            finally:
                self._speaking.release()

    def sever(self) -> None:
        """Fails the statement in progress. To cancel a commit would leave it unreplicated."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()

    def _is_in_transaction(self) -> bool:
        if self._socket.fileno() < 0:  # The connection may be another thread's by now.
            return False
        status = self.connection.pgconn.transaction_status
        return status in (TransactionStatus.INTRANS, TransactionStatus.INERROR)

    def _run(self, statement: str, parameters: Parameters | None) -> list[Row]:
        try:
            cursor = self.connection.execute(statement.encode(), parameters, binary=True)
            return [] if cursor.rownumber is None else cursor.fetchall()
        except psycopg.Error as error:
            raise for_caller(error) from error
        finally:
            self._last_spoke = time.monotonic()
