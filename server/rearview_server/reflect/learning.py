"""Stores a reflection, so that nothing in it is stored twice or against the caller's word."""

from collections.abc import Iterator, Sequence

from rearview.v1.job_pb2 import PassedOver
from rearview.v1.memory_pb2 import (
    KIND_EXPERIENCE,
    REFLECTOR_LLM,
    REFLECTOR_RULES,
    STATE_ACTIVE,
    STATE_ARCHIVED,
    Claim,
    Memory,
    Reflector,
)
from rearview_server.clock import micros_of
from rearview_server.index.assertions import is_whole
from rearview_server.index.claims import CLAIMING_KINDS, evidence_of
from rearview_server.precedence import paced
from rearview_server.reflect import drafting
from rearview_server.reflect.exchanges import Disowned
from rearview_server.reflect.habits import note_event
from rearview_server.reflect.reflector import Lesson, Reflection
from rearview_server.reflect.sessions import Stretch
from rearview_server.resources import Resources
from rearview_server.storage.records_pb2 import JobRecord, MemoryRecord
from rearview_server.text.entities import entity_key
from rearview_server.text.statements import Nature
from rearview_server.text.statements.attributes import read_attribute, value_key
from rearview_server.write.derived import LESSON_TOPIC, attribute_topic, claim_topic
from rearview_server.write.drafts import Draft
from rearview_server.write.embedding import admit_vectors, embed_drafts
from rearview_server.write.evidence import merge
from rearview_server.write.metering import may_use_llm
from rearview_server.write.repeats import stored_original
from rearview_server.write.timeline import agreeing, settle_facts
from rearview_server.write.transaction import Transaction
from rearview_server.write.withdrawal import withdraw

_MOST_NAMED = 8


