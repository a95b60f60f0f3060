"""Reads what a session holds for Reflect to work on."""

from dataclasses import dataclass

import numpy as np

from rearview.v1.admin_service_pb2 import Namespace
from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import KIND_NOTE, KIND_TURN, ROLE_SYSTEM, Memory
from rearview_server.clock import now_micros
from rearview_server.index.arrays import Mask
from rearview_server.index.filtering import matching_rows
from rearview_server.index.namespaces import IndexedView
from rearview_server.storage.entries import hash_of
from rearview_server.storage.keys import digest
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import MemoryRecord
from rearview_server.write.derived import summary_id
from rearview_server.write.drafts import Draft


@dataclass(frozen=True, slots=True)
class Session:
    namespace: Namespace
    id: str
    """Empty for the turns that name no session."""
    turns: list[Memory]
    summary: MemoryRecord | None
    digest: bytes
    """Changes when the turns do, or the settings that shape their summary."""

    def still_holds(self, stored: NamespaceReader, summary: Draft) -> bool:
        """Whether the summary's sources are stored as they were read."""
        source_ids = set(summary.record.memory.source_ids)
        sources = [turn for turn in self.turns if turn.id in source_ids]
        records = (stored.record_by_id(turn.id) for turn in sources)
        return all(now and now.memory == then for now, then in zip(records, sources, strict=True))


def session_ids(view: IndexedView) -> list[str]:
    rows = np.flatnonzero(_raw_rows(view))
    _, firsts = np.unique(view.index.sessions.of_row.values[rows], return_index=True)
    sequences = view.index.sequence.values[rows[np.sort(firsts)]]
    return [record.memory.session_id for record in view.stored.records(sequences.tolist())]


def read_session(view: IndexedView, session_id: str) -> Session:
    index, info = view.index, view.record.info
    rows = _raw_rows(view) & index.in_session(hash_of(session_id))
    sequences, versions = index.sequence.values[rows], index.version.values[rows]
    settings = str(info.settings.summary_max_tokens).encode()
    return Session(
        namespace=info,
        id=session_id,
        turns=[record.memory for record in view.stored.records(sequences.tolist())],
        summary=view.stored.record_by_id(summary_id(session_id)),
        digest=digest(np.concatenate((sequences, versions)).astype("<i8").tobytes() + settings),
    )


def _raw_rows(view: IndexedView) -> Mask:
    """Turns, and notes that belong to a session. A system prompt is not part of what happened."""
    index = view.index
    rows = matching_rows(index, view.stored, Filter(kinds=[KIND_TURN, KIND_NOTE]), now_micros())
    rows &= (index.kind.values == KIND_TURN) | ~index.in_session(hash_of(""))
    rows &= index.role.values != ROLE_SYSTEM
    return rows
