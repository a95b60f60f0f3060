"""Counts memories as used, and tells how they have been."""

from collections.abc import Iterable

from rearview.v1.memory_service_pb2 import Usage
from rearview_server.clock import now_micros, timestamp_of
from rearview_server.index import decay
from rearview_server.index.namespaces import View
from rearview_server.resources import Resources


def note_use(resources: Resources, namespace: str, memory_ids: Iterable[str]) -> None:
    """Call it with no lock held."""
    with resources.namespaces.searching(namespace) as views:
        for view in views:
            resources.uses.note(view, list(filter(None, map(view.stored.sequence_of, memory_ids))))


def usage_of(resources: Resources, view: View, sequence: int) -> Usage:
    entry, use = view.stored.entry(sequence), resources.uses.of(view, sequence)
    policy = resources.policy(view.record.info)
    idle_micros = now_micros() - max(entry.update_micros, use.micros)
    lasting = decay.is_lasting(entry.traits, entry.importance, policy)
    archive_micros = decay.archive_micros(entry, use.micros, policy)
    return Usage(
        use_count=use.times,
        last_use_time=timestamp_of(use.micros) if use.times else None,
        weight=float(decay.weight(idle_micros, lasting, policy)),
        archive_time=None if archive_micros is None else timestamp_of(archive_micros),
    )
