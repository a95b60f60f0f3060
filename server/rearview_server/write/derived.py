"""Finds the memories that Reflect derived from others."""

from collections.abc import Iterator, Sequence

from rearview.v1.memory_pb2 import Memory
from rearview_server.storage.keys import digest
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import MemoryRecord

_DRAWN_ON = ("text", "speaker", "entities", "session_id", "kind", "state", "expire_time")


def summary_id(session_id: str) -> str:
    return f"summary-{digest(session_id.encode()).hex()[:16]}"


def derived_from(stored: NamespaceReader, sources: Sequence[MemoryRecord]) -> list[MemoryRecord]:
    """The summaries that draw on any of the sources, now or in an earlier version."""
    source_ids = {source.memory.id for source in sources}
    sessions = {each.session_id for source in sources for each in _versions(stored, source)}
    summaries = filter(None, (stored.record_by_id(summary_id(each)) for each in sorted(sessions)))
    return [
        summary
        for summary in summaries
        if summary.memory.id not in source_ids
        and any(source_ids.intersection(each.source_ids) for each in _versions(stored, summary))
    ]


def _versions(stored: NamespaceReader, record: MemoryRecord) -> Iterator[Memory]:
    yield record.memory
    yield from stored.history(record.sequence, record.memory.version)


def outdates_derived(before: Memory, after: Memory) -> bool:
    """Whether what was derived from a memory may now quote what is changed or hidden."""
    return any(getattr(before, name) != getattr(after, name) for name in _DRAWN_ON)
