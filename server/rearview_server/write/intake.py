"""The steps by which a request's memories are stored. Write and Reflect share them."""

from collections.abc import Sequence

from rearview.v1.admin_service_pb2 import Namespace
from rearview.v1.memory_pb2 import KIND_TURN, Memory
from rearview.v1.memory_service_pb2 import (
    OUTCOME_DUPLICATE,
    OUTCOME_REPLACED,
    OUTCOME_STORED,
    WriteResult,
)
from rearview_server.clock import now_micros
from rearview_server.index.vector_space import check_embedder, choose_embedder
from rearview_server.resources import Resources
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import MemoryRecord
from rearview_server.validation.fields import read_time_zone
from rearview_server.validation.memories import check_memories
from rearview_server.write.drafts import Draft, draft_memory
from rearview_server.write.embedding import admit_vectors, embed_drafts, vector_warnings
from rearview_server.write.idempotency import Attempt
from rearview_server.write.transaction import Transaction


class Intake:
    """Call `prepare` with no lock held, and then `store` in a transaction."""

    def __init__(
        self, resources: Resources, field: str, memories: Sequence[Memory], time_zone: str
    ) -> None:
        check_memories(field, memories, resources.limits)
        read_time_zone("time_zone", time_zone)
        self._resources = resources
        self._field = field
        self._memories = memories
        self._time_zone = time_zone
        self._drafts: list[Draft] = []
        self.warnings: list[str] = []

    def prepare(self, namespace: str, attempt: Attempt) -> None:
        """Analyses and embeds. What it reads may be stale, so `store` checks it all again."""
        if not self._memories:
            return
        info, stored = Namespace(name=namespace), None
        with self._resources.namespaces.reading(namespace) as view:
            if view is not None:
                info.CopyFrom(view.record.info)
                stored = view.stored
        zone, now = self._time_zone or info.settings.time_zone, now_micros()
        self._drafts = [draft_memory(memory, zone, now) for memory in self._memories]
        if stored is not None and attempt.key and stored.receipt(attempt.key) is not None:
            return
        self._settle_embedder(info)
        fresh = [each for each in self._drafts if stored is None or not _original(stored, each)]
        embed_drafts(self._resources, info, fresh)

    def store(self, transaction: Transaction) -> list[WriteResult]:
        if not self._drafts:
            return []
        self._settle_embedder(transaction.info)
        results = []
        kept: dict[str, Draft] = {}
        kept_by_fingerprint: dict[bytes, MemoryRecord] = {}
        named_ids = {memory.id for memory in self._memories}
        for position, draft in enumerate(self._drafts):
            memory = draft.record.memory
            record = _original(transaction.stored, draft)
            if not memory.id and memory.kind != KIND_TURN:
                # A memory that this very request may replace is no safe original.
                if record is not None and record.memory.id in named_ids:
                    record = None
                record = record or kept_by_fingerprint.get(draft.record.fingerprint)
            outcome = OUTCOME_DUPLICATE
            if record is None:
                field = f"{self._field}[{position}]"
                admit_vectors(transaction.info, draft, field)
                previous = transaction.stored.record_by_id(memory.id) if memory.id else None
                outcome = OUTCOME_STORED if previous is None else OUTCOME_REPLACED
                record = transaction.put(draft, previous)
                kept[field], kept_by_fingerprint[record.fingerprint] = draft, record
            results.append(
                WriteResult(id=record.memory.id, outcome=outcome, version=record.memory.version)
            )
        transaction.remove_derived()
        self.warnings = vector_warnings(transaction.info, kept)
        return results

    def _settle_embedder(self, info: Namespace) -> None:
        brings_vectors = any(memory.vector for memory in self._memories)
        choose_embedder(info, self._resources.embedder, brings_vectors)
        check_embedder(info, self._resources.embedder)


def _original(stored: NamespaceReader, draft: Draft) -> MemoryRecord | None:
    """The stored memory that the draft merely repeats."""
    memory, fingerprint = draft.record.memory, draft.record.fingerprint
    if memory.id:
        record = stored.record_by_id(memory.id)
        return record if record is not None and record.fingerprint == fingerprint else None
    return None if memory.kind == KIND_TURN else stored.record_by_fingerprint(fingerprint)
