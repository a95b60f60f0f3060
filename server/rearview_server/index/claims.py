"""The claims that a memory makes: its own, or those that the rules read in it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from rearview.v1.memory_pb2 import (
    KIND_FACT,
    KIND_NOTE,
    KIND_PREFERENCE,
    KIND_TURN,
    ROLE_SYSTEM,
    Claim,
    Evidence,
    Memory,
)
from rearview_server.clock import MICROS_PER_DAY, local_day, micros_of
from rearview_server.index.assertions import Assertion, Manner, assertion_of, is_whole
from rearview_server.index.traits import is_by_user
from rearview_server.text.intent import side_of_label
from rearview_server.text.statements import USER, Nature, Statement, find_statements
from rearview_server.text.statements.mood import speaks_of_change
from rearview_server.text.succession import days_since_change, only_adds
from rearview_server.text.zones import parse_time_zone

CLAIMING_KINDS = (KIND_FACT, KIND_PREFERENCE)


def statements_in(
    memory: Memory, asked: str = "", find: Callable[..., list[Statement]] = find_statements
) -> list[Statement]:
    """What an assistant, a tool or a system prompt says of itself is no fact about the user."""
    if memory.kind not in (KIND_TURN, KIND_NOTE, *CLAIMING_KINDS) or memory.role == ROLE_SYSTEM:
        return []
    is_note = memory.kind != KIND_TURN
    is_users = is_by_user(memory)
    if not (is_note or is_users):
        return []
    found = find(memory.text, asked=asked, is_note=is_note)
    if not is_users:  # An agent's note on the user, or on someone else.
        found = [statement for statement in found if statement.subject]
    if not found or speaks_of_change(memory.text):
        return found
    # Values that are given in one breath hold together.
    counts = Counter((statement.subject, statement.attribute) for statement in found)
    return [
        replace(it, additive=True) if counts[it.subject, it.attribute] > 1 or only_adds(it) else it
        for it in found
    ]


def true_since_micros(statement: Statement, source: Memory) -> int:
    """When it was said, unless it tells of a change long before: "I moved to Paris in 2015"."""
    micros = micros_of(source.event_time)
    if statement.nature is not Nature.FACT or statement.additive:
        return micros
    today = local_day(micros, parse_time_zone(source.time_zone))
    return micros - days_since_change(statement, today) * MICROS_PER_DAY


def claim_of(statement: Statement, source: Memory) -> Claim:
    speaker = source.speaker if side_of_label(source.speaker) is None else ""
    is_of_speaker = statement.subject in ("", USER) and is_by_user(source)
    return Claim(
        subject=(speaker.strip() or USER) if is_of_speaker else statement.subject,
        attribute=statement.attribute,
        value=statement.value,
        additive=statement.additive,
    )


def own_assertion(memory: Memory) -> Assertion | None:
    if not (memory.HasField("claim") and is_whole(memory.claim)):
        return None
    # Two solutions coexist as two tastes do.
    is_fact = memory.kind in (KIND_FACT, KIND_NOTE, KIND_TURN)
    manner = Manner.IS_CLAIM if is_fact else Manner.IS_CLAIM | Manner.PREFERS
    return assertion_of(memory.claim, manner, last_said_micros(memory))


def read_assertions(
    statements: Sequence[Statement], source: Memory, are_quoted: bool = False
) -> list[Assertion]:
    if not statements:
        return []
    manner = Manner.QUOTED if are_quoted else Manner(0)
    return [
        assertion_of(
            claim_of(statement, source),
            manner | Manner.PREFERS if statement.nature is Nature.PREFERENCE else manner,
            true_since_micros(statement, source),
        )
        for statement in statements
        if statement.nature is not Nature.EVENT
    ]


def evidence_of(memory: Memory) -> list[Evidence]:
    """A copy of the list, which is implied while it has one item."""
    if memory.evidence:
        return [Evidence.FromString(each.SerializeToString()) for each in memory.evidence]
    source_id = memory.source_ids[0] if memory.reflector and memory.source_ids else ""
    return [Evidence(event_time=memory.event_time, source_id=source_id)]


def last_said_micros(memory: Memory) -> int:
    return micros_of(memory.evidence[-1].event_time if memory.evidence else memory.event_time)
