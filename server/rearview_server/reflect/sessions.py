"""Reads sessions, a stretch at a time, from where reflection last stopped."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rearview.v1.admin_service_pb2 import Namespace, NamespaceSettings
from rearview.v1.memory_pb2 import (
    KIND_NOTE,
    KIND_TURN,
    ROLE_SYSTEM,
    STATE_ARCHIVED,
    STATE_SUPERSEDED,
    Memory,
)
from rearview_server.clock import micros_of, now_micros
from rearview_server.index.arrays import Ints
from rearview_server.index.namespaces import IndexedView
from rearview_server.reflect.reflector import Window
from rearview_server.storage.entries import hash_of
from rearview_server.storage.records_pb2 import Cursor, MemoryRecord, SessionRecord
from rearview_server.text.token_count import estimate_tokens
from rearview_server.write.derived import outdates_derived, session_of, summary_id
from rearview_server.write.transaction import Transaction

_SUMMARY_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Reach:
    """How much is read at once, in turns and in tokens."""

    unread: tuple[int, int]
    earlier: tuple[int, int]
    rereads_summary_sources: bool


@dataclass(frozen=True, slots=True)
class Stretch:
    namespace: Namespace
    session_id: str | None
    """Empty for the turns that name no session, and None for such notes."""
    window: Window
    unread: list[int]
    """As sequences."""
    through: int
    """Where the cursor stands once this is done."""
    is_last: bool
    fresh_tokens: int
    """Of the turns that were never read before."""
    unbroken_ids: frozenset[str]
    """The turns at the end of the window, with none missing between them."""
    summary: MemoryRecord | None
    is_summary_misfitted: bool
    """summary_max_tokens has changed since it was made."""

    def still_holds(self, transaction: Transaction) -> bool:
        """Whether all that was read is still stored as it was."""
        if transaction.info.revision == self.namespace.revision:
            return True
        if self.summary is not None and transaction.record(self.summary.sequence) is None:
            return False
        records = (transaction.record_by_id(turn.id) for turn in self.window.turns)
        return all(
            now
            and then.event_time == now.memory.event_time
            and not outdates_derived(then, now.memory)
            for now, then in zip(records, self.window.turns, strict=True)
        )


def session_ids(view: IndexedView) -> list[str | None]:
    """In the order in which they began."""
    index = view.index
    rows = _raw(view, np.flatnonzero(index.is_live.values))
    numbers = index.sessions.of_row.values[rows]
    is_loose = (index.kind.values[rows] == KIND_NOTE) & (numbers == index.sessions.number(0))
    numbers = np.where(is_loose, -1, numbers)
    firsts = np.sort(np.unique(numbers, return_index=True)[1])
    records = view.stored.records(index.sequence.values[rows[firsts]].tolist())
    return [session_of(record.memory) for record in records]


def read_stretch(
    view: IndexedView,
    session_id: str | None,
    session: SessionRecord,
    cursor: Cursor,
    last_sequence: int,
    reach: Reach,
    policy: NamespaceSettings,
) -> Stretch:
    sequences = _sequences_of(view, session_id)
    is_unread = (sequences > cursor.through) | np.isin(sequences, cursor.revisits)
    waiting = sequences[is_unread & (sequences <= last_sequence)]
    unread = _read(view, waiting.tolist(), reach.unread, at_least=1)
    is_last = len(unread) == len(waiting)
    through = max(cursor.through, last_sequence if is_last else unread[-1].sequence)

    by_sequence = {record.sequence: record.memory for record in unread}
    summary, unbroken = None, unread
    if session_id is not None:
        summary = view.stored.record_by_id(summary_id(session_id))
        before = sequences[(sequences <= through) & ~np.isin(sequences, list(by_sequence))]
        unbroken = [*unread, *_read(view, before[::-1].tolist(), reach.earlier, at_least=0)]
        by_sequence |= {record.sequence: record.memory for record in unbroken}
        if summary is not None and reach.rereads_summary_sources:
            cited = [view.stored.sequence_of(each) for each in summary.memory.source_ids]
            missing = set(sequences[np.isin(sequences, cited)].tolist()) - by_sequence.keys()
            by_sequence |= {it.sequence: it.memory for it in view.stored.records(missing)}

    fresh = (record for record in unread if record.sequence > session.rules.through)
    fresh_tokens = sum(estimate_tokens(record.memory.text) for record in fresh)
    window = Window(
        turns=[by_sequence[sequence] for sequence in sorted(by_sequence)],
        unread=frozenset(record.memory.id for record in unread),
        summary=summary.memory if summary and not _has_expired(summary.memory) else None,
        summary_aim=min(
            int(_SUMMARY_SHARE * (session.tokens_read + fresh_tokens)), policy.summary_max_tokens
        ),
        summary_limit=0 if session_id is None else policy.summary_max_tokens,
    )
    return Stretch(
        namespace=view.record.info,
        session_id=session_id,
        window=window,
        unread=[record.sequence for record in unread],
        through=through,
        is_last=is_last,
        fresh_tokens=fresh_tokens,
        unbroken_ids=frozenset(record.memory.id for record in unbroken),
        summary=summary,
        is_summary_misfitted=session.summary_max_tokens != window.summary_limit,
    )


def advance(cursor: Cursor, stretch: Stretch) -> None:
    cursor.through, cursor.bad_answers = max(cursor.through, stretch.through), 0
    done = set(stretch.unread)
    cursor.revisits[:] = [sequence for sequence in cursor.revisits if sequence not in done]


def _read(
    view: IndexedView, sequences: Iterable[int], most: tuple[int, int], at_least: int
) -> list[MemoryRecord]:
    records: list[MemoryRecord] = []
    most_turns, tokens_left = most
    for record in view.stored.records(sequences):
        tokens_left -= estimate_tokens(record.memory.text)
        if len(records) >= at_least and (tokens_left < 0 or len(records) == most_turns):
            break
        records.append(record)
    return records


def _sequences_of(view: IndexedView, session_id: str | None) -> Ints:
    index = view.index
    rows = _raw(view, np.flatnonzero(index.in_session(hash_of(session_id or ""))))
    if not session_id:
        rows = rows[(index.kind.values[rows] == KIND_NOTE) == (session_id is None)]
    sequences: Ints = index.sequence.values[rows]
    return sequences


def _raw(view: IndexedView, rows: Ints) -> Ints:
    """Those that are visible turns or notes. A system prompt is not part of what happened."""
    index = view.index
    kinds, states = index.kind.values[rows], index.state.values[rows]
    is_raw = ((kinds == KIND_TURN) | (kinds == KIND_NOTE)) & (
        index.role.values[rows] != ROLE_SYSTEM
    )
    is_current = (states != STATE_ARCHIVED) & (states != STATE_SUPERSEDED)
    is_there = index.is_live.values[rows] & (index.expire_micros.values[rows] > now_micros())
    raw: Ints = rows[is_raw & is_current & is_there]
    return raw


def _has_expired(memory: Memory) -> bool:
    return memory.HasField("expire_time") and micros_of(memory.expire_time) <= now_micros()
