"""Verifies a data folder that no server is using, and mends what can be derived again."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from google.protobuf.message import DecodeError

from rearview.v1.memory_pb2 import KIND_SUMMARY
from rearview_server.clock import micros_of
from rearview_server.errors import StartupError
from rearview_server.index.index_files import IndexFiles
from rearview_server.index.loading import IndexLoader, stamped
from rearview_server.index.namespaces import Namespaces
from rearview_server.index.vector_space import CALLER
from rearview_server.safekeeping.audit import Audit
from rearview_server.storage import keys
from rearview_server.storage.changes import Put
from rearview_server.storage.commit import Edits
from rearview_server.storage.data_folder import FORMAT_FILE, INDEXES, STORE
from rearview_server.storage.database import Database
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import (
    VECTOR_STATE_NONE,
    VECTOR_STATE_PENDING,
    IndexEntry,
    MemoryRecord,
    NamespaceRecord,
)
from rearview_server.write.drafts import as_given, draft_memory
from rearview_server.write.transaction import Transaction, changing

_MEMORIES_PER_COMMIT = 1000


@dataclass(frozen=True, slots=True)
class Problem:
    namespace: str
    """Empty for the store as a whole."""
    what: str
    count: int
    can_be_mended: bool


@dataclass(slots=True)
class Report:
    namespace_count: int = 0
    memory_count: int = 0
    rebuilt_index_count: int = 0
    problems: list[Problem] = field(default_factory=list)


def check_folder(
    data_dir: Path,
    *,
    mends: bool,
    rebuilds: bool,
    exact_vectors: int,
    salvages: bool = False,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> Report:
    """`rebuilds` makes even sound saved indexes anew. Progress is counted in namespaces."""
    if not ((data_dir / STORE).is_dir() or (data_dir / FORMAT_FILE).exists()):
        raise StartupError(f"{data_dir} is not a Rearview data folder")
    with closing(Database(data_dir, salvages=salvages)) as database:
        check = _Check(database, IndexLoader(IndexFiles(data_dir / INDEXES), exact_vectors), mends)
        records = check.read_everything()
        for done, record in enumerate(records, 1):
            check.namespace(record, rebuilds)
            on_progress(done, len(records))
        database.sync()
        return check.report


class _Check:
    def __init__(self, database: Database, loader: IndexLoader, mends: bool) -> None:
        self.report = Report()
        self._database, self._loader, self._mends = database, loader, mends

    def read_everything(self) -> list[NamespaceRecord]:
        """RocksDB verifies the checksum of each block as it is read."""
        records, incarnations = [], set()
        try:
            for key, value in self._database.scan(b""):
                if key.startswith(keys.CONTENTS):
                    incarnations.add(key[len(keys.CONTENTS) :][: keys.INCARNATION_BYTES])
                elif key.startswith(keys.NAMESPACES):
                    records.append(NamespaceRecord.FromString(value))
        except DecodeError:
            self._note("", "namespaces that cannot be read", 1, can_be_mended=False)
            return []
        except Exception as error:  # rocksdict raises nothing narrower.
            self._note("", f"damaged files ({error})", 1, can_be_mended=False)
            return []
        # They may be all that is left of a namespace, so they are not removed.
        nameless = incarnations - {record.incarnation for record in records}
        self._note("", "namespaces whose names are lost", len(nameless), can_be_mended=False)
        return records

    def namespace(self, record: NamespaceRecord, rebuilds: bool) -> None:
        audit, name = Audit(self._database, record), record.info.name
        self.report.namespace_count += 1
        self.report.memory_count += audit.namespace.info.memory_count
        for what, count in audit.faults.items():
            self._note(name, what, count, can_be_mended=True)
        for what, count in audit.losses.items():
            self._note(name, what, count, can_be_mended=False)
        files, is_faulty = self._loader.files, bool(audit.faults or audit.losses)
        is_saved_badly = files.is_damaged(record.incarnation)
        self._note(name, "saved indexes that cannot be read", is_saved_badly, can_be_mended=True)
        if not self._mends:
            return
        if is_faulty or is_saved_badly or rebuilds:
            files.remove(record.incarnation)
        if is_faulty:
            record = self._mend(audit)
        self._build_index(record)

    def _mend(self, audit: Audit) -> NamespaceRecord:
        self._database.write(Edits(audit.corrections).as_batch())
        namespaces, record = Namespaces(self._database, self._loader, 0), audit.namespace
        for sequences in _parts(sorted(audit.unindexed | audit.without_vectors)):
            with changing(namespaces, record.info.name, syncs=False) as transaction:
                for previous in transaction.stored.records(sequences):
                    _store_again(transaction, previous, audit)
            record = transaction.changes.namespace
        return record

    def _build_index(self, record: NamespaceRecord) -> None:
        """Every one is built, to show that it can be. One that a server would save is saved."""
        files = self._loader.files
        index = self._loader.load(record, NamespaceReader(self._database, record))
        if len(index.row_of_passage) >= self._loader.exact_vectors and index.unsaved_changes:
            self._database.sync()
            files.write_draft(record.incarnation, stamped(index.saved(), record))
            files.publish_draft(record.incarnation)
            self.report.rebuilt_index_count += 1

    def _note(self, namespace: str, what: str, count: int, can_be_mended: bool) -> None:
        if count:
            self.report.problems.append(Problem(namespace, what, int(count), can_be_mended))


def _store_again(transaction: Transaction, previous: MemoryRecord, audit: Audit) -> None:
    record, sequence, stored = MemoryRecord(), previous.sequence, transaction.stored
    record.CopyFrom(previous)
    entry = _entry_anew(record) if sequence in audit.unindexed else stored.entry(sequence)
    embedding = None if sequence in audit.without_vectors else stored.embedding(sequence)
    if sequence in audit.without_vectors:
        is_callers = transaction.info.embedder == CALLER
        record.vector_state = VECTOR_STATE_NONE if is_callers else VECTOR_STATE_PENDING
    transaction.put_as_is(Put(record, entry, embedding, previous))


def _entry_anew(record: MemoryRecord) -> IndexEntry:
    memory = record.memory
    dates = list(memory.dates) if memory.kind == KIND_SUMMARY and memory.reflector else None
    return draft_memory(
        as_given(record), memory.time_zone, micros_of(memory.event_time), dates
    ).entry


def _parts(sequences: list[int]) -> Iterator[Iterable[int]]:
    for start in range(0, len(sequences), _MEMORIES_PER_COMMIT):
        yield sequences[start : start + _MEMORIES_PER_COMMIT]
