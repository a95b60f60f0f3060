"""Typed reads of what is stored."""

from collections.abc import Iterable, Iterator
from itertools import islice, starmap

import numpy as np
from numpy.typing import NDArray

from rearview.v1.memory_pb2 import Memory
from rearview_server.storage import keys
from rearview_server.storage.changes import Embedding
from rearview_server.storage.database import Database
from rearview_server.storage.records_pb2 import (
    Erasure,
    IndexEntry,
    JobRecord,
    LogPart,
    MemoryRecord,
    NamespaceRecord,
    Receipt,
)
from rearview_server.storage.wire import read_varint

_FIELD_1 = 0x0A


def read_namespace(database: Database, name: str) -> NamespaceRecord | None:
    value = database.get(keys.namespace(name))
    return None if value is None else NamespaceRecord.FromString(value)


def read_erasure(database: Database, name: str) -> Erasure:
    """The name's last. Its revision is 0 if there has been none."""
    return Erasure.FromString(database.get(keys.erasure(name)) or b"")


def read_erasure_receipt(database: Database, name: str, idempotency_key: str) -> Receipt | None:
    value = database.past.get(name, keys.erasure_receipt(name, idempotency_key))
    return None if value is None else Receipt.FromString(value)


def read_namespaces(database: Database) -> Iterator[NamespaceRecord]:
    for _, value in database.scan(keys.NAMESPACES):
        yield NamespaceRecord.FromString(value)


def read_namespaces_with(database: Database, queue: bytes) -> list[NamespaceRecord]:
    """The namespaces that have keys under UNFINISHED_JOBS or PENDING_VECTORS."""
    owner = slice(len(queue), len(queue) + keys.INCARNATION_BYTES)
    incarnations = {key[owner] for key, _ in database.scan(queue)}
    if not incarnations:
        return []
    return [record for record in read_namespaces(database) if record.incarnation in incarnations]


