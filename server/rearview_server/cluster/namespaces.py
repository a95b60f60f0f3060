"""The namespaces of a node: a change locks its head in the database, and commits there first."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from weakref import WeakKeyDictionary

from rearview_server.cluster import marks
from rearview_server.cluster.copies import Copies
from rearview_server.cluster.differences import Values
from rearview_server.cluster.duties import Duties
from rearview_server.errors import CallError, database_unavailable
from rearview_server.index.loading import IndexLoader
from rearview_server.index.namespaces import OpenNamespace
from rearview_server.storage import keys
from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.commit import Edits, edits_of
from rearview_server.storage.database import Database
from rearview_server.storage.postgres import commits, heads
from rearview_server.storage.postgres.heads import Head
from rearview_server.storage.postgres.link import Link
from rearview_server.storage.postgres.rows import sort_edits
from rearview_server.storage.postgres.session import Session
from rearview_server.storage.records_pb2 import NamespaceRecord


@dataclass(frozen=True, slots=True)
class _Lock:
    session: Session
    head: Head


class SharedNamespaces(Copies):
    def __init__(
        self, cache: Database, loader: IndexLoader, budget_bytes: int, link: Link, duties: Duties
    ) -> None:
        super().__init__(cache, loader, budget_bytes, link)
        self._duties = duties
        self._locks: dict[OpenNamespace, _Lock] = {}
        self._lock_failures: WeakKeyDictionary[OpenNamespace, float] = WeakKeyDictionary()

    @property
    def is_cut_off(self) -> bool:
        return self._link.is_cut

    def listed(
        self, prefix: str, after: bytes, wanted: Callable[[str], bool], count: int
    ) -> Iterator[NamespaceRecord]:
        records = heads.records_by_name(self._link, prefix.encode(), after, count)
        return islice((it for it in records if wanted(it.info.name)), count)

    def is_worker_for(self, name: str) -> bool:
        return self._duties.holds(name)

    @contextmanager
    def locked(self, namespace: OpenNamespace) -> Iterator[None]:
        asked = time.monotonic()
        with namespace.write_lock:
            # Or each writer in line would wait out the same timeout in turn.
            if self._lock_failures.get(namespace, 0) > asked:
                raise database_unavailable("did not give the namespace's lock")
            with self._link.transaction() as session:
                try:
                    head = heads.lock_head(session, keys.name_digest(namespace.name))
                except CallError:
                    self._lock_failures[namespace] = time.monotonic()
                    raise
                self._bring_to(namespace, session, head)
                self._locks[namespace] = _Lock(session, head)
                try:
                    yield
                finally:
                    del self._locks[namespace]
                # With nothing changed too: the reply may rest on a commit that no standby has yet.
                if session.is_in_transaction and head.commit.number:
                    self._link.commit(session)

    def settle_duty(self, name: str) -> None:
        """Keeps or gives up the claim, by what the namespace needs now."""
        with self.locked(namespace := self.open(name)):
            lock = self._locks[namespace]
            if not self._duties.record(lock.session, name, lock.head, lock.head):
                self._duties.note(name, None)

    def _put_on_record(self, namespace: OpenNamespace, changes: ChangeSet) -> Edits:
        lock, digest = self._locks[namespace], keys.name_digest(namespace.name)
        rows, copy = sort_edits(edits_of(self.database, changes))
        head = replace(
            lock.head,
            record=None if changes.erases else changes.namespace,
            erasure=copy.values.get(keys.ERASURES + digest, lock.head.erasure),
            has_jobs=self._has_jobs_after(changes, copy.values, lock.head),
        )
        purges = changes.purges or (changes.erases and changes.existed)
        head = commits.write_commit(lock.session, digest, head, rows, purges)
        lease = self._duties.record(lock.session, namespace.name, lock.head, head)
        self._link.commit(lock.session)
        self._duties.note(namespace.name, lease)
        copy.values |= marks.at_head(digest, head)
        return copy

    def _has_jobs_after(self, changes: ChangeSet, values: Values, before: Head) -> bool:
        if changes.erases or not changes.jobs:
            return before.has_jobs and not changes.erases
        prefix = keys.NamespaceKeys(changes.namespace.incarnation).unfinished_jobs
        stored = (key for key, _ in self.database.scan(prefix))
        markers = chain((key for key in values if key.startswith(prefix)), stored)
        return any(values.get(key, b"") is not None for key in markers)
