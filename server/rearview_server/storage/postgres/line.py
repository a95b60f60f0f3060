"""The event loop's own connection to the primary."""

import asyncio
import os
import socket
from contextlib import suppress
from typing import Any, Self

import psycopg

from rearview_server.storage.postgres.dialing import Dial, host_of
from rearview_server.storage.postgres.session import Row


class Line:
    def __init__(self, connection: psycopg.AsyncConnection[Row], timeout_seconds: float) -> None:
        self.host = host_of(connection)
        self._connection, self._timeout_seconds = connection, timeout_seconds
        self._cursor = psycopg.AsyncRawCursor(connection)
        self._socket = socket.socket(fileno=os.dup(connection.fileno()))
        self._is_severed = False

    @classmethod
    async def connect(cls, dial: Dial, host: dict[str, Any]) -> Self:
        connection = await psycopg.AsyncConnection.connect(**dial.options(**host))
        return cls(connection, dial.timeout_seconds)

    async def run(self, statement: bytes, *parameters: object) -> list[Row]:
        # Not by cancelling, at which the driver would wait on the very server that is silent.
        timer = asyncio.get_running_loop().call_later(self._timeout_seconds, self.sever)
        try:
            await self._cursor.execute(statement, parameters, binary=True)
            return await self._cursor.fetchall()
        except psycopg.OperationalError:
            if self._is_severed:
                raise TimeoutError(f"no answer in {self._timeout_seconds:g} s") from None
            raise
        finally:
            timer.cancel()

    def sever(self) -> None:
        self._is_severed = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    async def close(self) -> None:
        self._socket.close()
        await self._connection.close()
