"""A node's copies of namespaces: how they catch up with the database, and are dropped."""

from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import chain
from typing import NamedTuple
from weakref import WeakValueDictionary

from rearview_server.cluster import differences, marks
from rearview_server.cluster.differences import Values
from rearview_server.cluster.marks import Mark, read_mark
from rearview_server.index.loading import IndexLoader
from rearview_server.index.namespaces import Namespaces, OpenNamespace
from rearview_server.precedence import giving_way_if
from rearview_server.storage import keys
from rearview_server.storage.commit import Edits
from rearview_server.storage.database import Database
from rearview_server.storage.postgres import commits, heads
from rearview_server.storage.postgres.heads import Commit, Head
from rearview_server.storage.postgres.link import Link
from rearview_server.storage.postgres.session import Session
from rearview_server.storage.records_pb2 import NamespaceRecord
from rearview_server.telemetry import stages

_COMMITS_ALWAYS_FOLLOWED = 1000
_LOCK_POLL_SECONDS = 0.005


class Arrival(NamedTuple):
    """Other nodes' commits have been taken in, or a copy has been dropped."""

    name: str
    before: NamespaceRecord | None
    after: NamespaceRecord | None
    may_have_deleted: bool
    owes_purge: bool


class Copies(Namespaces):
    def __init__(self, cache: Database, loader: IndexLoader, budget_bytes: int, link: Link) -> None:
        super().__init__(cache, loader, budget_bytes)
        self.on_arrival: list[Callable[[Arrival], None]] = []
        """Called under the namespace's write lock."""
        self.arrivals = {"changes": 0, "whole": 0}
        self._link = link
        self._by_digest: WeakValueDictionary[bytes, OpenNamespace] = WeakValueDictionary()

    def catch_up(self, name: str) -> None:
        self.catch_up_unless(name, lambda: False)

    def catch_up_unless(self, name: str, is_needless: Callable[[], bool]) -> bool:
        """Gives whether it did. The writers whom it waits behind may do the work for it."""
        namespace = self.open(name)
        while not is_needless():
            if namespace.write_lock.acquire(timeout=_LOCK_POLL_SECONDS):
                try:
                    if is_needless():
                        return False
                    with self._link.snapshot() as session:
                        head = heads.read_head(session, keys.name_digest(name))
                        self._bring_to(namespace, session, head)
                    return True
                finally:
                    namespace.write_lock.release()
        return False

    def drop_unless_open(self, namespace: bytes, mark: Mark) -> bool:
        """Takes a mark as it was read. Gives whether it dropped the copy."""
        with self._lock:
            if namespace in self._by_digest or read_mark(self.database, namespace) != mark:
                return False
            self._loader.files.remove(mark.incarnation)
            self.database.write(marks.removal(namespace, mark).as_batch())
            return True

    def _newly_open(self, name: str) -> OpenNamespace:
        self._by_digest[keys.name_digest(name)] = namespace = super()._newly_open(name)
        return namespace

    def _bring_to(self, namespace: OpenNamespace, session: Session, head: Head) -> None:
        """The caller holds the write lock, and in `session` the head's lock or a snapshot."""
        digest = keys.name_digest(namespace.name)
        if (mark := read_mark(self.database, digest)).commit != head.commit:
            is_long = not 0 < head.commit.number - mark.commit.number <= 2 or not mark.is_whole
            with giving_way_if(is_long and head.record is not None):
                self._take_in(namespace, session, head, mark)

    @stages.CATCH_UP.timed
    def _take_in(self, namespace: OpenNamespace, session: Session, head: Head, mark: Mark) -> None:
        digest, before, record = keys.name_digest(namespace.name), namespace.record, head.record
        is_another = mark.incarnation != (record.incarnation if record else b"")
        owes_purge = bool(mark.incarnation) and (is_another or mark.epoch != head.epoch)
        closing_values = marks.at_head(digest, head) if head.commit.number else {}
        if owes_purge:
            namespace.purge_count += 1
            self._loader.files.remove(mark.incarnation)
        may_have_deleted = True
        try:
            if record is None or (is_another and mark.incarnation):
                edits = marks.removal(digest, mark)
                edits.values |= closing_values if record is None else {}
                self._land(namespace, edits.as_batch(), None)
            elif owes_purge:
                closing_values |= marks.purge_owed(digest, mark.incarnation)
            if record is not None:
                since = None if is_another else mark.commit
                may_have_deleted = self._fetch(namespace, session, head, since, closing_values)
                if owes_purge and namespace.index is not None:
                    namespace.index.holds_purged = True
        finally:
            after = namespace.record
            if namespace.index is None or _revision_of(before) != _revision_of(after):
                self._index_changed(namespace)
            arrival = Arrival(
                namespace.name, before, after, may_have_deleted or owes_purge, owes_purge
            )
            for listener in self.on_arrival:
                listener(arrival)

    def _fetch(
        self,
        namespace: OpenNamespace,
        session: Session,
        head: Head,
        since: Commit | None,
        closing_values: Values,
    ) -> bool:
        """Gives whether memories may have been deleted."""
        digest, before, record = keys.name_digest(namespace.name), namespace.record, head.record
        assert record is not None
        # Past this, the namespace is smaller than the history that leads to it.
        most_commits = max(_COMMITS_ALWAYS_FOLLOWED, record.info.memory_count)
        is_near = since is not None and 0 < head.commit.number - since.number <= most_commits
        if follows := since and is_near and commits.leads_to(session, digest, since, head.commit):
            changes = commits.changed_entries(session, digest, since)
        else:
            changes = differences.compare_whole(session, self.database, digest, record.incarnation)
        self.arrivals["changes" if follows else "whole"] += 1
        has_moved = before is None or before.vector_set != record.vector_set
        if has_moved or not follows:
            self._loader.files.remove(record.incarnation)
        with closing(changes):
            batches = differences.in_batches(changes)
            values, is_all = next(batches)
            if not is_all:
                rest = (batch for batch, _ in batches)
                self._land_in_parts(namespace, record, chain([values], rest, [closing_values]))
                return True
        index = namespace.index if follows and not has_moved else None
        apply = None if index is None else differences.prepare_index(index, record, values)
        self._land(namespace, Edits(values | closing_values).as_batch(), record, index, apply)
        return not follows or bool(differences.removed_sequences(record, values))

    def _land_in_parts(
        self, namespace: OpenNamespace, record: NamespaceRecord, parts: Iterable[Values]
    ) -> None:
        """For more than should be held in memory. If it fails, the next try goes on from there."""
        digest = keys.name_digest(namespace.name)
        with namespace.gate.exclusive():
            self.database.write(Edits(marks.torn(digest, record.incarnation)).as_batch())
            namespace.index = None
            try:
                for values in parts:
                    self.database.write(Edits(values).as_batch())
            except BaseException:
                namespace.record = None
                namespace.tear_count += 1
                raise
            namespace.record = record


def _revision_of(record: NamespaceRecord | None) -> int | None:
    return record and record.info.revision
