"""Counts memories as used, and tells how they have been."""

from collections.abc import Iterable, Sequence

from rearview.v1.memory_service_pb2 import Usage
from rearview_server.clock import now_micros, timestamp_of
from rearview_server.index import decay
from rearview_server.index.namespaces import IndexedView, View
from rearview_server.index.tracer import Retrieval, Retrieved
from rearview_server.resources import Resources


def note_retrieval(
    resources: Resources,
    views: Iterable[IndexedView],
    retrieval: Retrieval,
    retrieved: Sequence[Retrieved],
) -> None:
    for view in views:
        name = view.record.info.name
        if sequences := [each.sequence for each in retrieved if each.namespace == name]:
            resources.uses.note(view, sequences)
        if name == retrieval.namespace:
            resources.tracer.note(view, retrieval, retrieved)


def note_use(resources: Resources, retrieval: Retrieval, keys: Sequence[tuple[str, str]]) -> None:
    """Takes each memory's namespace and id. Call it with no lock held."""
    names = (name for name, _ in keys)
    with resources.namespaces.searching(retrieval.namespace, *names) as views:
        stores = {view.record.info.name: view.stored for view in views}
        retrieved = [
            Retrieved(name, memory_id, sequence, stores[name].entry(sequence).version)
            for name, memory_id in keys
            if name in stores and (sequence := stores[name].sequence_of(memory_id))
        ]
        note_retrieval(resources, views, retrieval, retrieved)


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
