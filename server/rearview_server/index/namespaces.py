"""The open namespaces: their locks, the cache of their indexes, and the one commit path."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from weakref import WeakValueDictionary

from rearview_server.index.gate import Gate
from rearview_server.index.graph_files import GraphFiles
from rearview_server.index.loading import load_index
from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.commit import build_batch
from rearview_server.storage.database import Database
from rearview_server.storage.reader import NamespaceReader, read_namespace
from rearview_server.storage.records_pb2 import NamespaceRecord


class OpenNamespace:
    """The one in-memory state of a name. It lives while a call or the cache refers to it."""

    def __init__(self, name: str, record: NamespaceRecord | None) -> None:
        self.name = name
        self.record = record
        self.index: NamespaceIndex | None = None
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


class Namespaces:
    def __init__(self, database: Database, graph_files: GraphFiles, budget_bytes: int) -> None:
        self.database = database
        self.on_commit: list[Callable[[ChangeSet], None]] = []
        """Called in order of commit, under the namespace's write lock."""
        self.on_index_change: list[Callable[[OpenNamespace], None]] = []
        self._graph_files = graph_files
        self._budget_bytes = budget_bytes
        self._lock = threading.Lock()
        self._open: WeakValueDictionary[str, OpenNamespace] = WeakValueDictionary()
        self._cached_bytes: OrderedDict[OpenNamespace, int] = OrderedDict()
        self._total_cached_bytes = 0

    def open(self, name: str) -> OpenNamespace:
        with self._lock:
            namespace = self._open.get(name)
            if namespace is None:
                namespace = OpenNamespace(name, read_namespace(self.database, name))
                self._open[name] = namespace
            return namespace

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
        while True:
            for namespace in wanted:
                if _awaits_index(namespace):
                    with namespace.write_lock:
                        self.index_of(namespace)
                self._mark_used(namespace)
            with ExitStack() as gates:
                # One order for all, or two readers could each wait behind the other's writer.
                for namespace in sorted(wanted, key=lambda each: each.name):
                    gates.enter_context(namespace.gate.shared())
                if not any(map(_awaits_index, wanted)):
                    yield [
                        IndexedView(
                            each.record, NamespaceReader(self.database, each.record), each.index
                        )
                        for each in wanted
                        if each.record is not None and each.index is not None
                    ]
                    return

    def index_of(self, namespace: OpenNamespace) -> NamespaceIndex | None:
        """Loads the index if need be. The caller holds the write lock."""
        if namespace.record is not None and namespace.index is None:
            stored = NamespaceReader(self.database, namespace.record)
            namespace.index = load_index(namespace.record, stored, self._graph_files)
            self._index_changed(namespace)
        return namespace.index

    def commit(self, namespace: OpenNamespace, changes: ChangeSet) -> None:
        """Stores and indexes a change set, as one step to readers.

        The caller holds the write lock. It syncs the database after it has let go of the lock, so
        that writers to one namespace share syncs too.
        """
        batch = build_batch(self.database, changes)
        with namespace.gate.exclusive():
            if changes.erases:
                self._graph_files.remove(changes.namespace.incarnation)
            self.database.write(batch)
            namespace.record = None if changes.erases else changes.namespace
            # Should applying fail half way, the next reader loads the index from the store.
            index, namespace.index = namespace.index, None
            if index is not None and index.can_apply(changes):
                index.apply(changes)
                namespace.index = index
        self._index_changed(namespace)
        for listener in self.on_commit:
            listener(changes)

    def _mark_used(self, namespace: OpenNamespace) -> None:
        with self._lock:
            index = namespace.index
            if (
                namespace in self._cached_bytes
                and index is not None
                and not index.codes.has_grown()
            ):
                self._cached_bytes.move_to_end(namespace)
                return
        self._index_changed(namespace)

    def _index_changed(self, namespace: OpenNamespace) -> None:
        with self._lock:
            index = namespace.index
            self._total_cached_bytes -= self._cached_bytes.pop(namespace, 0)
            if index is None:
                return
            size = self._cached_bytes[namespace] = index.nbytes
            self._total_cached_bytes += size
            # Eviction only drops a reference, so calls that are using the index are undisturbed.
            while self._total_cached_bytes > self._budget_bytes and len(self._cached_bytes) > 1:
                self._total_cached_bytes -= self._cached_bytes.popitem(last=False)[1]
        for listener in self.on_index_change:
            listener(namespace)


def _awaits_index(namespace: OpenNamespace) -> bool:
    return namespace.record is not None and namespace.index is None
