"""Reads the claims that concern some entities, and tells which memories have been overtaken."""

from collections.abc import Collection, Iterable

import numpy as np

from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import Claim
from rearview_server.clock import now_micros
from rearview_server.context.session import read_rows
from rearview_server.index.filtering import matching_rows
from rearview_server.index.namespaces import IndexedView
from rearview_server.limits import MAX_NAME_BYTES
from rearview_server.resources import Resources
from rearview_server.search.corpus import Corpus
from rearview_server.search.currency import find_outdated
from rearview_server.storage.entries import hash_of
from rearview_server.storage.records_pb2 import MemoryRecord
from rearview_server.text.entities import entity_key
from rearview_server.text.statements.attributes import ALIAS, read_attribute

_MOST_READ = 300


def ends_of(claim: Claim) -> list[str]:
    """The keys of its subject and its value."""
    return [entity_key(end[:MAX_NAME_BYTES]) for end in (claim.subject, claim.value)]


def is_alias(claim: Claim) -> bool:
    attribute = read_attribute(claim.attribute[:MAX_NAME_BYTES])
    return attribute.key == ALIAS and not attribute.denies


def read_claims(
    view: IndexedView, keys: Collection[str], now: int
) -> tuple[list[MemoryRecord], int]:
    """The claims on these entities by any of their names, and how many more there are."""
    index, entities = view.index, set(map(hash_of, keys))
    visible = matching_rows(index, view.stored, Filter(), now)
    for held in [held for entity in entities for held in index.assertions.aliases_of(entity)]:
        if visible[index.rows_of([held.sequence])].all():
            entities |= {held.assertion.subject, held.assertion.value_as_entity}
    sequences = {held.sequence for it in entities for held in index.assertions.claims_on(it)}
    rows = index.rows_of(sorted(sequences, reverse=True))
    rows = rows[visible[rows]]
    rows = rows[np.argsort(-index.importance.values[rows], kind="stable")]
    records = sorted(read_rows(view, rows[:_MOST_READ]), key=lambda record: -record.sequence)
    return records, len(rows) - len(records)


def outdated_ids(resources: Resources, namespace: str, ids: Iterable[str]) -> set[str]:
    """Those with a statement that a later one has overtaken."""
    with resources.namespaces.searching(namespace) as views:
        if not views or not views[0].index.assertions.has_disputes:
            return set()
        corpus = Corpus(views, Filter(), now_micros(), None, resources.policy)
        sequences = {memory_id: views[0].stored.sequence_of(memory_id) for memory_id in ids}
        id_of = {corpus.parts[0].row_of(it): memory_id for memory_id, it in sequences.items() if it}
        return {id_of[outdated.row] for outdated in find_outdated(corpus, id_of)}
