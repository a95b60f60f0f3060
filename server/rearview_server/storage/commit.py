"""Turns a change set into the keys that it writes, and those into one atomic RocksDB batch."""

from dataclasses import dataclass, field

from rocksdict import WriteBatch

from rearview_server.precedence import paced
from rearview_server.storage import keys
from rearview_server.storage.change_log import log_parts
from rearview_server.storage.changes import ChangeSet, Embedding, Put
from rearview_server.storage.database import Database, new_batch
from rearview_server.storage.records_pb2 import (
    VECTOR_STATE_PENDING,
    Erasure,
    JobRecord,
    MemoryRecord,
)
from rearview_server.storage.sizes import as_history


@dataclass(slots=True)
class Edits:
    values: dict[bytes, bytes | None] = field(default_factory=dict)
    """None deletes."""
    cleared: list[tuple[bytes, bytes]] = field(default_factory=list)
    """The start and end of each range that is deleted first."""

    def as_batch(self) -> WriteBatch:
        batch = new_batch()
        for start, end in self.cleared:
            batch.delete_range(start, end)
        # RocksDB holds the GIL while it takes a batch, and takes one in order a third faster.
        for key in sorted(values := self.values):
            if (value := values[key]) is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        return batch


def edits_of(database: Database, changes: ChangeSet) -> Edits:
    """The caller holds the namespace's write lock from here until it has written them."""
    plan = _Plan(database, changes)
    if changes.erases:
        plan.erase_namespace()
    else:
        plan.apply()
    return Edits(plan.values, plan.cleared)


def embeds_alike(one: MemoryRecord, other: MemoryRecord) -> bool:
    """Whether a model would give two versions of a memory the same vectors."""
    parts = ("text", "speaker", "claim", "experience")
    reads_alike = all(getattr(one.memory, it) == getattr(other.memory, it) for it in parts)
    return reads_alike and one.vector_count == other.vector_count


