"""Opens a node's cache and its link to the database, and gives what a node adds to an engine."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from functools import partial
from pathlib import Path

from rearview_server.background import BackgroundLoop
from rearview_server.cluster.cache import open_cache
from rearview_server.cluster.copies import Arrival
from rearview_server.cluster.duties import Duties
from rearview_server.cluster.namespaces import SharedNamespaces
from rearview_server.cluster.snapshot import whole_store
from rearview_server.cluster.sweeps import Sweeps
from rearview_server.cluster.work import Work
from rearview_server.errors import CallError, StartupError
from rearview_server.index.loading import IndexLoader
from rearview_server.lifecycle.purging import Purger
from rearview_server.lifecycle.retention import Remove, retention_loop
from rearview_server.limits import MIB
from rearview_server.resources import Resources
from rearview_server.settings import Settings
from rearview_server.storage.database import Database
from rearview_server.storage.postgres import past
from rearview_server.storage.postgres.api_keys import SharedKeyStore
from rearview_server.storage.postgres.claims import Claims
from rearview_server.storage.postgres.commits import forget_commits
from rearview_server.storage.postgres.dialing import Dial
from rearview_server.storage.postgres.opening import open_link
from rearview_server.storage.records_pb2 import NamespaceRecord

_START_WAIT_SECONDS = 60.0
_COMMITS_KEPT_SECONDS = 86_400.0


class Node:
    copies: SharedNamespaces
    sweeps: Sweeps
    keys: SharedKeyStore

    def __init__(self, settings: Settings, data_dir: Path) -> None:
        self._settings, self._data_dir = settings, data_dir
        dial = Dial.of(
            settings.database_url, settings.database_timeout_seconds, settings.lease_seconds
        )
        with ExitStack() as opened:
            self.cache = opened.enter_context(closing(open_cache(data_dir)))
            pooled = settings.database_connections - 1  # One is for head checks.
            link = open_link(dial, pooled, _START_WAIT_SECONDS)
            self.link = opened.enter_context(closing(link))
            self.cache.past = past.SharedPast(link, self.cache.past)
            self._claims = Claims(link, self.cache.node_id)
            self.duties = Duties(self._claims, settings.lease_seconds)
            self._opened = opened.pop_all()

    def open_copies(self, loader: IndexLoader) -> SharedNamespaces:
        budget = self._settings.cache_mib * MIB
        self.copies = SharedNamespaces(self.cache, loader, budget, self.link, self.duties)
        return self.copies

    def whole_store(self, is_stopping: Callable[[], bool]) -> AbstractContextManager[Database]:
        return whole_store(self.link, self._data_dir, is_stopping)

    def remover(self, queue: bytes) -> Remove:
        return partial(past.remove_expired, self.link, queue)

    def join(
        self,
        resources: Resources,
        purger: Purger,
        workers: Sequence[Callable[[NamespaceRecord], None]],
    ) -> list[BackgroundLoop]:
        """Drops what was erased while it was away, and gives its loops, yet to be started."""
        settings = self._settings
        work = Work(resources, self.copies, self.duties, settings.lease_seconds, workers)
        self.sweeps = Sweeps(
            self.copies, self.cache, self.link, settings.copy_idle_seconds, purger.loop.wake
        )
        self.copies.on_arrival.append(partial(_follow_deletions, resources, purger))
        try:
            self.keys = SharedKeyStore(self.link)
            self.sweeps.pass_over_all()
            self._claims.give_up_all(wakes_unembedded=resources.embedder is not None)
        except CallError as error:
            raise StartupError(str(error)) from None
        kept_seconds = min(settings.retention_seconds, _COMMITS_KEPT_SECONDS)
        commits = retention_loop(partial(forget_commits, self.link), kept_seconds)
        return [self.link.loop, *work.loops, self.sweeps.loop, commits]

    def hurry(self) -> None:
        """For the exit, when nothing checks any more that the database answers."""
        timer = threading.Timer(self._settings.lease_seconds, self.link.cut)
        timer.daemon = True
        timer.start()

    def close(self) -> None:
        if self.duties.held:
            with suppress(CallError):  # They will lapse.
                self._claims.give_up_all()
        self._opened.close()


def _follow_deletions(resources: Resources, purger: Purger, arrival: Arrival) -> None:
    if arrival.may_have_deleted and arrival.before is not None:
        # Queries that this node has yet to save may quote what is gone.
        resources.tracer.take((arrival.name, arrival.before.incarnation))
    if arrival.owes_purge:
        purger.loop.wake()
