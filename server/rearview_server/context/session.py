"""Reads one session, and the core and pinned memories. The caller holds the gates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import KIND_CORE, KIND_EXPERIENCE, KIND_SUMMARY, KIND_TURN, Kind, Memory
from rearview.v1.search_pb2 import Hit
from rearview_server.context.items import Item, turn_item
from rearview_server.context.naming import COINING_TERMS
from rearview_server.index.arrays import Ints, hashes
from rearview_server.index.filtering import matching_rows
from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.index.namespaces import IndexedView
from rearview_server.index.traits import has_trait, is_by_user
from rearview_server.limits import MIB
from rearview_server.storage.entries import Trait, hash_of
from rearview_server.storage.records_pb2 import MemoryRecord
from rearview_server.write.derived import summary_id

MEMORY_KINDS = [kind for kind in Kind.values()[1:] if kind not in (KIND_CORE, KIND_EXPERIENCE)]

_MOST_BYTES = 16 * MIB
_MOST_CORE, _MOST_PINNED = 1000, 20
# Of the turns that cannot be shown, so many are read from each end and of each likely sort.
_SAMPLE = 200


@dataclass(slots=True)
class Session:
    latest: list[Item] = field(default_factory=list)
    """The turns that may fit, the last first."""
    older: list[Item] = field(default_factory=list)
    """The others that were read, the last first."""
    records: list[MemoryRecord] = field(default_factory=list)
    """Both, in their written order."""
    unread_count: int = 0
    summary: Memory | None = None

    @property
    def last_user_text(self) -> str:
        turns = (record.memory for record in reversed(self.records))
        return next((turn.text for turn in turns if is_by_user(turn)), "")


def rows_of(view: IndexedView, conditions: Filter, now: int) -> Ints:
    return np.flatnonzero(matching_rows(view.index, view.stored, conditions, now))


def read_rows(view: IndexedView, rows: Ints | list[int]) -> Iterator[MemoryRecord]:
    """Stops early among huge memories."""
    bytes_left = _MOST_BYTES
    for record in view.stored.records(view.index.sequence.values[rows].tolist()):
        yield record
        if (bytes_left := bytes_left - record.ByteSize()) < 0:
            return


def read_core(views: Sequence[IndexedView], now: int) -> tuple[list[Item], int]:
    """In written order, the first namespace's first. And how many more there are."""
    items, count = [], 0
    for view in views:
        rows, name = rows_of(view, Filter(kinds=[KIND_CORE]), now), view.record.info.name
        count += len(rows)
        items += [
            Item("", record.memory.text, record.memory, name, is_numbered=False)
            for record in read_rows(view, rows[:_MOST_CORE])
        ]
    return items, count - len(items)


def read_pinned(views: Sequence[IndexedView], now: int) -> tuple[list[Hit], int]:
    """The last written first. And how many more there are."""
    hits, count = [], 0
    for view in views:
        rows = rows_of(view, Filter(kinds=MEMORY_KINDS), now)
        rows = rows[has_trait(view.index.traits.values[rows], Trait.PINNED)][::-1]
        count += len(rows)
        hits += [
            Hit(memory=record.memory, namespace=view.record.info.name)
            for record in read_rows(view, rows[:_MOST_PINNED])
        ]
    return hits, count - len(hits)


def read_session(
    view: IndexedView, session_id: str, room: int, now: int, before_sequence: int = 0
) -> Session:
    rows = rows_of(view, Filter(kinds=[KIND_TURN], session_id=session_id), now)
    if before_sequence:
        rows = rows[view.index.sequence.values[rows] < before_sequence]
    session, name = Session(summary=_summary(view, session_id, now)), view.record.info.name
    for record in read_rows(view, rows[::-1]):
        session.records.append(record)
        session.latest.append(turn_item(record.memory, name))
        if (room := room - session.latest[-1].cost) < 0:
            break
    sample = _worth_reading(view.index, rows[: len(rows) - len(session.latest)])
    older = sorted(read_rows(view, sample), key=lambda record: -record.sequence)
    session.older = [turn_item(record.memory, name) for record in older]
    session.records = [*session.records, *older][::-1]
    session.unread_count = len(rows) - len(session.records)
    return session


def _summary(view: IndexedView, session_id: str, now: int) -> Memory | None:
    """Reflect's, or else the last that a caller wrote."""
    rows = rows_of(view, Filter(kinds=[KIND_SUMMARY], session_id=session_id), now)
    sequences = view.index.sequence.values[rows]
    record = view.stored.record_by_id(summary_id(session_id))
    if record is None or record.sequence not in sequences:
        record = next(view.stored.records(sequences[-1:].tolist()), None)
    return record.memory if record else None


def _worth_reading(index: NamespaceIndex, rows: Ints) -> list[int]:
    """All of a session of ordinary length. In a longer one, the index tells which turns name."""
    if len(rows) <= 4 * _SAMPLE:
        samples: Iterable[Ints] = [rows[:_SAMPLE], rows[::-1]]
    else:
        naming = rows[has_trait(index.traits.values[rows], Trait.TELLS_NAME)]
        coining = (_having(index, terms, rows) for terms in COINING_TERMS if terms)
        rarest_first = np.concatenate(sorted(coining, key=len))
        samples = [rarest_first[:_SAMPLE], rows[:_SAMPLE], rows[: -_SAMPLE - 1 : -1], _ends(naming)]
    return list(dict.fromkeys(chain.from_iterable(sample.tolist() for sample in samples)))


def _having(index: NamespaceIndex, terms: list[str], rows: Ints) -> Ints:
    for term in terms:
        rows = rows[index.mask_of(index.find(index.terms, hashes([hash_of(term)])).documents)[rows]]
    return rows


def _ends(rows: Ints) -> Ints:
    return np.concatenate([rows[: _SAMPLE // 2], rows[-_SAMPLE // 2 :]])