class _Plan:
    def __init__(self, database: Database, changes: ChangeSet) -> None:
        self.values: dict[bytes, bytes | None] = {}
        self.cleared: list[tuple[bytes, bytes]] = []
        self._database = database
        self._changes = changes
        self._name = changes.namespace.info.name
        incarnation, vector_set = changes.namespace.incarnation, changes.namespace.vector_set
        self._keys = keys.NamespaceKeys(incarnation, vector_set)
        self._idle_keys = keys.NamespaceKeys(incarnation, vector_set + 1)
        self._holders: dict[bytes, bytes | None] = {}

    def erase_namespace(self) -> None:
        changes = self._changes
        if changes.existed:
            self._delete(keys.namespace(self._name))
            self.cleared += self._keys.ranges()
            erasure = Erasure(revision=changes.namespace.info.revision, micros=changes.micros)
            self._set(keys.erasure(self._name), erasure.SerializeToString())
            self._owe_purge()
        for idempotency_key, receipt in changes.receipts.items():
            key = keys.erasure_receipt(self._name, idempotency_key)
            self._put_expiring(key, receipt.SerializeToString())

    def apply(self) -> None:
        changes = self._changes
        self._set(keys.namespace(self._name), changes.namespace.SerializeToString())
        if changes.purges:
            self._owe_purge()
        if changes.drops_idle_vectors:
            self.cleared += self._idle_keys.vector_ranges()
        if changes.namespace.info.HasField("reembedding"):
            self._follow_move()
        for record in paced(changes.removals):
            self._remove(record)
        # Retiring comes first, as one memory may take over the fingerprint that another gives up.
        for put in changes.puts:
            if put.previous is not None:
                self._retire(put.previous)
        for put in paced(changes.puts):
            self._put(put)
        for fingerprint, holder in self._holders.items():
            self._set(self._keys.by_fingerprint(fingerprint), holder)
        for key, value in changes.ledger.items():
            self._set(self._keys.ledger + key, value)
        for job_id in changes.removed_job_ids:
            self._delete(self._keys.job(job_id))
        for job in changes.jobs:
            self._put_job(job)
        for idempotency_key, receipt in changes.receipts.items():
            self._put_expiring(self._keys.receipt(idempotency_key), receipt.SerializeToString())
        for number, part in enumerate(log_parts(changes)):
            key = self._keys.log_part(changes.namespace.info.revision, number)
            self._put_expiring(key, part.SerializeToString(), keys.LOG_EXPIRIES)

    def _put(self, put: Put) -> None:
        record, sequence = put.record, put.record.sequence
        self._set(self._keys.by_id(record.memory.id), keys.pack(sequence))
        self._set(self._keys.record(sequence), record.SerializeToString())
        self._set(self._keys.entry(sequence), put.entry.SerializeToString())
        # Memories with ids of their own may be alike. The first stands for them all.
        for fingerprint in filter(None, (record.fingerprint, record.gist)):
            if self._holder_of(fingerprint) is None:
                self._holders[fingerprint] = keys.pack(sequence)
        if put.embedding is not None:
            self._put_vectors(self._keys, sequence, put.embedding)
        if record.vector_state == VECTOR_STATE_PENDING:
            self._set(self._keys.pending_vector(sequence), b"")
        if put.previous is not None and put.previous.memory.version != record.memory.version:
            earlier = as_history(put.previous.memory)
            self._set(self._keys.history(sequence, earlier.version), earlier.SerializeToString())
        for version, restored in put.restored_versions.items():
            self._set(self._keys.history(sequence, version), restored.SerializeToString())
        for version in put.forgotten_versions:
            self._delete(self._keys.history(sequence, version))

    def _retire(self, record: MemoryRecord) -> None:
        """Removes the keys of a version that the next version might not overwrite."""
        self._delete_vectors(self._keys, record)
        if record.vector_state == VECTOR_STATE_PENDING:
            self._delete(self._keys.pending_vector(record.sequence))
        for fingerprint in filter(None, (record.fingerprint, record.gist)):
            if self._holder_of(fingerprint) == keys.pack(record.sequence):
                self._holders[fingerprint] = None

    def _put_vectors(self, table: keys.NamespaceKeys, sequence: int, embedding: Embedding) -> None:
        self._set(table.vectors(sequence), embedding.vectors.astype("<f4", copy=False).tobytes())
        for passage, codes in enumerate(embedding.word_codes):
            if codes:
                self._set(table.word_codes(sequence, passage), codes)

    def _delete_vectors(self, table: keys.NamespaceKeys, record: MemoryRecord) -> None:
        self._delete(table.vectors(record.sequence))
        for passage in range(record.vector_count):
            self._delete(table.word_codes(record.sequence, passage))

    def _follow_move(self) -> None:
        """Keeps the next model's vectors true to the memories that the move has passed."""
        changes, passed = self._changes, self._changes.namespace.reembedded_through
        for sequence, embedding in changes.next_vectors.items():
            self._mark_unmoved(sequence, embedding is None)
            if embedding is not None:
                self._put_vectors(self._idle_keys, sequence, embedding)
        for record in changes.removals:
            self._delete_vectors(self._idle_keys, record)
            self._mark_unmoved(record.sequence, False)
        for put in changes.puts:
            before = put.previous
            if before and before.sequence <= passed and not embeds_alike(before, put.record):
                self._delete_vectors(self._idle_keys, before)
                self._mark_unmoved(before.sequence, put.embedding is not None)

    def _mark_unmoved(self, sequence: int, is_unmoved: bool) -> None:
        self._set(self._keys.unmoved + keys.pack(sequence), b"" if is_unmoved else None)

    def _owe_purge(self) -> None:
        marker = keys.purge(self._changes.micros, self._changes.namespace.incarnation)
        self._set(marker, keys.namespace(self._name))

    def _holder_of(self, fingerprint: bytes) -> bytes | None:
        if fingerprint in self._holders:
            return self._holders[fingerprint]
        return self._database.get(self._keys.by_fingerprint(fingerprint))

    def _remove(self, record: MemoryRecord) -> None:
        self._retire(record)
        self._delete(self._keys.by_id(record.memory.id))
        self._delete(self._keys.record(record.sequence))
        self._delete(self._keys.entry(record.sequence))
        self._delete(self._keys.ledger + keys.USES + keys.pack(record.sequence))
        if record.memory.version > 1:  # Not by number: an imported one may be in the billions.
            history = self._keys.all_history(record.sequence)
            for key, _ in self._database.past.scan(self._name, history):
                self._delete(key)

    def _put_job(self, record: JobRecord) -> None:
        key, marker = self._keys.job(record.job.id), self._keys.unfinished_job(record.job.id)
        if record.job.HasField("finish_time") and not record.job.HasField("retry_time"):
            self._put_expiring(key, record.SerializeToString())
            self._delete(marker)
        else:
            self._set(key, record.SerializeToString())
            self._set(marker, b"")

    def _put_expiring(self, key: bytes, value: bytes, queue: bytes = keys.EXPIRIES) -> None:
        self._set(key, value)
        self._set(keys.expiry(queue, self._changes.micros, key), b"")

    def _set(self, key: bytes, value: bytes | None) -> None:
        self.values[key] = value

    def _delete(self, key: bytes) -> None:
        self.values[key] = None