class Learning:
    """Make it with no lock held, as it embeds. Then call `store` in a transaction."""

    def __init__(
        self,
        resources: Resources,
        job: JobRecord,
        stretch: Stretch,
        reflection: Reflection,
        disowned: Disowned,
        by: Reflector.ValueType,
    ) -> None:
        self.passed_over = list(reflection.passed_over)
        self._job, self._stretch, self._by = job, stretch, by
        self._policy = policy = resources.policy(stretch.namespace)
        self._llm_is_at_hand = may_use_llm(resources, stretch.namespace.name)
        self._disowned = disowned
        found = (
            it
            for it in reflection.findings
            if not disowned.covers(it.source.id, it.statement.value)
        )
        findings = [*found, *disowned.corrections]
        self._events = [it for it in findings if it.statement.nature is Nature.EVENT]
        lasting = (it for it in findings if it.statement.nature is not Nature.EVENT)
        claims = (drafting.draft_claim(finding, by, policy) for finding in paced(lasting))
        self._claims = [draft for draft in claims if is_whole(draft.record.memory.claim)]
        self._lessons = [
            drafting.draft_lesson(lesson, stretch, by, policy)
            for lesson in reflection.lessons
            if self._is_to_be_judged(lesson) and self._is_worth_keeping(lesson)
        ]
        is_last_look = by == REFLECTOR_RULES and stretch.is_last and stretch.window.summary_limit
        if job.force and is_last_look and stretch.window.turns and not reflection.lessons:
            self._pass_over([], "no experience was kept: the latest turns show no task at work")
        self._unsolved = [
            lesson.source_ids
            for lesson in reflection.lessons
            if not (lesson.is_solved or job.force)
            and stretch.window.unread & set(lesson.source_ids)
        ]
        self._summary = None
        if reflection.summary is not None and self._wants_summary():
            draft = drafting.draft_summary(reflection.summary, stretch, by, policy)
            self._summary = draft if self._is_news(draft, stretch.summary) else None
        drafts = [*self._claims, *self._lessons, *filter(None, [self._summary])]
        embed_drafts(resources, stretch.namespace, drafts)

    def store(self, transaction: Transaction) -> list[str]:
        """Returns the ids of the memories that it made or changed."""
        for turn in self._stretch.window.turns:
            if turn.id in self._disowned.turns or turn.id in self._disowned.values:
                self._unlearn(transaction, turn)
        made = [self._store_summary(transaction)]
        made += [self._store_claim(transaction, draft) for draft in paced(self._claims)]
        made += [self._store_lesson(transaction, draft) for draft in self._lessons]
        for source_ids in self._unsolved:
            _retire_solution(transaction, source_ids, self._by)
        for finding in paced(self._events):
            note_event(transaction, finding, only_if_unseen=self._by == REFLECTOR_LLM)
        settle_facts(transaction)
        return [record.memory.id for record in made if record is not None]

    def _unlearn(self, transaction: Transaction, turn: Memory) -> None:
        """An earlier job, and Write itself, took the turn at its word."""
        for known in list(_made_from(transaction, turn.id)):
            memory = known.memory
            if memory.kind in CLAIMING_KINDS and self._disowned.covers(turn.id, memory.claim.value):
                transaction.ledger.unlink(turn.id, known.sequence)
                withdraw(transaction, known, {turn.id: turn})
        transaction.drop_assertions(transaction.stored.sequence_of(turn.id))

    def _wants_summary(self) -> bool:
        window = self._stretch.window
        if window.unread or window.summary is None:
            return True
        return self._by == REFLECTOR_RULES and self._stretch.is_summary_misfitted

    def _is_news(self, draft: Draft, current: MemoryRecord | None) -> bool:
        if current is None:
            return True
        # The rules stand in for an LLM, but do not write over its summary while it is still good.
        is_good = (
            self._stretch.window.summary is not None and not self._stretch.is_summary_misfitted
        )
        is_the_llms = current.memory.reflector == REFLECTOR_LLM and self._llm_is_at_hand
        if self._by == REFLECTOR_RULES and is_the_llms and is_good:
            return False
        return (
            current.fingerprint != draft.record.fingerprint or current.memory.state != STATE_ACTIVE
        )

    def _is_to_be_judged(self, lesson: Lesson) -> bool:
        """A caller who asks hears about each task again. It may want one kept by force."""
        if self._by == REFLECTOR_LLM or self._stretch.window.unread.intersection(lesson.source_ids):
            return bool(lesson.source_ids)
        is_asked = self._stretch.is_last and not self._job.job.automatic
        return is_asked and self._stretch.unbroken_ids.issuperset(lesson.source_ids)

    def _is_worth_keeping(self, lesson: Lesson) -> bool:
        threshold = self._policy.experience_threshold
        if self._job.force or (lesson.is_solved and round(lesson.importance, 3) >= threshold):
            return True
        cause = "the task does not seem to be solved"
        if lesson.is_solved:
            cause = (
                f"its importance is {lesson.importance:.2f}, below {threshold:g} ({lesson.reasons})"
            )
        self._pass_over(lesson.source_ids, f"no experience was kept: {cause}. Set force to keep it")
        self.passed_over[-1].importance = lesson.importance
        return False

    def _store_summary(self, transaction: Transaction) -> MemoryRecord | None:
        if self._summary is None:
            return None
        current = transaction.record_by_id(self._summary.record.memory.id)
        if not self._is_news(self._summary, current):
            return None
        return _put(transaction, self._summary, current)

    def _store_claim(self, transaction: Transaction, draft: Draft) -> MemoryRecord | None:
        memory = draft.record.memory
        source_id = memory.source_ids[0]
        topics = [claim_topic(memory.claim)]
        topics += [attribute_topic(memory.claim)] * (self._by == REFLECTOR_LLM)
        if any(transaction.ledger.is_dismissed(source_id, topic) for topic in topics):
            return None
        for known in _made_from(transaction, source_id):
            is_claim = known.memory.kind in CLAIMING_KINDS
            if is_claim and _says_the_same(known.memory.claim, memory.claim, self._by):
                return None
        moment = micros_of(memory.event_time), transaction.stored.sequence_of(source_id)
        for original in agreeing(transaction, memory, moment):
            # A caller's own fact takes on no tags, by which it might then be deleted.
            fits_tags = original.memory.reflector or set(memory.tags) <= set(original.memory.tags)
            if fits_tags and original.memory.expire_time == memory.expire_time:
                transaction.ledger.link(source_id, original.sequence)
                return merge(transaction, original, draft)
        return _put(transaction, draft, None)

    def _store_lesson(self, transaction: Transaction, draft: Draft) -> MemoryRecord | None:
        memory = draft.record.memory
        dismissals = (transaction.ledger.is_dismissed(it, LESSON_TOPIC) for it in memory.source_ids)
        if not self._job.force and any(dismissals):
            self._pass_over(memory.source_ids, "its experience was deleted. Set force to redo it")
            return None
        if (earlier := _lesson_of_the_same_task(transaction, memory.source_ids)) is not None:
            if not _improves_on(earlier, draft):
                return None
            memory.id, memory.pinned = earlier.memory.id, earlier.memory.pinned
            return _put(transaction, draft, earlier)
        if (original := stored_original(transaction.stored, draft)) is not None:
            seen = {each.source_id for each in evidence_of(original.memory)}
            return None if memory.source_ids[0] in seen else merge(transaction, original, draft)
        return _put(transaction, draft, None)

    def _pass_over(self, source_ids: Sequence[str], reason: str) -> None:
        self.passed_over.append(PassedOver(source_ids=source_ids[:_MOST_NAMED], reason=reason))


