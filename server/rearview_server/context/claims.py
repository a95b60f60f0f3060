"""Reads the claims that concern some entities. The caller holds the gate."""

from collections.abc import Collection

import numpy as np

from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import KIND_FACT, KIND_PATTERN, KIND_PREFERENCE, Claim
from rearview_server.context.session import read_rows
from rearview_server.index.arrays import hashes
from rearview_server.index.filtering import matching_rows
from rearview_server.index.namespaces import IndexedView
from rearview_server.limits import MAX_NAME_BYTES
from rearview_server.storage.entries import hash_of
from rearview_server.storage.records_pb2 import MemoryRecord
from rearview_server.text.entities import entity_key
from rearview_server.text.statements.attributes import ALIAS, read_attribute

_CLAIMING = Filter(kinds=[KIND_FACT, KIND_PREFERENCE, KIND_PATTERN])
_MOST_READ = 300


def ends_of(claim: Claim) -> list[str]:
    """The keys of its subject and its value."""
    return [entity_key(end[:MAX_NAME_BYTES]) for end in (claim.subject, claim.value)]


def is_alias(claim: Claim) -> bool:
    attribute = read_attribute(claim.attribute[:MAX_NAME_BYTES])
    return attribute.key == ALIAS and not attribute.denies


def read_claims(view: IndexedView, keys: Collection[str], now: int) -> list[MemoryRecord]:
    """The current claims of which an entity, by any of its names, is the subject or the value."""
    records = _concerning(view, keys, now)
    claims = (record.memory.claim for record in records)
    aliases = {key for claim in claims if is_alias(claim) for key in ends_of(claim)}
    if not aliases.issubset(keys):
        return _concerning(view, aliases.union(keys), now)
    return records


def _concerning(view: IndexedView, keys: Collection[str], now: int) -> list[MemoryRecord]:
    index = view.index
    named = index.mask_of(index.find(index.entities, hashes(map(hash_of, keys))).documents)
    rows = np.flatnonzero(named & matching_rows(index, view.stored, _CLAIMING, now))
    return [
        record
        for record in read_rows(view, rows[: -_MOST_READ - 1 : -1])
        if record.memory.claim.subject and any(key in keys for key in ends_of(record.memory.claim))
    ]
