"""On a node of a cluster, brings the namespaces of a call up to date before it runs.

It also follows those that something here waits on. That is by asking, as PostgreSQL's NOTIFY would
make all commits take one lock.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import Context
from functools import partial
from typing import Any

from rearview.v1.errors_pb2 import ERROR_REASON_DATABASE_UNAVAILABLE
from rearview.v1.search_pb2 import BatchSearchRequest, BatchSearchResponse
from rearview_server.access.caller import Caller
from rearview_server.access.keyring import Keyring
from rearview_server.api.pools import Pool
from rearview_server.cluster.marks import read_mark
from rearview_server.cluster.node import Node
from rearview_server.errors import CallError, database_unavailable, quote
from rearview_server.limits import Limits
from rearview_server.storage.keys import name_digest
from rearview_server.storage.postgres.head_checks import HeadChecks
from rearview_server.storage.postgres.heads import Commit
from rearview_server.telemetry.readiness import DATABASE, DISK, Readiness

log = logging.getLogger(__name__)

_FOLLOW_SECONDS, _SLOWEST_FOLLOW_SECONDS, _HEARTBEAT_SECONDS = 0.05, 0.5, 1.0
_MOST_SHARE_OF_TIME = 0.05  # Following very many namespaces slows the pace.
_NO_COMMIT = Commit()


class Freshness:
    """For the event loop alone."""

    def __init__(self, node: Node, keyring: Keyring, readiness: Readiness, limits: Limits) -> None:
        self.checks = HeadChecks(node.link, node.keys)
        self.checks.on_key = keyring.notice
        self.checks.on_loss.append(node.sweeps.doubt_all)
        self.checks.on_loss.append(self._tell_of_loss)
        self._lost = asyncio.Event()
        """Set, and replaced, when the connection to the database is lost."""
        self.copies, self.duties = node.copies, node.duties
        self.pool = Pool("catch_up", max(node.link.sizes["snapshots"], 2))
        self.stale_count = 0
        self._cache, self._readiness, self._limits = node.cache, readiness, limits
        self._catching_up: dict[str, asyncio.Future[bool]] = {}
        self._followed: Counter[str] = Counter()
        self._needs_look = asyncio.Event()
        self._task = asyncio.create_task(self._follow(), context=Context())

    async def serve(self, caller: Caller, request: Any, run: Callable[[], Awaitable[Any]]) -> Any:
        # While they are open, no sweep drops their copies.
        opened = [self.copies.open(name) for name in self.names_in(request)]
        tears = sum(namespace.tear_count for namespace in opened)
        is_stale = False
        try:
            await self.reach([namespace.name for namespace in opened])
        except CallError as error:
            if error.reason != ERROR_REASON_DATABASE_UNAVAILABLE or not _allows_stale(request):
                raise
            self._check_has_copies(namespace.name for namespace in opened)
            is_stale = True
        caller.check_key()
        try:
            reply = await run()
        finally:
            if tears != sum(namespace.tear_count for namespace in opened):
                raise database_unavailable()  # It may have read half a copy.
        if is_stale:
            self.stale_count += 1
            _mark_stale(reply)
        return reply

    async def reach(self, names: Iterable[str]) -> None:
        """Returns when the copies and the keys have all that was acknowledged before the call."""
        for name, head, seen in await self._behind(names):
            has_reached = partial(self._has_reached, name_digest(name), head, seen)
            while not has_reached():
                is_own = not self._is_catching_up(name)
                # A catch-up that began earlier may end short of this head.
                if await asyncio.shield(self._catch_up(name, has_reached)) and is_own:
                    break

    @contextmanager
    def following(self, name: str) -> Iterator[None]:
        self._followed[name] += 1
        self._needs_look.set()
        try:
            yield
        finally:
            self._followed[name] -= 1
            if not self._followed[name]:
                del self._followed[name]

    @asynccontextmanager
    async def awaiting(self, name: str) -> AsyncIterator[asyncio.Event]:
        """Around a wait for a change, which should end at the event. The call then fails."""
        if not self.checks.is_up:
            raise database_unavailable()
        lost = self._lost
        with self.following(name):
            yield lost
        if lost.is_set():
            raise database_unavailable()
        await self.reach([name])

    def close(self) -> None:
        self._task.cancel()
        self.checks.close()

    def _tell_of_loss(self) -> None:
        self._needs_look.set()
        self._lost.set()
        self._lost = asyncio.Event()

    async def _behind(self, names: Iterable[str]) -> list[tuple[str, Commit, Commit]]:
        """Each with its head, and with where its copy stood before that was asked for."""
        digests = {name_digest(name): name for name in names}
        seen = {digest: read_mark(self._cache, digest).commit for digest in digests}
        heads = await self.checks.heads(digests)
        return [
            (name, head, seen[digest])
            for digest, name in digests.items()
            if (head := heads.get(digest, _NO_COMMIT)) != seen[digest]
        ]

    def _has_reached(self, digest: bytes, head: Commit, seen: Commit) -> bool:
        """A copy that is past the head, and has not moved, is of a history that a restore undid."""
        now = read_mark(self._cache, digest).commit
        return now != seen and now.number >= head.number

    def _is_catching_up(self, name: str) -> bool:
        """One that has just ended is still listed, and to await it would never yield."""
        return name in self._catching_up and not self._catching_up[name].done()

    def _catch_up(self, name: str, is_needless: Callable[[], bool]) -> asyncio.Future[bool]:
        if not self._is_catching_up(name):
            future = self.pool.run(name, partial(self.copies.catch_up_unless, name, is_needless))
            self._catching_up[name] = future
            future.add_done_callback(partial(self._end_catch_up, name))
        return self._catching_up[name]

    def _end_catch_up(self, name: str, future: asyncio.Future[bool]) -> None:
        if self._catching_up.get(name) is future:
            del self._catching_up[name]
        future.exception()  # Or asyncio would log it, if no call was waiting.

    async def _follow(self) -> None:
        """With nothing to follow, it only shows that the database is there."""
        while True:
            names, started = {*self._followed, *self.duties.held}, time.monotonic()
            self._needs_look.clear()
            await self._begin_catch_ups(names)
            await self._tell_readiness(DATABASE, not self.checks.is_up)
            # A node that cannot catch up cannot read either, and others can take its calls.
            await self._tell_readiness(DISK, self._cache.is_failing)
            rest = (time.monotonic() - started) / _MOST_SHARE_OF_TIME
            await asyncio.sleep(min(max(rest, _FOLLOW_SECONDS), _SLOWEST_FOLLOW_SECONDS))
            if self.checks.is_up and not (self._followed or self.duties.held):
                with suppress(TimeoutError):
                    async with asyncio.timeout(_HEARTBEAT_SECONDS):
                        await self._needs_look.wait()

    async def _tell_readiness(self, obstacle: str, holds: bool) -> None:
        if holds != (obstacle in self._readiness.obstacles):
            await (self._readiness.hold if holds else self._readiness.release)(obstacle)

    async def _begin_catch_ups(self, names: Iterable[str]) -> None:
        try:
            for name, head, seen in await self._behind(names):
                self._catch_up(name, partial(self._has_reached, name_digest(name), head, seen))
        except CallError:
            pass
        except Exception:
            log.exception("Following other nodes' changes failed, and will be tried again")

    def names_in(self, request: Any) -> set[str]:
        """A request that names more than the limits allow is about to be refused."""
        names = {getattr(request, "namespace", "")}
        names.update(
            getattr(request, "shared_namespaces", ())[: self._limits.max_shared_namespaces]
        )
        if isinstance(request, BatchSearchRequest):
            searches = request.searches[: self._limits.max_batch_searches]
            names = names if not all(search.namespace for search in searches) else set()
            names.update(*map(self.names_in, searches))
        return names - {""}

    def _check_has_copies(self, names: Iterable[str]) -> None:
        for name in names:
            if not read_mark(self._cache, name_digest(name)).is_whole:
                raise database_unavailable(
                    f"cannot be reached, and this node has no copy of {quote(name)}"
                )


def _allows_stale(request: Any) -> bool:
    if isinstance(request, BatchSearchRequest):
        return all(search.allow_stale for search in request.searches)
    return getattr(request, "allow_stale", False)


def _mark_stale(reply: Any) -> None:
    if not isinstance(reply, BatchSearchResponse):
        reply.stale = True
        return
    for result in reply.results:
        if result.HasField("response"):
            result.response.stale = True
