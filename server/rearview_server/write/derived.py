"""Withdraws what Reflect made from memories that are removed, reworded or hidden."""

from collections import defaultdict

from rearview.v1.memory_pb2 import (
    KIND_EXPERIENCE,
    KIND_NOTE,
    KIND_PATTERN,
    KIND_SUMMARY,
    KIND_TURN,
    STATE_ACTIVE,
    Claim,
    Memory,
)
from rearview_server.index.claims import CLAIMING_KINDS
from rearview_server.storage.keys import digest
from rearview_server.storage.records_pb2 import Cursor, MemoryRecord
from rearview_server.text.statements.attributes import value_key
from rearview_server.write.evidence import evidence_of, restate, set_evidence
from rearview_server.write.timeline import settle_facts
from rearview_server.write.transaction import Transaction

LESSON_TOPIC = "experience"

_DRAWN_ON = ("text", "speaker", "role", "entities", "session_id", "kind", "expire_time")
_MOST_REVISITS = 1000


def summary_id(session_id: str) -> str:
    return f"summary-{digest(session_id.encode()).hex()[:16]}"


def claim_topic(claim: Claim) -> str:
    """By value alone, as the two reflectors may name the attribute differently."""
    return f"value:{value_key(claim.value)}"


def session_of(memory: Memory) -> str | None:
    """None for a note that belongs to no session."""
    return memory.session_id or ("" if memory.kind == KIND_TURN else None)


def outdates_derived(before: Memory, after: Memory) -> bool:
    """Whether what was derived from a memory may now quote what is changed or hidden."""
    is_hidden = before.state == STATE_ACTIVE and after.state != STATE_ACTIVE
    return is_hidden or any(getattr(before, name) != getattr(after, name) for name in _DRAWN_ON)


def follow_through(transaction: Transaction) -> int:
    """Does what the caller's changes entail, and returns how many derived memories go."""
    changes, ledger = transaction.changes, transaction.ledger
    removed = [record.memory for record in changes.removals]
    changed = [(put.previous, put.record) for put in changes.puts if put.previous is not None]
    for memory in removed:
        _dismiss(transaction, memory)

    lost: defaultdict[int, set[str]] = defaultdict(set)
    for memory in removed:
        for sequence in ledger.forget_source(memory.id, keeps_dismissals=False):
            lost[sequence].add(memory.id)
    for before, after in changed:
        if before.memory.claim != after.memory.claim:
            _dismiss(transaction, before.memory)
        is_moved = after.event_time_given and before.memory.event_time != after.memory.event_time
        is_outdated = is_moved or outdates_derived(before.memory, after.memory)
        if is_outdated:
            for sequence in ledger.forget_source(before.memory.id, keeps_dismissals=True):
                lost[sequence].add(before.memory.id)
        if is_outdated or before.memory.state != after.memory.state:
            _revisit(transaction, after)

    # What the caller has just written is the caller's own.
    untouched = [sequence for sequence in sorted(lost) if not transaction.is_written(sequence)]
    records = filter(None, map(transaction.record, untouched))
    count = sum(withdraw(transaction, record, lost[record.sequence]) for record in records)
    settle_facts(transaction)
    return count


def _dismiss(transaction: Transaction, memory: Memory) -> None:
    """The caller has rejected it, so the same sources are not to give it again."""
    if not memory.reflector or memory.kind == KIND_SUMMARY:
        return
    topics = {KIND_EXPERIENCE: LESSON_TOPIC, KIND_PATTERN: memory.id}
    topic = topics.get(memory.kind) or claim_topic(memory.claim)
    for source_id in memory.source_ids:
        source = transaction.record_by_id(source_id)
        if source is not None and source.memory.kind != KIND_SUMMARY:
            transaction.ledger.dismiss(source_id, topic)


def withdraw(transaction: Transaction, record: MemoryRecord, source_ids: set[str]) -> bool:
    """Takes from a memory what it owes to these sources, and returns whether it is gone."""
    memory, sequence = record.memory, record.sequence
    if memory.kind in CLAIMING_KINDS and memory.evidence:
        left = [each for each in evidence_of(memory) if each.source_id not in source_ids]
        if any(not each.text for each in left):  # Another source has the very same words.
            with transaction.amending(sequence) as amended:
                set_evidence(amended, left, memory.evidence_count - len(source_ids))
            return False
        if left:  # Stored afresh, as its history holds the words too.
            transaction.remove(record)
            restate(transaction, record, left, memory.id)
            return False
    transaction.remove(record)
    if memory.kind == KIND_SUMMARY:
        session = transaction.ledger.session(memory.session_id)
        session.ClearField("rules")
        session.tokens_read = 0
        transaction.ledger.set_session(memory.session_id, session)
    return True


def _revisit(transaction: Transaction, record: MemoryRecord) -> None:
    """Has the next job read a changed turn or note again."""
    if record.memory.kind not in (KIND_TURN, KIND_NOTE):
        return
    session = transaction.ledger.session(session_of(record.memory))
    for cursor in (session.rules, session.llm):
        _rewind(cursor, record.sequence)
    transaction.ledger.set_session(session_of(record.memory), session)


def _rewind(cursor: Cursor, sequence: int) -> None:
    if sequence <= cursor.through and sequence not in cursor.revisits:
        cursor.revisits.append(sequence)
    if len(cursor.revisits) > _MOST_REVISITS:
        cursor.through = min(cursor.revisits) - 1
        del cursor.revisits[:]
