"""Asks the database for namespaces' heads, from the event loop, and so learns if it is there."""

import asyncio
import logging
import struct
from collections.abc import Callable, Iterable
from contextvars import Context
from functools import partial
from typing import Any, NamedTuple

import psycopg
from psycopg.pq.abc import PGresult

from rearview_server.errors import database_unavailable
from rearview_server.storage import keys
from rearview_server.storage.postgres.api_keys import KEYS_AFTER, KEYS_VERSION, SharedKeyStore
from rearview_server.storage.postgres.dialing import as_array, in_one_line
from rearview_server.storage.postgres.gathering import Gathering
from rearview_server.storage.postgres.heads import Commit
from rearview_server.storage.postgres.line import Line
from rearview_server.storage.postgres.link import Link
from rearview_server.storage.postgres.schema import OLDEST_NODE, SCHEMA_VERSION, check_may_serve

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.2
_STATEMENTS = {
    b"keys": KEYS_AFTER % {"version": "$1::bigint"},
    b"heads": f"""
        SELECT boolsend(pg_is_in_recovery()) || int8send({KEYS_VERSION}) || int4send({OLDEST_NODE})
            || coalesce(string_agg(namespace || int8send(number) || int8send(token), ''), '')
        FROM rearview.namespaces WHERE namespace = ANY($1::bytea[])
    """,
}
_ABOUT_ALL, _HEAD = struct.Struct(">?qi"), struct.Struct(f">{keys.DIGEST_BYTES}sqq")

Heads = dict[bytes, Commit]
_Waiting = list[asyncio.Future[Heads | None]]


class _Answer(NamedTuple):
    is_standby: bool
    keys_version: int
    oldest_node: int
    heads: Heads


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
        self._waiting: _Waiting = []
        self._in_flight: _Waiting = []
        self._gathering = Gathering(lambda: len(self._waiting), self._send)
        self._is_busy = self._is_closed = False
        self._mending: asyncio.Task[None] | None = None

    async def heads(self, namespaces: Iterable[bytes]) -> Heads:
        """A namespace that has had no commit is left out."""
        if self.is_up:
            self._wanted.update(namespaces)
            answer: asyncio.Future[Heads | None] = self._loop.create_future()
            self._waiting.append(answer)
            if not self._is_busy:
                self._is_busy = True
                self._gathering.begin()
            if (heads := await answer) is not None:
                return heads
        raise database_unavailable()

    def close(self) -> None:
        self.is_up, self._is_closed = False, True
        if self._mending is not None:
            self._mending.cancel()
        self._hang_up()
        _tell([*self._in_flight, *self._waiting], None)

    def _send(self) -> None:
        wanted, self._in_flight = as_array(self._wanted), self._waiting
        self._wanted, self._waiting = set(), []
        self.count += 1
        if self._line is None:
            self._begin_mending(wanted)
        else:
            self._line.ask(b"heads", wanted, partial(self._take_answer, wanted))

    def _take_answer(self, wanted: bytes, result: PGresult | Exception) -> None:
        answer = None if isinstance(result, Exception) else _parsed(result)
        if answer is None or not self._is_as_usual(answer):
            self._begin_mending(wanted)
        else:
            self._finish(answer.heads)

    def _is_as_usual(self, answer: _Answer) -> bool:
        is_ours = not answer.is_standby and answer.oldest_node <= SCHEMA_VERSION
        return is_ours and answer.keys_version == self._keys.version

    def _finish(self, heads: Heads) -> None:
        _tell(self._in_flight, heads)
        self._is_busy = bool(self._waiting)
        if self._waiting:
            self._gathering.begin()

    def _begin_mending(self, wanted: bytes) -> None:
        if not self._is_closed:
            self._mending = asyncio.create_task(self._mend(wanted), context=Context())

    async def _mend(self, wanted: bytes) -> None:
        """Makes the check again, and does whatever else it turns out to need."""
        heads: Heads = {}
        try:
            heads = await self._ask_again_if_ended(wanted)
        except Exception as error:  # Whatever it is, those who wait must be answered.
            log.error("The database cannot be reached: %s", cause := in_one_line(error))
            self.is_up = False
            _tell([*self._in_flight, *self._waiting], None)
            self._wanted, self._waiting = set(), []
            self._lose_line()
            await self._reconnect(cause)
        self._finish(heads)

    async def _ask_again_if_ended(self, wanted: bytes) -> Heads:
        """One connection may have been ended while the database stayed up."""
        try:
            return await self._ask(self._line or await self._connect(self._link.host), wanted)
        except psycopg.OperationalError:
            self._lose_line()
        async with asyncio.timeout(self._link.dial.timeout_seconds):
            line = await self._connect({})
        self._link.open(line.host)
        return await self._ask(line, wanted)

    async def _ask(self, line: Line, wanted: bytes) -> Heads:
        answer = _parsed(await line.run(b"heads", wanted))
        if answer is None or answer.is_standby:
            raise psycopg.OperationalError("it has become a standby, or has lost its schema")
        check_may_serve(answer.oldest_node)
        if answer.keys_version != self._keys.version:
            await self._read_keys(line, are_all=answer.keys_version < self._keys.version)
        return answer.heads

    async def _read_keys(self, line: Line, are_all: bool) -> None:
        result = await line.run(b"keys", keys.pack(0 if are_all else self._keys.version))
        rows = (
            (keys.unpack(result.get_value(row, 0) or b""), result.get_value(row, 1))
            for row in range(result.ntuples)
        )
        for key_id in self._keys.take_in(rows, are_all):
            self.on_key(key_id)

    async def _reconnect(self, first_cause: str) -> None:
        told = {first_cause}
        while not self.is_up:
            await asyncio.sleep(_PAUSE_SECONDS)
            try:
                await self._ask(line := await self._connect({}), as_array([]))
                self._link.open(line.host)
                self.is_up = True
            except Exception as error:
                self._hang_up()
                if (cause := in_one_line(error)) not in told:
                    told.add(cause)
                    log.error("The database still cannot be used: %s", cause)
        log.info("The database is back")

    async def _connect(self, host: dict[str, Any]) -> Line:
        """With no `host`, to whichever of the URL's is the primary."""
        dial = self._link.dial
        self._line = line = await Line.connect(dial, host)
        # First, as a backend that waits for a lock does not notice that its node has hung up.
        brief_waits = f"SET lock_timeout = {int(1000 * dial.timeout_seconds)}"
        for statement in (dial.setup, brief_waits):
            await line.prepare(b"", statement)
            await line.run(b"")
        for name, statement in _STATEMENTS.items():
            await line.prepare(name, statement)
        await self._read_keys(line, are_all=True)
        return line

    def _lose_line(self) -> None:
        self._link.cut()
        for listener in self.on_loss:
            listener()
        self._hang_up()

    def _hang_up(self) -> None:
        if self._line is not None:
            self._line.close()
        self._line = None


def _parsed(result: PGresult) -> _Answer | None:
    if (data := result.get_value(0, 0)) is None:
        return None
    heads = _HEAD.iter_unpack(data[_ABOUT_ALL.size :])
    is_standby, keys_version, oldest_node = _ABOUT_ALL.unpack_from(data)
    return _Answer(is_standby, keys_version, oldest_node, {it[0]: Commit(*it[1:]) for it in heads})


def _tell(waiting: _Waiting, heads: Heads | None) -> None:
    for answer in waiting:
        if not answer.done():
            answer.set_result(heads)
