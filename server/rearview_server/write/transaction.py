"""Plans one change set under a namespace's write lock, and commits it."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from google.protobuf.message import Message

from rearview.v1.memory_pb2 import KIND_FACT, KIND_NOTE, KIND_TURN, STATE_SUPERSEDED, Memory
from rearview_server.clock import micros_of, now_micros, timestamp_of
from rearview_server.index.assertions import Held, Manner, Topic, held_in
from rearview_server.index.claims import evidence_of, own_assertion
from rearview_server.index.entries import refresh_entry
from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.index.namespaces import Namespaces, OpenNamespace
from rearview_server.limits import MAX_EVIDENCE
from rearview_server.storage.changes import ChangeSet, Embedding, Put
from rearview_server.storage.entries import NEVER_EXPIRES
from rearview_server.storage.keys import INCARNATION_BYTES
from rearview_server.storage.ledger import Ledger
from rearview_server.storage.reader import NamespaceReader, read_erasure
from rearview_server.storage.records_pb2 import (
    VECTOR_STATE_PENDING,
    IndexEntry,
    MemoryRecord,
    NamespaceRecord,
    Receipt,
)
from rearview_server.storage.sizes import growth
from rearview_server.telemetry import stages
from rearview_server.write.drafts import Draft
from rearview_server.write.idempotency import Attempt


def new_id() -> str:
    return secrets.token_hex(8)


@contextmanager
def changing(namespaces: Namespaces, name: str, syncs: bool = True) -> Iterator["Transaction"]:
    """Commits and syncs when the block ends. If it raises, nothing changes."""
    namespace = namespaces.open(name)
    asked = time.perf_counter()
    with namespaces.locked(namespace):
        stages.LOCK_WAIT.note_since(asked)
        transaction = Transaction(namespaces, namespace)
        yield transaction
        transaction.commit()
    # Even with nothing to commit: the reply may rest on another call's write, not yet synced.
    if syncs:
        namespaces.database.sync()


class Transaction:
    """Slow work has no place in one.

    `stored` and `index` show the namespace as it was at the start. The other reads show the changes
    planned so far.
    """

    def __init__(self, namespaces: Namespaces, namespace: OpenNamespace) -> None:
        self._namespaces = namespaces
        self._namespace = namespace
        self.changes = ChangeSet(NamespaceRecord(), now_micros())
        self.now = timestamp_of(self.changes.micros)
        record = self.changes.namespace
        self.changes.existed = namespace.record is not None
        if namespace.record is not None:
            record.CopyFrom(namespace.record)
        else:
            record.incarnation = secrets.token_bytes(INCARNATION_BYTES)
            record.info.name = namespace.name
            record.info.revision = read_erasure(namespaces.database, namespace.name).revision
            record.info.create_time.CopyFrom(self.now)
        self.info = record.info
        self._first_revision = self.info.revision
        self.stored = NamespaceReader(namespaces.database, record)
        self.ledger = Ledger(self.stored, self.changes.ledger)
        self.new_index: NamespaceIndex | None = None
        """To bring in with another set of vectors."""
        self._puts: dict[int, Put] = {}
        self._removed: set[int] = set()
        self._sequences_by_id: dict[str, int] = {}
        self._sequences_by_topic: defaultdict[Topic, set[int]] = defaultdict(set)
        self._changed_since: dict[Topic, int] = {}

    @property
    def existed(self) -> bool:
        return self.changes.existed

    @property
    def revision(self) -> int:
        """The revision that the namespace will have, with the changes planned so far."""
        return self._first_revision + self.changes.advances_revision

    def index(self) -> NamespaceIndex | None:
        return self._namespaces.index_of(self._namespace)

    def record(self, sequence: int) -> MemoryRecord | None:
        if sequence in self._puts:
            return self._puts[sequence].record
        return None if sequence in self._removed else self.stored.record(sequence)

    def record_by_id(self, memory_id: str) -> MemoryRecord | None:
        sequence = self._sequence_of(memory_id)
        return self.record(sequence) if sequence else None

    def embedding(self, sequence: int) -> Embedding | None:
        put = self._puts.get(sequence)
        return self.stored.embedding(sequence) if put is None else put.embedding

    def is_written(self, sequence: int) -> bool:
        return sequence in self._puts

    def assertions(self, topic: Topic) -> list[Held]:
        """Those of this topic, but for the ones that a caller has superseded."""
        index = self.index()
        return self._as_planned(topic, index.assertions.of_topic(topic) if index else ())

    def claims(self, topic: Topic, since_micros: int = NEVER_EXPIRES) -> list[Held]:
        """Less those that were superseded before that time, and before all that has changed.

        No change reaches them, and a long history of them would slow each new fact.
        """
        index = self.index()
        since = min(since_micros, self._changed_since.get(topic, since_micros))
        stored = index.assertions.claims_of_topic(topic, since) if index else ()
        return [it for it in self._as_planned(topic, stored) if it.assertion.has(Manner.IS_CLAIM)]

    def put(self, draft: Draft, previous: MemoryRecord | None) -> MemoryRecord:
        """Stores a new memory, or the next version of `previous`."""
        record, memory = draft.record, draft.record.memory
        if previous is None:
            self.changes.namespace.last_sequence += 1
            record.sequence = self.changes.namespace.last_sequence
            memory.id = memory.id or new_id()
            memory.create_time.CopyFrom(self.now)
            memory.version = 1
        else:
            record.sequence = previous.sequence
            _inherit(memory, previous.memory)
        memory.evidence_count = memory.evidence_count or 1
        memory.update_time.CopyFrom(self.now)
        is_withdrawn = (
            previous is not None
            and _states_the_same(memory, previous.memory)
            and not self._entry(record.sequence).assertions
        )
        self.put_as_is(Put(record, draft.entry, draft.embedding, previous))
        if is_withdrawn:  # A new tag does not bring back what the caller rejected.
            draft.entry.assertions = b""
        return record

    @contextmanager
    def amending(self, sequence: int, new_version: bool = True) -> Iterator[Memory]:
        """Changes a memory in all but its wording. A change to counters alone is no new version."""
        put = self._puts.get(sequence)
        if put is None:
            previous, record = self.stored.record(sequence), MemoryRecord()
            assert previous is not None
            record.CopyFrom(previous)
            put = Put(record, self.stored.entry(sequence), self.embedding(sequence), previous)
        memory = put.record.memory
        yield memory
        if new_version and put.previous is not None:
            memory.version = put.previous.memory.version + 1
            memory.update_time.CopyFrom(self.now)
        self.put_as_is(put)

    def drop_assertions(self, sequence: int) -> None:
        """Has the index forget what the rules read in a turn. The turn stays as it is."""
        if sequence not in self._puts:
            self.set_assertions(sequence, b"")

    def set_assertions(self, sequence: int, packed: bytes) -> None:
        if self._entry(sequence).assertions != packed:
            self._put_again(sequence).entry.assertions = packed

    def relink(self, record: MemoryRecord) -> None:
        """Has the index know the sources and the successor that an import stored after it."""
        entry, linked = self._entry(record.sequence), IndexEntry()
        linked.CopyFrom(entry)
        self._link(linked, record.memory)
        if linked != entry:
            self._put_again(record.sequence)

    def restore_version(self, sequence: int, earlier: Memory) -> None:
        """Adds it to a memory's history, unless that has a version of its number."""
        if self.stored.version(sequence, earlier.version) is None:
            self._put_again(sequence).restored_versions[earlier.version] = earlier

    def look_back(self, topic: Topic, micros: int) -> None:
        """Has `claims` reach back as if a fact of that time had changed."""
        self._changed_since[topic] = min(self._changed_since.get(topic, micros), micros)

    def forget_versions(self, sequence: int, versions: list[int]) -> None:
        """From the history of a memory that this transaction has written."""
        self._puts[sequence].forgotten_versions += versions

    def put_as_is(self, put: Put) -> None:
        record, entry = put.record, put.entry
        vector_count = 0 if put.embedding is None else len(put.embedding.vectors)
        record.vector_count = entry.vector_count = vector_count
        refresh_entry(entry, record.memory)
        self._link(entry, record.memory)
        for held in held_in(record.sequence, entry):
            self._sequences_by_topic[held.assertion.topic].add(record.sequence)

        if (planned := self._puts.get(record.sequence)) is not None:
            self._count(planned.record, -1)
            planned.record, planned.entry, planned.embedding = record, entry, put.embedding
        else:
            if put.previous is not None:
                self._count(put.previous, -1)
            self._puts[record.sequence] = put
            self.changes.puts.append(put)
        self._count(record, +1)
        self._sequences_by_id[record.memory.id] = record.sequence

    def remove(self, record: MemoryRecord) -> None:
        self._count(record, -1)
        self._removed.add(record.sequence)
        stored: MemoryRecord | None = record
        if (planned := self._puts.pop(record.sequence, None)) is not None:
            self.changes.puts[:] = self._puts.values()
            stored = planned.previous
        if stored is not None:
            self.changes.removals.append(stored)
        for source_id in record.memory.source_ids:
            self.ledger.unlink(source_id, record.sequence)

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
            self.info.update_time.CopyFrom(self.now)
        self.info.stored_bytes = max(self.info.stored_bytes + growth(self.stored, self.changes), 0)
        self._namespaces.commit(self._namespace, self.changes, self.new_index)

    def _entry(self, sequence: int) -> IndexEntry:
        put = self._puts.get(sequence)
        return self.stored.entry(sequence) if put is None else put.entry

    def _put_again(self, sequence: int) -> Put:
        with self.amending(sequence, new_version=False):
            pass
        return self._puts[sequence]

    def _link(self, entry: IndexEntry, memory: Memory) -> None:
        if memory.kind == KIND_FACT:
            sources = map(self._sequence_of, memory.source_ids[:MAX_EVIDENCE])
            entry.source_sequences[:] = filter(None, sources)
            said = evidence_of(memory)
            entry.first_source = self._sequence_of(said[0].source_id)
            entry.last_source = self._sequence_of(said[-1].source_id)
        entry.successor = self._sequence_of(memory.superseded_by)

    def _sequence_of(self, memory_id: str) -> int:
        if not memory_id:
            return 0
        return self._sequences_by_id.get(memory_id) or self.stored.sequence_of(memory_id)

    def _as_planned(self, topic: Topic, stored: Iterable[Held]) -> list[Held]:
        puts, removed = self._puts, self._removed
        found = [it for it in stored if it.sequence not in puts and it.sequence not in removed]
        for sequence in self._sequences_by_topic[topic] & puts.keys():
            found += held_in(sequence, puts[sequence].entry)
        return [it for it in found if it.succession and it.assertion.topic == topic]

    def _count(self, record: MemoryRecord, step: int) -> None:
        """Each version that comes or goes passes through here."""
        if (assertion := own_assertion(record.memory)) is not None:
            self.look_back(assertion.topic, micros_of(record.memory.event_time))
        self.info.memory_count += step
        if record.vector_state == VECTOR_STATE_PENDING:
            self.info.pending_vector_count += step


def _states_the_same(memory: Memory, before: Memory) -> bool:
    parts = ("kind", "role", "speaker", "text", "claim")
    return memory.kind in (KIND_TURN, KIND_NOTE) and all(
        getattr(memory, name) == getattr(before, name) for name in parts
    )


def _inherit(memory: Memory, before: Memory) -> None:
    """Carries over to the next version what the server keeps, as far as it still holds."""
    memory.create_time.CopyFrom(before.create_time)
    memory.version = before.version + 1
    if before.HasField("track"):
        memory.track.CopyFrom(before.track)
    if memory.state == STATE_SUPERSEDED and before.superseded_by:
        memory.superseded_by = before.superseded_by
        memory.supersede_time.CopyFrom(before.supersede_time)
    is_same = (memory.text, memory.claim) == (before.text, before.claim)
    if is_same and not memory.reflector:
        memory.reflector = before.reflector
        if before.HasField("summary_parts"):
            memory.summary_parts.CopyFrom(before.summary_parts)
        if memory.event_time == before.event_time:
            memory.evidence_count = before.evidence_count
            memory.evidence.extend(before.evidence)
