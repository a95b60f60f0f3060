"""The event loop's own connection to the primary, for one statement at a time.

It drives libpq through psycopg's lower layer, which spares each search the cost of a cursor.
"""

import asyncio
import os
from collections.abc import Callable
from typing import Any, Self

import psycopg
from psycopg.pq import ExecStatus, Format
from psycopg.pq.abc import PGresult

from rearview_server.storage.postgres.dialing import Dial, host_of

OnAnswer = Callable[[PGresult | Exception], None]


class Line:
    """Parameters and results are in PostgreSQL's binary form. Once it has failed, it stays so."""

    def __init__(self, connection: psycopg.AsyncConnection[Any], timeout_seconds: float) -> None:
        self.host = host_of(connection)
        self._connection, self._wire = connection, connection.pgconn
        # libpq closes its own as it fails, and the number may go to another file at once.
        self._socket = os.dup(connection.fileno())
        self._timeout_seconds = timeout_seconds
        self._loop = asyncio.get_running_loop()
        self._on_answer: OnAnswer | None = None
        self._result: PGresult | None = None
        self._failure: Exception | None = None
        self._deadline = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._loop.add_reader(self._socket, self._read)

    @classmethod
    async def connect(cls, dial: Dial, host: dict[str, Any]) -> Self:
        connection = await psycopg.AsyncConnection.connect(**dial.options(**host))
        return cls(connection, dial.timeout_seconds)

    async def prepare(self, name: bytes, statement: str) -> None:
        await self._answer_to(lambda: self._wire.send_prepare(name, statement.encode()))

    async def run(self, name: bytes, *parameters: bytes) -> PGresult:
        return await self._answer_to(lambda: self._send_prepared(name, parameters))

    def ask(self, name: bytes, parameter: bytes, on_answer: OnAnswer) -> None:
        """As `run`, with no task to wake."""
        self._send(lambda: self._send_prepared(name, (parameter,)), on_answer)

    def close(self) -> None:
        self._on_answer = None
        self._fail(psycopg.OperationalError("the connection is closed"))

    async def _answer_to(self, send: Callable[[], None]) -> PGresult:
        answer: asyncio.Future[PGresult | Exception] = self._loop.create_future()
        self._send(send, lambda it: None if answer.done() else answer.set_result(it))
        if isinstance(result := await answer, Exception):
            raise result
        return result

    def _send_prepared(self, name: bytes, parameters: tuple[bytes, ...]) -> None:
        formats = [Format.BINARY] * len(parameters)
        self._wire.send_query_prepared(name, parameters, formats, Format.BINARY)

    def _send(self, send: Callable[[], None], on_answer: OnAnswer) -> None:
        if self._failure is not None:
            on_answer(self._failure)
            return
        self._on_answer, self._deadline = on_answer, self._loop.time() + self._timeout_seconds
        self._timer = self._timer or self._loop.call_at(self._deadline, self._check_deadline)
        try:
            send()
            if self._wire.flush():
                self._loop.add_writer(self._socket, self._write)
        except psycopg.Error as error:
            self._fail(error)

    def _write(self) -> None:
        try:
            if not self._wire.flush():
                self._loop.remove_writer(self._socket)
        except psycopg.Error as error:
            self._fail(error)

    def _read(self) -> None:
        try:
            self._wire.consume_input()
            while not self._wire.is_busy():
                if (result := self._wire.get_result()) is None:
                    break
                if result.status == ExecStatus.FATAL_ERROR:
                    raise psycopg.OperationalError(result.get_error_message().partition("\n")[0])
                self._result = result
            else:
                return
        except psycopg.Error as error:
            self._fail(error)
            return
        result, on_answer, self._result, self._on_answer = self._result, self._on_answer, None, None
        if result is not None and on_answer is not None:
            on_answer(result)

    def _check_deadline(self) -> None:
        """One timer serves many statements."""
        self._timer = None
        if self._on_answer is not None and self._loop.time() >= self._deadline:
            late = self._deadline
            self._read()  # It may be this process that has been held up.
            if self._on_answer is not None and self._deadline == late:
                self._fail(TimeoutError(f"no answer in {self._timeout_seconds:g} s"))
        if self._on_answer is not None and self._timer is None:
            self._timer = self._loop.call_at(self._deadline, self._check_deadline)

    def _fail(self, error: Exception) -> None:
        if self._failure is None:
            self._failure = error
            self._loop.remove_reader(self._socket)
            self._loop.remove_writer(self._socket)
            os.close(self._socket)
            self._wire.finish()
        on_answer, self._on_answer = self._on_answer, None
        if on_answer is not None:
            on_answer(error)
