"""Watch: wakes each watcher when its namespace changes.

Nothing is queued for a watcher. It reads its next message from the store once the last has been
taken, so a slow one costs a single message, and no thread.
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from rearview.v1.watch_pb2 import WatchRequest, WatchResponse
from rearview_server.api.pools import Pool
from rearview_server.errors import database_unavailable, server_stopping
from rearview_server.resources import Resources
from rearview_server.search.changes import Position, check_watch, read_changes, start_watch
from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.reader import read_erasure

if TYPE_CHECKING:  # They need the driver.
    from rearview_server.api.freshness import Freshness
    from rearview_server.cluster.copies import Arrival

_Read = tuple[WatchResponse, Position]


class _Feed:
    """What the watchers of one namespace share. It lives while one of them refers to it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.revision = 0
        self.is_lost = False
        self.reads: dict[tuple[Position, frozenset[int]], asyncio.Future[_Read]] = {}
        self._moved = asyncio.Event()

    def advance(self, revision: int) -> None:
        if revision > self.revision:
            self.revision = revision
            self.wake()

    def wake(self) -> None:
        self._moved.set()
        self._moved.clear()

    async def wait(self, until: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(until):
                await self._moved.wait()


class Watches:
    def __init__(
        self, resources: Resources, quiet_seconds: float, freshness: "Freshness | None"
    ) -> None:
        self._namespaces = resources.namespaces
        self._quiet_seconds = quiet_seconds
        self._loop = asyncio.get_running_loop()
        # These reads wait for the disk to sync, so they keep off the threads of searches.
        self.pool = Pool("watch", 4)
        self._feeds: WeakValueDictionary[str, _Feed] = WeakValueDictionary()
        self._stopping = False
        # First, so that no other listener's fault can leave a watcher asleep.
        resources.namespaces.on_commit.insert(0, self._notice)
        self._freshness = freshness
        if freshness is not None:
            freshness.copies.on_arrival.insert(0, self._notice_arrival)
            freshness.checks.on_loss.append(self._end_all)

    async def watch(self, request: WatchRequest) -> AsyncGenerator[WatchResponse, None]:
        check_watch(request)
        name, kinds = request.namespace, frozenset(request.kinds)
        # Joined before the revision is read, so that no commit falls between the two.
        feed = self._feeds.setdefault(name, _Feed(name))
        position, head = await self.pool.run(name, partial(start_watch, self._namespaces, request))
        feed.advance(head)
        with self._freshness.following(name) if self._freshness else nullcontext():
            yield WatchResponse(revision=position.revision)
            while True:
                reply, position = await self._next_message(feed, kinds, position)
                yield reply

    def stop(self) -> None:
        self._stopping = True
        for feed in list(self._feeds.values()):
            feed.wake()

    def _end_all(self) -> None:
        """Their callers resume, and so learn if the database has come back with less."""
        for feed in list(self._feeds.values()):
            feed.is_lost = True
            feed.wake()
        self._feeds.clear()

    async def _next_message(self, feed: _Feed, kinds: frozenset[int], position: Position) -> _Read:
        due = self._loop.time() + self._quiet_seconds
        while self._loop.time() < due:
            if self._stopping:
                raise server_stopping()
            if feed.is_lost:
                raise database_unavailable()
            if feed.revision <= position.revision:
                await feed.wait(due)
                continue
            reply, position = await self._read(feed, kinds, position)
            if reply.changes:
                return reply, position
        return WatchResponse(revision=position.revision), position

    def _read(self, feed: _Feed, kinds: frozenset[int], position: Position) -> Awaitable[_Read]:
        """Watchers that keep up all ask for the same message, and it is read once."""
        key = position, kinds
        if key not in feed.reads:
            work = partial(read_changes, self._namespaces, feed.name, kinds, position)
            feed.reads[key] = self.pool.run(feed.name, work)
            feed.reads[key].add_done_callback(lambda _: feed.reads.pop(key))
        return asyncio.shield(feed.reads[key])

    def _notice(self, changes: ChangeSet) -> None:
        if changes.advances_revision:
            self._advance(changes.namespace.info.name, changes.namespace.info.revision)

    def _notice_arrival(self, arrival: "Arrival") -> None:
        latest = (
            arrival.after.info
            if arrival.after
            else read_erasure(self._namespaces.database, arrival.name)
        )
        self._advance(arrival.name, latest.revision)

    def _advance(self, name: str, revision: int) -> None:
        if (feed := self._feeds.get(name)) is not None:
            with suppress(RuntimeError):  # Background work may commit after the loop has closed.
                self._loop.call_soon_threadsafe(feed.advance, revision)
