"""The steps by which a request's memories are stored. Write and Reflect share them."""

from collections.abc import Iterable, Sequence

from rearview.v1.admin_service_pb2 import Namespace, NamespaceSettings
from rearview.v1.memory_pb2 import KIND_TURN, Memory
from rearview.v1.memory_service_pb2 import (
    OUTCOME_BELOW_THRESHOLD,
    OUTCOME_DUPLICATE,
    OUTCOME_REPLACED,
    OUTCOME_STORED,
    Worth,
    WriteResult,
)
from rearview_server.clock import now_micros
from rearview_server.index.tags import vocabulary_of
from rearview_server.index.vector_space import check_embedder, choose_embedder
from rearview_server.resources import Resources
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import MemoryRecord
from rearview_server.validation.fields import read_time_zone
from rearview_server.validation.memories import check_memories
from rearview_server.write import repeats
from rearview_server.write.derived import follow_through
from rearview_server.write.drafts import Draft, draft_memory
from rearview_server.write.embedding import admit_vectors, embed_drafts, vector_warnings
from rearview_server.write.evidence import merge
from rearview_server.write.idempotency import Attempt
from rearview_server.write.novelty import measure_novelty
from rearview_server.write.tracing import trace_write
from rearview_server.write.transaction import Transaction
from rearview_server.write.worth import score, shortfall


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
        self._ids_to_come = {memory.id for memory in memories}
        self._drafts: list[Draft] = []
        self._worths: list[Worth | None] = []
        self._kept: dict[str, Draft] = {}
        self._sequences_by_digest: dict[bytes, int] = {}
        self.warnings: list[str] = []

    def prepare(self, namespace: str, attempt: Attempt) -> None:
        """Analyses, embeds and scores. What it reads may be stale, so `store` checks again."""
        if not self._memories:
            return
        info, stored = Namespace(name=namespace), None
        with self._resources.namespaces.reading(namespace) as view:
            if view is not None:
                info.CopyFrom(view.record.info)
                stored = view.stored
        policy, now = self._resources.policy(info), now_micros()
        zone, vocabulary = self._time_zone or info.settings.time_zone, vocabulary_of(policy)
        for memory in self._memories:
            memory.tags[:] = vocabulary.shared(memory.tags)
        self._drafts = [draft_memory(memory, zone, now) for memory in self._memories]
        self._worths = [None] * len(self._drafts)
        if stored is not None and attempt.key and stored.receipt(attempt.key) is not None:
            return
        self._settle_embedder(info)
        fresh = [each for each in self._drafts if stored is None or not _is_repeat(stored, each)]
        embed_drafts(self._resources, info, fresh)
        novelties = measure_novelty(self._resources, namespace, self._drafts, policy)
        self._worths = [score(*each, policy) for each in zip(self._drafts, novelties, strict=True)]

    def store(
        self, transaction: Transaction, force: bool = False, judges_experiences: bool = False
    ) -> list[WriteResult]:
        if not self._drafts:
            return []
        self._settle_embedder(transaction.info)
        policy = self._resources.policy(transaction.info)
        if force:
            policy.write_threshold = 0
        if force or not judges_experiences:
            policy.experience_threshold = 0
        results = [self._store(transaction, place, policy) for place in range(len(self._drafts))]
        follow_through(transaction)
        for result in results:  # A later memory may have merged into it, or superseded it.
            if result.id and (record := transaction.record_by_id(result.id)) is not None:
                result.version = record.memory.version
        offered = (draft.record.memory for draft in self._drafts)
        trace_write(self._resources.tracer, transaction, zip(offered, results, strict=True))
        self.warnings = vector_warnings(transaction.info, self._kept)
        return results

    def _store(
        self, transaction: Transaction, position: int, policy: NamespaceSettings
    ) -> WriteResult:
        draft, worth = self._drafts[position], self._worths[position]
        memory, field = draft.record.memory, f"{self._field}[{position}]"
        if repeats.exact_original(transaction.stored, draft):
            return WriteResult(id=memory.id, outcome=OUTCOME_DUPLICATE)
        if original := self._original(transaction, draft):
            merged = merge(transaction, original, draft)
            return WriteResult(id=merged.memory.id, outcome=OUTCOME_DUPLICATE)
        previous = transaction.stored.record_by_id(memory.id) if memory.id else None
        if previous is None and (reason := shortfall(memory, policy)):
            return WriteResult(outcome=OUTCOME_BELOW_THRESHOLD, worth=worth, reason=reason)

        admit_vectors(transaction.info, draft, field)
        record = transaction.put(draft, previous)
        self._kept[field] = draft
        self._ids_to_come.discard(memory.id)
        for key in (record.fingerprint, record.gist):
            self._sequences_by_digest.setdefault(key, record.sequence)
        outcome = OUTCOME_STORED if previous is None else OUTCOME_REPLACED
        return WriteResult(id=memory.id, outcome=outcome, worth=worth)

    def _original(self, transaction: Transaction, draft: Draft) -> MemoryRecord | None:
        memory = draft.record.memory
        if memory.id or memory.kind == KIND_TURN:
            return None
        candidates: Iterable[MemoryRecord]
        if repeats.is_claiming(memory):
            candidates = repeats.agreeing_originals(transaction, draft)
        else:
            keys = filter(None, (draft.record.fingerprint, draft.record.gist))
            earlier = (transaction.record(self._sequences_by_digest.get(key, 0)) for key in keys)
            alike = filter(None, [*earlier, repeats.stored_original(transaction.stored, draft)])
            candidates = (it for it in alike if not repeats.is_overtaken(transaction, it, draft))
        for candidate in candidates:
            # A memory that this very request is about to replace is no safe original.
            if candidate.memory.id not in self._ids_to_come:
                return transaction.record(candidate.sequence)
        return None

    def _settle_embedder(self, info: Namespace) -> None:
        brings_vectors = any(memory.vector for memory in self._memories)
        choose_embedder(info, self._resources.embedder, brings_vectors)
        check_embedder(info, self._resources.embedder)


def _is_repeat(stored: NamespaceReader, draft: Draft) -> bool:
    """Whether it is all but sure to need no vector."""
    memory = draft.record.memory
    if memory.id:
        return repeats.exact_original(stored, draft) is not None
    may_be_news = repeats.is_claiming(memory) or draft.entry.assertions
    return not may_be_news and repeats.stored_original(stored, draft) is not None
