"""The steps by which a request's memories are stored. Write and Reflect share them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager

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
from rearview_server.index.vector_space import check_embedder, choose_embedder, is_embedded_by
from rearview_server.precedence import FEW, giving_way_if, paced
from rearview_server.resources import Resources
from rearview_server.storage.changes import Embedding
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import VECTOR_STATE_GIVEN, MemoryRecord
from rearview_server.telemetry import stages
from rearview_server.validation.fields import read_time_zone
from rearview_server.validation.memories import check_memories
from rearview_server.write import repeats
from rearview_server.write.analysis import draft_in_parts
from rearview_server.write.derived import follow_through
from rearview_server.write.drafts import Draft
from rearview_server.write.embedding import admit_vectors, embed_parts, vector_warnings
from rearview_server.write.evidence import merge
from rearview_server.write.idempotency import Attempt
from rearview_server.write.novelty import measure_novelty
from rearview_server.write.quota import check_quota
from rearview_server.write.tracing import trace_write
from rearview_server.write.transaction import Transaction
from rearview_server.write.worth import Scorer, shortfall

_LONG_TEXT_CHARACTERS = 2000


class Intake:
    """Call `prepare` with no lock held, and then `store` in a transaction.

    `prepare` is `analyse` and then `score`. Only the second needs earlier writes to be stored.
    """

    def __init__(
        self, resources: Resources, field: str, memories: Sequence[Memory], time_zone: str
    ) -> None:
        self._is_long = len(memories) > FEW or any(
            len(memory.text) > _LONG_TEXT_CHARACTERS for memory in memories
        )
        with self.giving_way():
            self._vectors = check_memories(field, memories, resources.limits)
        read_time_zone("time_zone", time_zone)
        self._resources = resources
        self._field = field
        self._memories = list(memories)
        self._brings_vectors = any(vector is not None for vector in self._vectors)
        self._time_zone = time_zone
        self._ids_to_come = {memory.id for memory in self._memories}
        self._embedded_at: tuple[int, str] | None = None
        self._is_retry = False
        self._drafts: list[Draft] = []
        self._worths: list[Worth | None] = []
        self._kept: dict[str, Draft] = {}
        self._sequences_by_digest: dict[bytes, int] = {}
        self.warnings: list[str] = []
        self.meets_quota = True
        self.replaces = True
        """If not, a different memory that has a draft's id stays, and is named in `spared_ids`."""
        self.spared_ids: list[str] = []

    def giving_way(self) -> AbstractContextManager[None]:
        return giving_way_if(self._is_long)

    def prepare(self, namespace: str, attempt: Attempt) -> None:
        """What it reads may be stale, so `store` checks again."""
        self.analyse(namespace, attempt)
        self.score(namespace, attempt)

    @stages.ANALYSE.timed
    def analyse(self, namespace: str, attempt: Attempt) -> None:
        """Drafts and embeds."""
        if not self._memories:
            return
        info, stored = self._look_at(namespace)
        if info.settings.tag_vocabulary:
            vocabulary = vocabulary_of(info.settings)
            for memory in self._memories:
                memory.tags[:] = vocabulary.shared(memory.tags)
        zone = self._time_zone or info.settings.time_zone
        parts = self._kept_as_drafted(draft_in_parts(self._memories, zone, now_micros()))
        with self.giving_way():
            self._is_retry = attempt.was_made(stored)
            if not self._is_retry:
                choose_embedder(info, self._resources.embedder, self._brings_vectors)
                self._embed(info, stored, parts)
            for _ in parts:
                pass
        self._worths = [None] * len(self._drafts)

    @stages.SCORE.timed
    def score(self, namespace: str, attempt: Attempt) -> None:
        info, stored = self._look_at(namespace)
        if not self._drafts or (self._is_retry and attempt.was_made(stored)):
            return
        self._settle_embedder(info)
        policy = self._resources.policy(info)
        with self.giving_way():
            if self._embedded_at != (info.revision, info.embedder):
                self._embed_what_is_missing(info, stored)
            novelties = [1.0] * len(self._drafts)
            if any(draft.salience for draft in self._drafts):
                novelties = measure_novelty(self._resources, namespace, self._drafts, policy)
            self._worths = list(map(Scorer(policy).score, paced(self._drafts), novelties))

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
        places = paced(range(len(self._drafts)))
        results = [self._store(transaction, place, policy) for place in places]
        follow_through(transaction)
        if self.meets_quota:
            check_quota(transaction, policy)
        for result in paced(results):  # A later memory may have merged into it, or superseded it.
            if result.id and (record := transaction.record_by_id(result.id)) is not None:
                result.version = record.memory.version
        offered = (draft.record.memory for draft in self._drafts)
        trace_write(self._resources.tracer, transaction, paced(zip(offered, results, strict=True)))
        self.warnings = vector_warnings(transaction.info, self._kept)
        return results

    def _store(
        self, transaction: Transaction, position: int, policy: NamespaceSettings
    ) -> WriteResult:
        draft, worth = self._drafts[position], self._worths[position]
        memory, field = draft.record.memory, f"{self._field}[{position}]"
        previous = transaction.stored.record_by_id(memory.id) if memory.id else None
        if previous is not None and repeats.is_exact(previous, draft):
            return WriteResult(id=memory.id, outcome=OUTCOME_DUPLICATE)
        if previous is not None and not self.replaces:
            self.spared_ids.append(memory.id)
            return WriteResult(id=memory.id, outcome=OUTCOME_DUPLICATE)
        if original := self._original(transaction, draft):
            merged = merge(transaction, original, draft)
            return WriteResult(id=merged.memory.id, outcome=OUTCOME_DUPLICATE)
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
            earlier = map(
                transaction.record, filter(None, map(self._sequences_by_digest.get, keys))
            )
            alike = filter(None, [*earlier, repeats.stored_original(transaction.stored, draft)])
            candidates = (it for it in alike if not repeats.is_overtaken(transaction, it, draft))
        for candidate in candidates:
            # A memory that this very request is about to replace is no safe original.
            if candidate.memory.id not in self._ids_to_come:
                return transaction.record(candidate.sequence)
        return None

    def _look_at(self, namespace: str) -> tuple[Namespace, NamespaceReader | None]:
        info = Namespace(name=namespace)
        with self._resources.namespaces.reading(namespace) as view:
            if view is None:
                return info, None
            info.CopyFrom(view.record.info)
            return info, view.stored

    def _kept_as_drafted(self, parts: Iterable[list[Draft]]) -> Iterator[list[Draft]]:
        for part in parts:
            for place, draft in enumerate(part, len(self._drafts)):
                if (vector := self._vectors[place]) is not None:
                    draft.embedding = Embedding(vector.reshape(1, -1))
            self._drafts += part
            yield part

    def _embed(
        self, info: Namespace, stored: NamespaceReader | None, parts: Iterable[list[Draft]]
    ) -> None:
        fresh = (
            [it for it in part if not (it.embedding or (stored and _is_repeat(stored, it)))]
            for part in parts
        )
        embed_parts(self._resources, info, fresh)
        self._embedded_at = info.revision, info.embedder

    def _embed_what_is_missing(self, info: Namespace, stored: NamespaceReader | None) -> None:
        """A write since `analyse` may have made news of a repeat, or settled who embeds."""
        if is_embedded_by(info, self._resources.embedder_for(info)):
            self._embed(info, stored, [self._drafts])
            return
        for draft in self._drafts:
            if draft.record.vector_state != VECTOR_STATE_GIVEN:
                draft.embedding = None

    def _settle_embedder(self, info: Namespace) -> None:
        choose_embedder(info, self._resources.embedder, self._brings_vectors)
        check_embedder(info, self._resources.embedder_for(info))


def _is_repeat(stored: NamespaceReader, draft: Draft) -> bool:
    """Whether it is all but sure to need no vector."""
    memory = draft.record.memory
    if memory.id:
        previous = stored.record_by_id(memory.id)
        return previous is not None and repeats.is_exact(previous, draft)
    may_be_news = repeats.is_claiming(memory) or draft.entry.assertions
    return not may_be_news and repeats.stored_original(stored, draft) is not None
