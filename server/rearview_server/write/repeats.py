"""Finds the memory that a new one merely repeats."""

from collections.abc import Iterator
from itertools import islice

from rearview.v1.memory_pb2 import KIND_TURN, STATE_ACTIVE, STATE_ARCHIVED, Memory
from rearview_server.clock import micros_of
from rearview_server.index.assertions import held_in, is_whole
from rearview_server.index.claims import CLAIMING_KINDS, last_said_micros
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import VECTOR_STATE_GIVEN, MemoryRecord
from rearview_server.text.likeness import gist_of
from rearview_server.text.statements import USER
from rearview_server.text.statements.attributes import asking_terms
from rearview_server.text.terms import index_terms, query_terms
from rearview_server.write.drafts import Draft, as_given
from rearview_server.write.timeline import agreeing
from rearview_server.write.transaction import Transaction

_MUST_AGREE = ("metadata", "expire_time", "speaker", "dates")
_LEAST_TELLING_WEIGHT = 0.5
_MOST_COMPARED = 16


def is_exact(previous: MemoryRecord, draft: Draft) -> bool:
    """Whether writing the draft would leave the stored memory of its id as it is."""
    if previous.fingerprint != draft.record.fingerprint:
        return False
    # Written again, what was archived for disuse comes back.
    return bool(previous.memory.superseded_by) or previous.memory.state == draft.record.memory.state


def stored_original(stored: NamespaceReader, draft: Draft) -> MemoryRecord | None:
    """For a draft with no id, and no claim to set it in a timeline."""
    if draft.record.memory.kind == KIND_TURN:
        return None
    for key in filter(None, (draft.record.fingerprint, draft.record.gist)):
        record = stored.record_by_fingerprint(key)
        if record and record.memory.state in (STATE_ARCHIVED, draft.record.memory.state):
            return record
    return None


def is_overtaken(transaction: Transaction, original: MemoryRecord, draft: Draft) -> bool:
    """Whether something else was said since the original, so that to say it again is news."""
    said = last_said_micros(original.memory), original.sequence
    return any(
        other.last > said and other.assertion.contradicts(held.assertion)
        for held in held_in(0, draft.entry)
        for other in transaction.assertions(held.assertion.topic)
    )


def is_claiming(memory: Memory) -> bool:
    return memory.kind in CLAIMING_KINDS and is_whole(memory.claim) and memory.state == STATE_ACTIVE


def agreeing_originals(transaction: Transaction, draft: Draft) -> Iterator[MemoryRecord]:
    """For a caller's fact or preference: those with the same claim, to which it adds nothing."""
    memory = draft.record.memory
    moment = micros_of(memory.event_time), transaction.changes.namespace.last_sequence + 1
    brings_vector = draft.record.vector_state == VECTOR_STATE_GIVEN
    for record in islice(agreeing(transaction, memory, moment), _MOST_COMPARED):
        is_same = record.fingerprint == draft.record.fingerprint
        if is_same or (not brings_vector and _adds_nothing(draft.record, record)):
            yield record


def _adds_nothing(new: MemoryRecord, old: MemoryRecord) -> bool:
    one, other = as_given(new), as_given(old)
    if any(getattr(one, name) != getattr(other, name) for name in _MUST_AGREE):
        return False
    if (set(one.tags), set(one.entities)) != (set(other.tags), set(other.entities)):
        return False
    claim = other.claim
    said = {*index_terms(f"{other.text} {claim.subject} {claim.value} {USER}")}
    said |= asking_terms(claim.attribute)
    telling = {it for it, weight in query_terms(one.text).items() if weight > _LEAST_TELLING_WEIGHT}
    return telling <= said or gist_of(one.text) == gist_of(other.text)
