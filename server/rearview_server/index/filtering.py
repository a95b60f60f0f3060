"""Evaluates a filter to the rows that pass it."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import filterfalse
from typing import Any

import numpy as np

from rearview.v1 import filter_pb2
from rearview.v1.filter_pb2 import Filter, MetadataCondition
from rearview.v1.memory_pb2 import KIND_NOTE, STATE_ARCHIVED, STATE_SUPERSEDED, Kind
from rearview_server.clock import micros_of
from rearview_server.index import labels
from rearview_server.index.arrays import Mask, hashes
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
    if conditions.kinds:
        wanted = np.zeros(len(Kind.values()), np.bool_)
        wanted[[kind or KIND_NOTE for kind in conditions.kinds]] = True
        rows &= wanted[index.kind.values]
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
    for condition in filterfalse(_orders_strings, conditions.metadata):
        rows &= _metadata_matches(index, condition)
    # Ordering strings reads records, so it comes last, when the fewest rows are left.
    if orderings := list(filter(_orders_strings, conditions.metadata)):
        return _strings_in_order(index, stored, orderings, rows)
    return rows


def _visible(index: NamespaceIndex, conditions: Filter, now_micros: int, as_of: int | None) -> Mask:
    rows: Mask = index.is_live.values.copy()
    if as_of is not None:
        rows &= index.event_micros.values <= as_of
    if not conditions.include_archived:
        rows &= index.state.values != STATE_ARCHIVED
    if not conditions.include_superseded:
        is_current = index.state.values != STATE_SUPERSEDED
        rows &= (
            is_current if as_of is None else is_current | (index.supersede_micros.values > as_of)
        )
    if not conditions.include_expired:
        rows &= index.expire_micros.values > (now_micros if as_of is None else as_of)
    return rows


def _tagged(index: NamespaceIndex, stored: NamespaceReader, tags: Iterable[str]) -> Mask:
    vocabulary = vocabulary_of(stored.info.settings)
    spellings = {spelling for tag in tags for spelling in vocabulary.spellings(tag)}
    return _labelled(index, map(labels.tag_label, spellings))


def _labelled(index: NamespaceIndex, wanted: Iterable[int]) -> Mask:
    return index.mask_of(index.find(index.labels, hashes(wanted)).documents)


def _orders_strings(condition: MetadataCondition) -> bool:
    return condition.op in _ORDERINGS and condition.value.HasField("string_value")


def _metadata_matches(index: NamespaceIndex, condition: MetadataCondition) -> Mask:
    path, value = condition.key, condition.value
    if compare := _ORDERINGS.get(condition.op):
        numbers = index.find(index.numbers, hashes([labels.number_key(path)]))
        return index.mask_of(numbers.documents[compare(numbers.values, value.number_value)])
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
