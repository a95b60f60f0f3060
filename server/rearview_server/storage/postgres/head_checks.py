"""Asks the database for namespaces' heads, from the event loop, and so learns if it is there."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextvars import Context
from typing import Any

import psycopg

from rearview_server.errors import database_unavailable
from rearview_server.storage.postgres.api_keys import KEYS_AFTER, KEYS_VERSION, SharedKeyStore
from rearview_server.storage.postgres.dialing import Blobs, in_one_line
from rearview_server.storage.postgres.heads import Commit
from rearview_server.storage.postgres.line import Line
from rearview_server.storage.postgres.link import Link
from rearview_server.storage.postgres.schema import OLDEST_NODE, check_may_serve

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.2
_HEADS = f"""
    SELECT NULL, CASE WHEN NOT pg_is_in_recovery() THEN {KEYS_VERSION} END, {OLDEST_NODE}
    UNION ALL
    SELECT namespace, number, token FROM rearview.namespaces WHERE namespace = ANY($1)
    ORDER BY 1 NULLS FIRST
""".encode()
_KEYS_AFTER = (KEYS_AFTER % {"version": "$1"}).encode()

Heads = dict[bytes, Commit]


class HeadChecks:
    """One query is in flight at a time. Those who come meanwhile share the next, as one that
    began before they came might miss a write that they know of."""

    def __init__(self, link: Link, keys: SharedKeyStore) -> None:
        self.is_up = True
        self.count = 0
        self.on_key: Callable[[str], None] = lambda _: None
        """Called for each key that may have changed, before any who wait go on."""
        self.on_loss: list[Callable[[], None]] = []
        """Called when the connection is lost, after which the database may have another history."""
        self._link, self._keys = link, keys
        self._loop = asyncio.get_running_loop()
        self._line: Line | None = None
        self._wanted: set[bytes] = set()
        self._waiting: list[asyncio.Future[Heads | None]] = []
        self._woken = asyncio.Event()
        self._task = asyncio.create_task(self._serve(), context=Context())

    async def heads(self, namespaces: Iterable[bytes]) -> Heads:
        """A namespace that has had no commit is left out."""
        if self.is_up:
            self._wanted.update(namespaces)
            answer: asyncio.Future[Heads | None] = self._loop.create_future()
            self._waiting.append(answer)
            self._woken.set()
            if (heads := await answer) is not None:
                return heads
        raise database_unavailable()

    async def close(self) -> None:
        if self._line is not None:
            self._line.sever()
        self._task.cancel()
        await asyncio.wait([self._task])
        await self._hang_up()

    async def _serve(self) -> None:
        while True:
            await self._woken.wait()
            self._woken.clear()
            wanted, waiting = self._wanted, self._waiting
            self._wanted, self._waiting = set(), []
            try:
                _answer(waiting, await self._ask_again_if_ended(Blobs(wanted)))
            except Exception as error:  # Whatever it is, those who wait must be answered.
                log.error("The database cannot be reached: %s", in_one_line(error))
                self.is_up = False
                _answer([*waiting, *self._waiting], None)
                await self._lose_line()
                await self._reconnect()

    async def _ask_again_if_ended(self, wanted: Blobs) -> Heads:
        """One connection may have been ended while the database stayed up."""
        try:
            return await self._ask(self._line or await self._connect(self._link.host), wanted)
        except psycopg.OperationalError:
            await self._lose_line()
        async with asyncio.timeout(self._link.dial.timeout_seconds):
            line = await self._connect({})
        self._link.open(line.host)
        return await self._ask(line, wanted)

    async def _ask(self, line: Line, wanted: Blobs) -> Heads:
        self.count += 1
        (_, keys_version, oldest_node), *rows = await line.run(_HEADS, wanted)
        if keys_version is None:
            raise psycopg.OperationalError("it has become a standby")
        check_may_serve(oldest_node)
        if keys_version != self._keys.version:
            await self._read_keys(line, are_all=keys_version < self._keys.version)
        return {namespace: Commit(number, token) for namespace, number, token in rows}

    async def _read_keys(self, line: Line, are_all: bool) -> None:
        rows = await line.run(_KEYS_AFTER, 0 if are_all else self._keys.version)
        for key_id in self._keys.take_in(rows, are_all):
            self.on_key(key_id)

    async def _reconnect(self) -> None:
        while not self.is_up:
            await asyncio.sleep(_PAUSE_SECONDS)
            try:
                await self._ask(line := await self._connect({}), Blobs())
            except Exception:
                await self._hang_up()
            else:
                self._link.open(line.host)
                self.is_up = True
        log.info("The database is back")

    async def _connect(self, host: dict[str, Any]) -> Line:
        """With no `host`, to whichever of the URL's is the primary."""
        self._line = line = await Line.connect(self._link.dial, host)
        await line.run(self._link.dial.setup.encode())
        await self._read_keys(line, are_all=True)
        return line

    async def _lose_line(self) -> None:
        self._link.cut()
        for listener in self.on_loss:
            listener()
        await self._hang_up()

    async def _hang_up(self) -> None:
        line, self._line = self._line, None
        if line is not None:
            await line.close()


def _answer(waiting: list[asyncio.Future[Heads | None]], heads: Heads | None) -> None:
    for answer in waiting:
        if not answer.done():
            answer.set_result(heads)
