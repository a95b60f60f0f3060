"""How unlike a new memory is to those before it."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from rearview.v1.admin_service_pb2 import NamespaceSettings
from rearview.v1.memory_pb2 import KIND_TURN
from rearview_server.index.arrays import Floats
from rearview_server.index.namespaces import IndexedView, View
from rearview_server.index.vector_rows import unit_rows
from rearview_server.models.embedder import Embedder
from rearview_server.resources import Resources
from rearview_server.storage.entries import TERM
from rearview_server.storage.records_pb2 import VECTOR_STATE_GIVEN, IndexEntry
from rearview_server.write.drafts import Draft

# Comparing with everything would make each Write cost as much as a Search of a large namespace.
_LATEST = 32
_MOST_TERMS = 200
_UNRELATED_COSINE = 0.3


def measure_novelty(
    resources: Resources, namespace: str, drafts: Sequence[Draft], policy: NamespaceSettings
) -> list[float]:
    """Compares words and vectors with the latest memories, those of the same request included.

    Where a threshold hangs on it, it also compares vectors with the nearest memory of any age.
    """
    trust = [_trust(resources.embedder, draft) for draft in drafts]
    if policy.write_threshold and any(draft.record.memory.kind != KIND_TURN for draft in drafts):
        with resources.namespaces.searching(namespace) as views:
            return _novelties(next(iter(views), None), drafts, trust)
    with resources.namespaces.reading(namespace) as view:
        return _novelties(view, drafts, trust)


def _trust(embedder: Embedder | None, draft: Draft) -> float:
    """To a model that cannot read them, all texts look alike."""
    if embedder is None or draft.record.vector_state == VECTOR_STATE_GIVEN:
        return 1.0
    text = draft.passages[0]
    return 1.0 if text.isascii() else embedder.coverage(text)


def _novelties(view: View | None, drafts: Sequence[Draft], trust: Sequence[float]) -> list[float]:
    latest = _latest(view, {draft.record.memory.id for draft in drafts})
    entries = [view.stored.entry(sequence) for sequence in latest] if view else []
    words = deque(map(_terms_of, entries), _LATEST)
    stored = view.stored.vectors(latest) if view and view.record.info.dimension else None
    vectors = deque(unit_rows(stored[-_LATEST:]) if stored is not None else (), _LATEST)

    found = []
    for draft, belief in zip(drafts, trust, strict=True):
        terms = _terms_of(draft.entry)
        likeness = max((_overlap(terms, other) for other in words), default=0.0)
        words.append(terms)
        if draft.embedding is not None:
            vector = unit_rows(draft.embedding.vectors[:1])[0]
            if vectors and len(vector) != len(vectors[0]):
                vectors.clear()  # The Write is about to be refused for its dimension.
            cosine = float((np.array(vectors) @ vector).max()) if vectors else 0.0
            if isinstance(view, IndexedView) and draft.record.memory.kind != KIND_TURN:
                cosine = max(cosine, _nearest_cosine(view, vector))
            vectors.append(vector)
            likeness = max(
                likeness, belief * (cosine - _UNRELATED_COSINE) / (1 - _UNRELATED_COSINE)
            )
        found.append(1 - min(likeness, 1.0))
    return found


def _latest(view: View | None, replaced_ids: set[str]) -> list[int]:
    if view is None:
        return []
    replaced = {view.stored.sequence_of(memory_id) for memory_id in replaced_ids if memory_id}
    last = view.record.last_sequence
    return [it for it in range(max(last - _LATEST, 0) + 1, last + 1) if it not in replaced]


def _terms_of(entry: IndexEntry) -> frozenset[int]:
    postings = np.frombuffer(entry.terms, TERM)[:_MOST_TERMS]
    return frozenset(postings["key"][postings["count"] > 0].tolist())


def _overlap(one: frozenset[int], other: frozenset[int]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0.0


def _nearest_cosine(view: IndexedView, vector: Floats) -> float:
    rows = view.index.vectors
    if rows is None or rows.faiss.dimension != len(vector):
        return 0.0
    slots = rows.slots_of(rows.nearest_rows(vector, 1, view.index.is_live.values))
    return float(rows.faiss.products(vector, slots).max(initial=0))
