"""The times that a memory was said: adding one, and making a memory of some of them."""

from collections.abc import Sequence

from rearview.v1.memory_pb2 import (
    KIND_NOTE,
    REFLECTOR_RULES,
    STATE_ACTIVE,
    STATE_ARCHIVED,
    Evidence,
    Memory,
)
from rearview_server.clock import micros_of
from rearview_server.index.claims import CLAIMING_KINDS, evidence_of
from rearview_server.index.tags import joined_tags
from rearview_server.limits import MAX_EVIDENCE, MAX_SOURCE_IDS
from rearview_server.storage.records_pb2 import VECTOR_STATE_GIVEN, MemoryRecord
from rearview_server.write.drafts import Draft, as_given, draft_memory
from rearview_server.write.embedding import admit_vectors
from rearview_server.write.transaction import Transaction

_LONGEST_WORDING = 1000


def set_evidence(memory: Memory, evidence: Sequence[Evidence], count: int) -> None:
    ordered = sorted(evidence, key=lambda each: micros_of(each.event_time))
    if len(ordered) > MAX_EVIDENCE:
        del ordered[1 : 1 + len(ordered) - MAX_EVIDENCE]
    dropped = {each.source_id for each in (*evidence_of(memory), *evidence)}
    dropped -= {each.source_id for each in ordered}
    memory.evidence_count = max(count, len(ordered))
    memory.ClearField("evidence")
    if memory.evidence_count > 1:
        memory.evidence.extend(ordered)
    if memory.kind in CLAIMING_KINDS:
        memory.event_time.CopyFrom(ordered[0].event_time)
        cited = [*memory.source_ids, *(each.source_id for each in ordered)]
        memory.source_ids[:] = [it for it in dict.fromkeys(cited) if it and it not in dropped]
        del memory.source_ids[MAX_SOURCE_IDS:]


def merge(transaction: Transaction, original: MemoryRecord, draft: Draft) -> MemoryRecord:
    """Counts the draft as one more time that the original was said, which is also a use of it."""
    repeat, before = draft.record.memory, original.memory
    (said,) = evidence_of(repeat)
    if repeat.text != before.text and (before.kind in CLAIMING_KINDS or not repeat.reflector):
        said.text = repeat.text[:_LONGEST_WORDING]
    after = Memory()
    after.CopyFrom(before)
    set_evidence(after, [*evidence_of(before), said], before.evidence_count + 1)
    _take_over(after, draft)
    changed = ("tags", "source_ids", "state", "pinned", "importance", "event_time", "session_id")
    is_new_version = any(getattr(after, name) != getattr(before, name) for name in changed)
    with transaction.amending(original.sequence, is_new_version) as memory:
        memory.CopyFrom(after)
        memory.update_time.CopyFrom(transaction.now)
    merged = transaction.record(original.sequence)
    assert merged is not None
    merged.importance_given |= draft.record.importance_given
    return merged


def restate(
    transaction: Transaction,
    original: MemoryRecord,
    evidence: Sequence[Evidence],
    memory_id: str = "",
) -> MemoryRecord:
    """Stores the original's claim as a new memory, in the words of this part of its evidence."""
    before, given = original.memory, as_given(original)
    given.id, given.text, given.session_id = memory_id, evidence[0].text or before.text, ""
    given.event_time.CopyFrom(evidence[0].event_time)
    given.source_ids[:] = filter(None, (each.source_id for each in evidence))
    if before.superseded_by:
        given.state = STATE_ACTIVE
    draft = draft_memory(given, before.time_zone, 0)
    record, memory = draft.record, draft.record.memory
    record.claim_inferred = original.claim_inferred
    memory.importance = before.importance
    if evidence[0].source_id:  # Its words are a turn's, even if the original's were its caller's.
        memory.reflector = before.reflector or REFLECTOR_RULES
    if before.HasField("track"):
        memory.track.CopyFrom(before.track)
    for each in evidence:
        wording = each.text or before.text
        each.text = "" if wording == memory.text else wording[:_LONGEST_WORDING]
    set_evidence(memory, evidence, len(evidence))
    # With other words, the vector is left to the background: no model is called under a lock.
    if memory.text == before.text:
        draft.embedding = transaction.embedding(original.sequence)
        if original.vector_state == VECTOR_STATE_GIVEN:
            record.vector_state = VECTOR_STATE_GIVEN
    admit_vectors(transaction.info, draft, "memory")
    transaction.put(draft, None)
    for each in evidence:
        if each.source_id:
            transaction.ledger.link(each.source_id, record.sequence)
    return record


def join_labels(memory: Memory, repeat: Memory) -> None:
    memory.tags[:] = joined_tags(memory.tags, repeat.tags)
    # It no longer belongs to one session, and must not go when that one is deleted.
    if memory.kind != KIND_NOTE and memory.session_id != repeat.session_id:
        memory.session_id = ""


def _take_over(memory: Memory, draft: Draft) -> None:
    repeat = draft.record.memory
    join_labels(memory, repeat)
    memory.pinned |= repeat.pinned
    if not repeat.reflector:
        cited = dict.fromkeys([*memory.source_ids, *repeat.source_ids])
        memory.source_ids[:] = list(cited)[:MAX_SOURCE_IDS]
    if draft.record.importance_given:
        memory.importance = repeat.importance
    if memory.state == STATE_ARCHIVED and repeat.state == STATE_ACTIVE:
        memory.state = STATE_ACTIVE
