"""Analyses a memory into its index entry."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import date

import numpy as np

from rearview.v1.memory_pb2 import Memory
from rearview_server.clock import micros_of
from rearview_server.index import labels
from rearview_server.index.traits import traits_of
from rearview_server.storage import entries
from rearview_server.storage.entries import hash_of
from rearview_server.storage.records_pb2 import IndexEntry
from rearview_server.text.cues import question_share
from rearview_server.text.entities import entity_key
from rearview_server.text.terms import index_terms


def entity_hash(name: str) -> int:
    return hash_of(entity_key(name))


def build_entry(
    memory: Memory, event_day: date, chunks: Sequence[str], entities: Sequence[str]
) -> IndexEntry:
    terms = [Counter(index_terms(chunk)) for chunk in chunks]
    postings = [
        (hash_of(term), passage, count)
        for passage, counts in enumerate(terms)
        for term, count in counts.items()
    ]
    unsaid = (
        term for name in memory.entities if name not in memory.text for term in index_terms(name)
    )
    postings += [(hash_of(term), 0, 0) for term in dict.fromkeys(unsaid) if term not in terms[0]]
    label_keys, numbers = _labels_and_numbers(memory)
    day_ranges = [
        (date.fromisoformat(it.first_day).toordinal(), date.fromisoformat(it.last_day).toordinal())
        for it in memory.dates
    ]
    entity_keys = {entity_hash(name) for name in (*entities, memory.speaker) if name}
    expires = memory.HasField("expire_time")
    return IndexEntry(
        kind=memory.kind,
        state=memory.state,
        role=memory.role,
        session=hash_of(memory.session_id),
        speaker=memory.speaker,
        event_micros=micros_of(memory.event_time),
        expire_micros=micros_of(memory.expire_time) if expires else entries.NEVER_EXPIRES,
        event_day=event_day.toordinal(),
        passage_lengths=np.array([each.total() for each in terms], entries.LENGTH).tobytes(),
        terms=np.array(postings, entries.TERM).tobytes(),
        entities=np.array(sorted(entity_keys), entries.HASH).tobytes(),
        labels=np.array(sorted(label_keys), entries.HASH).tobytes(),
        numbers=np.array(sorted(numbers), entries.NUMBER).tobytes(),
        day_ranges=np.array(day_ranges, entries.DAY_RANGE).tobytes(),
        traits=traits_of(memory, sum(each.total() for each in terms)),
        question_percent=math.ceil(100 * question_share(memory.text)),
    )


def _labels_and_numbers(memory: Memory) -> tuple[set[int], set[tuple[int, float]]]:
    keys = set(map(labels.tag_label, memory.tags))
    numbers = set()
    for path, value in labels.scalars(memory.metadata):
        keys.add(labels.value_label(path, value))
        if isinstance(value, str):
            keys.add(labels.string_label(path))
        elif isinstance(value, float):
            numbers.add((labels.number_key(path), value))
    return keys, numbers