def _put(transaction: Transaction, draft: Draft, previous: MemoryRecord | None) -> MemoryRecord:
    admit_vectors(transaction.info, draft, "memory")
    record = transaction.put(draft, previous)
    for source_id in record.memory.source_ids:
        transaction.ledger.link(source_id, record.sequence)
    return record


def _made_from(transaction: Transaction, source_id: str) -> Iterator[MemoryRecord]:
    return filter(None, map(transaction.record, transaction.ledger.made_from(source_id)))


def _says_the_same(known: Claim, found: Claim, by: Reflector.ValueType) -> bool:
    """Of two claims from one turn. An LLM names attributes and bounds values as it likes."""
    values = value_key(known.value), value_key(found.value)
    if entity_key(known.subject) != entity_key(found.subject):
        return False
    if by == REFLECTOR_LLM:
        return values[0] in values[1] or values[1] in values[0]
    is_same_attribute = read_attribute(known.attribute) == read_attribute(found.attribute)
    return is_same_attribute and values[0] == values[1]


def _lesson_of_the_same_task(transaction: Transaction, ids: Sequence[str]) -> MemoryRecord | None:
    for source_id in dict.fromkeys([ids[0], ids[len(ids) // 2]]):
        for record in _made_from(transaction, source_id):
            if record.memory.kind == KIND_EXPERIENCE and not transaction.is_written(
                record.sequence
            ):
                return record
    return None


def _retire_solution(transaction: Transaction, ids: Sequence[str], by: Reflector.ValueType) -> None:
    """The fault has come back, so what was kept as its fix is none."""
    record = _lesson_of_the_same_task(transaction, ids)
    if record is None or record.memory.reflector != by or record.memory.pinned:
        return
    if record.memory.experience.solution and record.memory.state == STATE_ACTIVE:
        with transaction.amending(record.sequence) as memory:
            memory.state = STATE_ARCHIVED


def _improves_on(earlier: MemoryRecord, draft: Draft) -> bool:
    """A caller's wording stands, and so does an LLM's against the rules."""
    before, after = earlier.memory, draft.record.memory
    may_replace = before.reflector in (REFLECTOR_RULES, after.reflector)
    return may_replace and before.experience != after.experience
