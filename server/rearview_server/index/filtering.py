"""Evaluates a filter to the rows that pass it."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import filterfalse
from typing import Any

import numpy as np

from rearview.v1 import filter_pb2
from rearview.v1.filter_pb2 import Filter, MetadataCondition
from rearview.v1.memory_pb2 import KIND_NOTE, STATE_ACTIVE, STATE_ARCHIVED, STATE_SUPERSEDED
from rearview_server.clock import micros_of
from rearview_server.index import labels
from rearview_server.index.arrays import NO_ROW, Mask, hashes
from rearview_server.index.entries import entity_hash
from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.index.tags import vocabulary_of
from rearview_server.storage.entries import hash_of
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import MemoryRecord

_ORDERINGS: dict[int, Callable[[Any, Any], Any]] = {
    filter_pb2.OP_LT: operator.lt,
    filter_pb2.OP_LTE: operator.le,
    filter_pb2.OP_GT: operator.gt,
    filter_pb2.OP_GTE: operator.ge,
}


def matching_rows(
    index: NamespaceIndex,
    stored: NamespaceReader,
    conditions: Filter,
    now_micros: int,
    as_of_micros: int | None = None,
) -> Mask:
    rows = _visible(index, conditions, now_micros, as_of_micros)
    if not conditions.ByteSize():
        return rows
    if conditions.kinds:
        for kind in index.kinds.difference(kind or KIND_NOTE for kind in conditions.kinds):
            rows &= index.kind.values != kind
    if conditions.session_id:
        rows &= index.in_session(hash_of(conditions.session_id))
    if conditions.HasField("start_time"):
        rows &= index.event_micros.values >= micros_of(conditions.start_time)
    if conditions.HasField("end_time"):
        rows &= index.event_micros.values < micros_of(conditions.end_time)
    if conditions.tags_any:
        rows &= _tagged(index, stored, conditions.tags_any)
    if conditions.tags_none:
        rows &= ~_tagged(index, stored, conditions.tags_none)
    for tag in conditions.tags_all:
        rows &= _tagged(index, stored, [tag])
    for name in conditions.entities_all:
        rows &= index.mask_of(index.find(index.entities, hashes([entity_hash(name)])).documents)
    for condition in filterfalse(orders_strings, conditions.metadata):
        rows &= _metadata_matches(index, condition)
    # Ordering strings reads records, so it comes last, when the fewest rows are left.
    if orderings := list(filter(orders_strings, conditions.metadata)):
        return _strings_in_order(index, stored, orderings, rows)
    return rows


def _visible(index: NamespaceIndex, conditions: Filter, now_micros: int, as_of: int | None) -> Mask:
    state = index.state.values
    rows: Mask = state == STATE_ACTIVE
    if conditions.include_archived:
        rows |= state == STATE_ARCHIVED
    if conditions.include_superseded:
        rows |= state == STATE_SUPERSEDED
    elif as_of is not None:
        rows |= (state == STATE_SUPERSEDED) & (index.supersede_micros.values > as_of)
    if as_of is not None:
        rows &= index.event_micros.values <= as_of
    at_micros = now_micros if as_of is None else as_of
    if at_micros >= index.soonest_expiry and not conditions.include_expired:
        rows &= index.expire_micros.values > at_micros
    return rows


def _tagged(index: NamespaceIndex, stored: NamespaceReader, tags: Iterable[str]) -> Mask:
    vocabulary = vocabulary_of(stored.info.settings)
    spellings = {spelling for tag in tags for spelling in vocabulary.spellings(tag)}
    return _labelled(index, map(labels.tag_label, spellings))


def _labelled(index: NamespaceIndex, wanted: Iterable[int]) -> Mask:
    return index.mask_of(index.find(index.labels, hashes(wanted)).documents)


def orders_strings(condition: MetadataCondition) -> bool:
    return condition.op in _ORDERINGS and condition.value.HasField("string_value")


def _metadata_matches(index: NamespaceIndex, condition: MetadataCondition) -> Mask:
    path, value = condition.key, condition.value
    if compare := _ORDERINGS.get(condition.op):
        lists = index.numbers.lists(hashes([labels.number_key(path)]))
        passing = [
            passages.take(compare(numbers, value.number_value).nonzero()[0])
            for passages, numbers in zip(lists.documents, lists.values, strict=True)
        ]
        rows = index.row_of_passage.values.take(np.concatenate([np.empty(0, np.int32), *passing]))
        return index.mask_of(rows[rows != NO_ROW])
    equal = _labelled(index, (labels.value_label(*it) for it in labels.scalars_in(value, path)))
    return ~equal if condition.op == filter_pb2.OP_NE else equal


def _strings_in_order(
    index: NamespaceIndex, stored: NamespaceReader, orderings: list[MetadataCondition], among: Mask
) -> Mask:
    tests = [(it.key, _ORDERINGS[it.op], it.value.string_value) for it in orderings]

    def passes(record: MemoryRecord) -> bool:
        strings = defaultdict(list)
        for path, scalar in labels.scalars(record.memory.metadata):
            if isinstance(scalar, str):
                strings[path].append(scalar)
        return all(
            any(compare(it, bound) for it in strings[path]) for path, compare, bound in tests
        )

    rows = np.flatnonzero(among & _labelled(index, [labels.string_label(orderings[0].key)]))
    records = stored.records(index.sequence.values[rows].tolist())
    return index.mask_of(rows[np.fromiter(map(passes, records), np.bool_)])
