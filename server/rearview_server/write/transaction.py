"""Plans one change set under a namespace's write lock, and commits it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from google.protobuf.message import Message

from rearview.v1.job_pb2 import JOB_STATE_PENDING
from rearview_server.clock import now_micros, timestamp_of
from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.index.namespaces import Namespaces, OpenNamespace
from rearview_server.storage.changes import ChangeSet, Put
from rearview_server.storage.keys import INCARNATION_BYTES
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import (
    VECTOR_STATE_PENDING,
    JobRecord,
    MemoryRecord,
    NamespaceRecord,
    Receipt,
)
from rearview_server.write.derived import derived_from, outdates_derived
from rearview_server.write.drafts import Draft
from rearview_server.write.idempotency import Attempt


def new_id() -> str:
    return secrets.token_hex(8)


@contextmanager
def changing(namespaces: Namespaces, name: str, syncs: bool = True) -> Iterator["Transaction"]:
    """Commits and syncs when the block ends. If it raises, nothing changes."""
    namespace = namespaces.open(name)
    with namespace.write_lock:
        transaction = Transaction(namespaces, namespace)
        yield transaction
        transaction.commit()
    # Even with nothing to commit: the reply may rest on another call's write, not yet synced.
    if syncs:
        namespaces.database.sync()


class Transaction:
    """Its reads see the namespace as it was at the start. Slow work has no place in one."""

    def __init__(self, namespaces: Namespaces, namespace: OpenNamespace) -> None:
        self._namespaces = namespaces
        self._namespace = namespace
        self.changes = ChangeSet(NamespaceRecord(), now_micros())
        self._now = timestamp_of(self.changes.micros)
        record = self.changes.namespace
        self.existed = namespace.record is not None
        if namespace.record is not None:
            record.CopyFrom(namespace.record)
        else:
            record.incarnation = secrets.token_bytes(INCARNATION_BYTES)
            record.info.name = namespace.name
            record.info.create_time.CopyFrom(self._now)
        self.info = record.info
        self._first_revision = self.info.revision
        self.stored = NamespaceReader(namespaces.database, record)

    @property
    def revision(self) -> int:
        """The revision that the namespace will have, with the changes planned so far."""
        return self._first_revision + self.changes.advances_revision

    def index(self) -> NamespaceIndex | None:
        return self._namespaces.index_of(self._namespace)

    def put(self, draft: Draft, previous: MemoryRecord | None) -> MemoryRecord:
        """Stores a new memory, or the next version of `previous`."""
        record, memory = draft.record, draft.record.memory
        if previous is None:
            self.changes.namespace.last_sequence += 1
            record.sequence = self.changes.namespace.last_sequence
            memory.id = memory.id or new_id()
            memory.create_time.CopyFrom(self._now)
            memory.version = 1
        else:
            record.sequence = previous.sequence
            memory.create_time.CopyFrom(previous.memory.create_time)
            memory.version = previous.memory.version + 1
        memory.update_time.CopyFrom(self._now)
        draft.entry.version = memory.version
        self.put_as_is(Put(record, draft.entry, draft.embedding, previous))
        return record

    def put_as_is(self, put: Put) -> None:
        vector_count = 0 if put.embedding is None else len(put.embedding.vectors)
        put.record.vector_count = put.entry.vector_count = vector_count
        if put.previous is not None:
            self._count(put.previous, -1)
        self._count(put.record, +1)
        self.changes.puts.append(put)

    def remove(self, record: MemoryRecord) -> None:
        self._count(record, -1)
        self.changes.removals.append(record)

    def remove_derived(self) -> int:
        """Removes the summaries whose sources the changes so far remove, rewrite or hide."""
        puts = self.changes.puts
        sources = self.changes.removals + [
            put.previous
            for put in puts
            if put.previous is not None and outdates_derived(put.previous.memory, put.record.memory)
        ]
        written = {put.record.sequence for put in puts}
        derived = [it for it in derived_from(self.stored, sources) if it.sequence not in written]
        for record in derived:
            self.remove(record)
        return len(derived)

    def start_job(self, session_id: str, force: bool = False) -> str:
        record = JobRecord(force=force)
        record.job.id = new_id()
        record.job.state = JOB_STATE_PENDING
        record.job.session_id = session_id
        record.job.create_time.CopyFrom(self._now)
        self.changes.jobs.append(record)
        return record.job.id

    def remember(self, attempt: Attempt, reply: Message) -> None:
        """Stores the reply with the change, for a retry under the same idempotency key."""
        if attempt.key:
            self.changes.receipts[attempt.key] = Receipt(
                request_digest=attempt.digest, reply=reply.SerializeToString()
            )

    def commit(self) -> None:
        if self.changes.is_empty:
            return
        if self.changes.advances_revision or not self.existed:
            self.info.revision = self.revision
            self.info.update_time.CopyFrom(self._now)
        self._namespaces.commit(self._namespace, self.changes)

    def _count(self, record: MemoryRecord, step: int) -> None:
        self.info.memory_count += step
        if record.vector_state == VECTOR_STATE_PENDING:
            self.info.pending_vector_count += step