class NamespaceReader:
    """Reads one namespace. Two reads agree with each other only under one of its locks."""

    def __init__(self, database: Database, namespace: NamespaceRecord) -> None:
        self._database = database
        self._keys = keys.NamespaceKeys(namespace.incarnation, namespace.vector_set)
        self.info = namespace.info

    def record(self, sequence: int) -> MemoryRecord | None:
        value = self._database.get(self._keys.record(sequence))
        return None if value is None else MemoryRecord.FromString(value)

    def memory_field(self, sequence: int) -> bytes:
        """The start of a record that exists: its memory, as field 1 of any message that has one."""
        value = self._database.get(self._keys.record(sequence))
        assert value is not None and value[0] == _FIELD_1
        size, start = read_varint(value, 1)
        return value[: start + size]

    def records(self, sequences: Iterable[int]) -> Iterator[MemoryRecord]:
        """Those that exist, read one at a time, so that a caller who stops early reads no more."""
        return filter(None, map(self.record, sequences))

    def record_by_id(self, memory_id: str) -> MemoryRecord | None:
        return self._follow(self._keys.by_id(memory_id))

    def existing(self, sequences: list[int]) -> list[int]:
        entries = self._database.get_many(list(map(self._keys.entry, sequences)))
        return [it for it, entry in zip(sequences, entries, strict=True) if entry is not None]

    def sequence_of(self, memory_id: str) -> int:
        """0 if there is no such memory."""
        return keys.unpack(self._database.get(self._keys.by_id(memory_id)) or b"")

    def record_by_fingerprint(self, fingerprint: bytes) -> MemoryRecord | None:
        return self._follow(self._keys.by_fingerprint(fingerprint))

    def history(self, sequence: int, before_version: int) -> Iterator[Memory]:
        """Earlier versions, newest first."""
        prefix = self._keys.all_history(sequence)
        values = self._database.past.numbered_below(self.info.name, prefix, before_version)
        return map(Memory.FromString, values)

    def version(self, sequence: int, version: int) -> Memory | None:
        """It needs no lock, as one batch moves a version from the record into the history."""
        record = self.record(sequence)
        if record is not None and record.memory.version == version:
            return record.memory
        return self._earlier(sequence, version)

    def log_part(self, revision: int, part: int) -> LogPart | None:
        value = self._recall(self._keys.log_part(revision, part))
        return None if value is None else LogPart.FromString(value)

    def log_from(self, revision: int, number: int = 0) -> Iterator[LogPart]:
        """From that part to the end of the reader's own revision, or to a part that is missing."""
        if revision > self.info.revision:
            return
        start = self._keys.log_part(revision, number)
        for key, value in self._database.past.scan(self.info.name, self._keys.log, start):
            if key != self._keys.log_part(revision, number):
                return
            yield (part := LogPart.FromString(value))
            revision, number = (revision + 1, 0) if part.is_last else (revision, number + 1)
            if revision > self.info.revision:
                return

    def entry(self, sequence: int) -> IndexEntry:
        return IndexEntry.FromString(self._database.get(self._keys.entry(sequence)) or b"")

    def entries(self, after_sequence: int = 0) -> Iterator[tuple[int, IndexEntry]]:
        start = self._keys.entry(after_sequence + 1)
        for key, value in self._database.scan(self._keys.entries, start):
            yield keys.unpack(key), IndexEntry.FromString(value)

    def vectors(self, sequences: Iterable[int]) -> NDArray[np.float32] | None:
        """The vectors of these memories, one after another, or None if they have none."""
        values = self._database.get_many([self._keys.vectors(sequence) for sequence in sequences])
        data = b"".join(filter(None, values))
        return np.frombuffer(data, "<f4").reshape(-1, self.info.dimension) if data else None

    def word_codes(self, passages: Iterable[tuple[int, int]]) -> list[bytes]:
        """Each passage is a memory's sequence, and a number counted from 0."""
        wanted = list(starmap(self._keys.word_codes, passages))
        return [value or b"" for value in self._database.get_many(wanted)]

    def embedding(self, sequence: int) -> Embedding | None:
        vectors = self.vectors([sequence])
        if vectors is None:
            return None
        codes = self.word_codes((sequence, n) for n in range(len(vectors)))
        return Embedding(vectors, codes, self.info.embedder)

    def unmoved(self, after_sequence: int = 0) -> Iterator[int]:
        """The memories that a move to another model has passed, and must do again."""
        start = self._keys.unmoved + keys.pack(after_sequence + 1)
        return (keys.unpack(key) for key, _ in self._database.scan(self._keys.unmoved, start))

    def pending_vectors(self, after_sequence: int, limit: int) -> list[int]:
        start = self._keys.pending_vector(after_sequence + 1)
        markers = self._database.scan(self._keys.pending_vectors, start)
        return [keys.unpack(key) for key, _ in islice(markers, limit)]

    def job(self, job_id: str) -> JobRecord | None:
        value = self._recall(self._keys.job(job_id))
        return None if value is None else JobRecord.FromString(value)

    def jobs(self) -> Iterator[JobRecord]:
        stored = self._database.past.scan(self.info.name, self._keys.jobs)
        return (JobRecord.FromString(value) for _, value in stored)

    def unfinished_jobs(self) -> Iterator[JobRecord]:
        for key, _ in self._database.scan(self._keys.unfinished_jobs):
            if value := self._database.get(self._keys.job_by_digest(key[-keys.DIGEST_BYTES :])):
                yield JobRecord.FromString(value)

    def receipt(self, idempotency_key: str) -> Receipt | None:
        value = self._recall(self._keys.receipt(idempotency_key))
        return None if value is None else Receipt.FromString(value)

    def ledger_value(self, key: bytes) -> bytes | None:
        return self._database.get(self._keys.ledger + key)

    def ledger_items(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        ledger = self._keys.ledger
        for key, value in self._database.scan(ledger + prefix, ledger + (start or prefix)):
            yield key[len(ledger) :], value

    def _earlier(self, sequence: int, version: int) -> Memory | None:
        value = self._recall(self._keys.history(sequence, version))
        return None if value is None else Memory.FromString(value)

    def _recall(self, key: bytes) -> bytes | None:
        return self._database.past.get(self.info.name, key)

    def _follow(self, key: bytes) -> MemoryRecord | None:
        value = self._database.get(key)
        return None if value is None else self.record(keys.unpack(value))
