"""The index of a namespace's next vectors, built while the present one serves."""

from collections.abc import Callable, Iterator
from itertools import islice

from rearview_server.clock import micros_of
from rearview_server.index.loading import catch_up, changed_since, recall_uses
from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.index.namespaces import Namespaces
from rearview_server.precedence import giving_way, let_searches_pass
from rearview_server.storage.database import Database
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import IndexEntry, NamespaceRecord

_ROWS_PER_BATCH = 512  # A Write waits while one is read.


class NextIndex:
    def __init__(self, namespaces: Namespaces, record: NamespaceRecord, exact_vectors: int) -> None:
        """`record` was read before this."""
        self._database = namespaces.database
        self._namespace = namespaces.open(record.info.name)
        self._purge_count = self._namespace.purge_count
        self._record = record
        self._index = NamespaceIndex(exact_vectors)

    def build(self, is_stopping: Callable[[], bool]) -> bool:
        """Gives whether it came to the end."""
        stored, last = _NextReader(self._database, self._record), 0
        with giving_way():
            while not is_stopping():
                with self._namespace.gate.shared():
                    batch = list(islice(stored.entries(last), _ROWS_PER_BATCH))
                    vectors = stored.vectors(it for it, entry in batch if entry.vector_count)
                if not batch:
                    return True
                self._index.prepare_puts(batch, vectors)()
                last = batch[-1][0]
                let_searches_pass()
        return False

    def caught_up(self, record: NamespaceRecord) -> NamespaceIndex | None:
        """Under the write lock. None if the log no longer tells what has changed."""
        stored, start = _NextReader(self._database, record), self._record.info
        changed = changed_since(start.revision, micros_of(start.update_time), record, stored)
        if changed is None:
            return None
        catch_up(self._index, stored, changed)
        recall_uses(self._index, stored)
        self._index.holds_purged = self._namespace.purge_count != self._purge_count
        return self._index


class _NextReader(NamespaceReader):
    """Reads the next vectors. A memory that has yet to get them seems to have none."""

    def __init__(self, database: Database, record: NamespaceRecord) -> None:
        moved = NamespaceRecord(incarnation=record.incarnation, vector_set=record.vector_set + 1)
        moved.info.name, moved.info.revision = record.info.name, record.info.revision
        moved.info.dimension = record.next_dimension
        super().__init__(database, moved)

    def entry(self, sequence: int) -> IndexEntry:
        return self._as_moved(sequence, super().entry(sequence))

    def entries(self, after_sequence: int = 0) -> Iterator[tuple[int, IndexEntry]]:
        for sequence, entry in super().entries(after_sequence):
            yield sequence, self._as_moved(sequence, entry)

    def _as_moved(self, sequence: int, entry: IndexEntry) -> IndexEntry:
        if self._database.get(self._keys.vectors(sequence)) is None:
            entry.vector_count = 0
        return entry
