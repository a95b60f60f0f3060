"""The open namespaces: their locks, the cache of their indexes, and the one commit path."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from weakref import WeakValueDictionary

from rocksdict import WriteBatch

from rearview_server.index.gate import Gate
from rearview_server.index.loading import IndexLoader
from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.commit import Edits, edits_of
from rearview_server.storage.database import Database
from rearview_server.storage.reader import NamespaceReader, read_namespace, read_namespaces
from rearview_server.storage.records_pb2 import NamespaceRecord
from rearview_server.telemetry import stages

# The store's buffers cannot be given back, and must not leave a small budget with no indexes.
_LEAST_SHARE_FOR_INDEXES = 0.5


class OpenNamespace:
    """The one in-memory state of a name. It lives while a call or the cache refers to it."""

    def __init__(self, name: str, record: NamespaceRecord | None) -> None:
        self.name = name
        self.record = record
        self.index: NamespaceIndex | None = None
        self.weighed_cache_bytes = 0
        self.purge_count = 0
        self.tear_count = 0
        """In a cluster: how often a catch-up has failed half way, and left no copy."""
        self.write_lock = threading.Lock()
        """Held while a change is planned and committed, or the index is loaded."""
        self.gate = Gate()
        """Shared by readers, and exclusive only for the moment in which a change lands."""


@dataclass(frozen=True, slots=True)
class View:
    """A namespace that holds still."""

    record: NamespaceRecord
    stored: NamespaceReader


@dataclass(frozen=True, slots=True)
class IndexedView(View):
    index: NamespaceIndex


@dataclass(frozen=True, slots=True)
class CacheFigures:
    index_bytes: int
    budget_bytes: int
    namespaces: int
    hits: int
    loads: int
    evictions: int


class Namespaces:
    """Those of a single machine. cluster/namespaces.py has what differs on a node of a cluster."""

    def __init__(self, database: Database, loader: IndexLoader, budget_bytes: int) -> None:
        self.database = database
        self.on_commit: list[Callable[[ChangeSet], None]] = []
        """Called in order of commit, under the namespace's write lock."""
        self.on_index_change: list[Callable[[OpenNamespace], None]] = []
        self._loader = loader
        self._budget_bytes = budget_bytes
        self._hits = self._loads = self._evictions = 0
        self._lock = threading.Lock()
        self._open: WeakValueDictionary[str, OpenNamespace] = WeakValueDictionary()
        self._cached_bytes: OrderedDict[OpenNamespace, int] = OrderedDict()
        self._total_cached_bytes = 0

    def open(self, name: str) -> OpenNamespace:
        with self._lock:
            namespace = self._open.get(name)
            if namespace is None:
                self._open[name] = namespace = self._newly_open(name)
            return namespace

    @property
    def is_cut_off(self) -> bool:
        """Whether it is known that no change can be stored, for want of a database."""
        return False

    def listed(
        self, prefix: str, after: bytes, wanted: Callable[[str], bool], count: int
    ) -> Iterator[NamespaceRecord]:
        """In any order. They include the first `count` wanted ones whose names come `after`."""
        # Keys are hashes of names, so order and prefix cost a pass over all of them.
        everything = read_namespaces(self.database)
        return (it for it in everything if it.info.name.startswith(prefix) and wanted(it.info.name))

    def catch_up(self, name: str) -> None:
        """Takes in what other nodes have committed. Call it with no lock held."""

    def is_worker_for(self, name: str) -> bool:
        """Whether the namespace's background work is this server's to do."""
        return True

    def locked(self, namespace: OpenNamespace) -> AbstractContextManager[object]:
        """Within it the namespace is up to date, and nothing else changes it."""
        return namespace.write_lock

    @contextmanager
    def reading(self, name: str) -> Iterator[View | None]:
        """Gives None if the namespace does not exist. Its index is not loaded."""
        namespace = self.open(name)
        with namespace.gate.shared():
            record = namespace.record
            yield None if record is None else View(record, NamespaceReader(self.database, record))

    @contextmanager
    def searching(self, *names: str) -> Iterator[list[IndexedView]]:
        """Gives those of the namespaces that exist, in the order asked for."""
        wanted = [self.open(name) for name in dict.fromkeys(names)]
        for namespace in wanted:
            self._hits += namespace.index is not None
        while True:
            for namespace in wanted:
                if _awaits_index(namespace):
                    with namespace.write_lock:
                        self.index_of(namespace)
            with ExitStack() as gates:
                # One order for all, or two readers could each wait behind the other's writer.
                for namespace in sorted(wanted, key=lambda each: each.name):
                    gates.enter_context(namespace.gate.shared())
                    gates.callback(self._mark_used, namespace)
                if not any(map(_awaits_index, wanted)):
                    yield [
                        IndexedView(
                            each.record, NamespaceReader(self.database, each.record), each.index
                        )
                        for each in wanted
                        if each.record is not None and each.index is not None
                    ]
                    return

    def are_loaded(self, names: Sequence[str]) -> bool:
        return not any(_awaits_index(self.open(name)) for name in names)

    def enter_at_once(self, names: Sequence[str], gates: ExitStack) -> list[IndexedView] | None:
        """As `searching`, for the event loop. None if it would have to load an index, or wait."""
        views = []
        for namespace in map(self.open, names):
            if not namespace.gate.share_at_once():
                return None
            gates.callback(namespace.gate.leave)
            if (record := namespace.record) is not None:
                if (index := namespace.index) is None:
                    return None
                views.append(IndexedView(record, NamespaceReader(self.database, record), index))
                gates.callback(self._mark_used, namespace)
                self._hits += 1
        return views

    def index_of(self, namespace: OpenNamespace) -> NamespaceIndex | None:
        """Loads the index if need be. The caller holds the write lock."""
        if namespace.record is not None and namespace.index is None:
            stored = NamespaceReader(self.database, namespace.record)
            namespace.index = self._loader.load(namespace.record, stored)
            self._loads += 1
            self._index_changed(namespace)
        return namespace.index

    def cache_figures(self) -> CacheFigures:
        sizes = self._total_cached_bytes, self._budget_bytes, len(self._cached_bytes)
        return CacheFigures(*sizes, self._hits, self._loads, self._evictions)

    @stages.COMMIT.timed
    def commit(
        self, namespace: OpenNamespace, changes: ChangeSet, new_index: NamespaceIndex | None = None
    ) -> None:
        """Stores and indexes a change set, as one step to readers.

        The caller has it `locked`. It syncs the database after it has let go of the lock, so
        that writers to one namespace share syncs too. If the changes bring in another set of
        vectors, `new_index` may hold those, as of before the changes.
        """
        batch = self._put_on_record(namespace, changes).as_batch()
        before = namespace.record
        moves = before is not None and before.vector_set != changes.namespace.vector_set
        index = new_index if moves else namespace.index
        apply = None if index is None else index.prepare(changes)
        if changes.erases or changes.purges or moves:
            self._loader.files.remove(changes.namespace.incarnation)
        namespace.purge_count += changes.purges or changes.erases
        if changes.purges and index is not None:
            index.holds_purged = True
        self._land(namespace, batch, None if changes.erases else changes.namespace, index, apply)
        # Saving uses must not make a namespace seem used, nor cost a weighing.
        if changes.advances_revision or apply is None:
            self._index_changed(namespace)
        for listener in self.on_commit:
            listener(changes)

    def weigh(self, namespace: OpenNamespace) -> None:
        """Counts its index's memory again, and lets others go if that passes the budget."""
        index = namespace.index
        size, caches = (index.nbytes, index.cached_bytes) if index is not None else (0, 0)
        with self._lock:
            self._total_cached_bytes -= self._cached_bytes.pop(namespace, 0)
            if namespace.index is not None:
                namespace.weighed_cache_bytes = caches
                self._add_weight(namespace, size)

    def _newly_open(self, name: str) -> OpenNamespace:
        return OpenNamespace(name, read_namespace(self.database, name))

    def _put_on_record(self, namespace: OpenNamespace, changes: ChangeSet) -> Edits:
        """Gives what is to be written to RocksDB, which here is the record."""
        return edits_of(self.database, changes)

    def _land(
        self,
        namespace: OpenNamespace,
        batch: WriteBatch,
        record: NamespaceRecord | None,
        index: NamespaceIndex | None = None,
        apply: Callable[[], None] | None = None,
    ) -> None:
        """With nothing to `apply` to the index, it is dropped."""
        with namespace.gate.exclusive():
            self.database.write(batch)
            namespace.record = record
            # Should applying fail half way, the next reader loads the index from the store.
            namespace.index = None
            if apply is not None:
                apply()
                namespace.index = index

    def _mark_used(self, namespace: OpenNamespace) -> None:
        """After a search, so that what it has cached counts too."""
        if (index := namespace.index) is None:
            return
        with self._lock:
            if namespace in self._cached_bytes:
                self._cached_bytes.move_to_end(namespace)
                if growth := index.cached_bytes - namespace.weighed_cache_bytes:
                    namespace.weighed_cache_bytes += growth
                    self._add_weight(namespace, growth)
                return
        self.weigh(namespace)

    def _add_weight(self, namespace: OpenNamespace, size: int) -> None:
        self._cached_bytes[namespace] = self._cached_bytes.get(namespace, 0) + size
        self._total_cached_bytes += size
        assured = _LEAST_SHARE_FOR_INDEXES * self._budget_bytes
        if self._total_cached_bytes <= assured:
            return
        room = max(self._budget_bytes - self.database.buffer_bytes(), assured)
        # Eviction only drops a reference, so calls that are using the index are undisturbed.
        while self._total_cached_bytes > room and len(self._cached_bytes) > 1:
            self._total_cached_bytes -= self._cached_bytes.popitem(last=False)[1]
            self._evictions += 1

    def _index_changed(self, namespace: OpenNamespace) -> None:
        self.weigh(namespace)
        for listener in self.on_index_change:
            listener(namespace)


def _awaits_index(namespace: OpenNamespace) -> bool:
    return namespace.record is not None and namespace.index is None
