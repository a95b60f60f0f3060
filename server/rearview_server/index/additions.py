"""Entries turned into arrays and postings, which is most of the work of indexing them.

It is done before the gate closes, so that searches wait only while the result is put in place.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rearview.v1.memory_pb2 import KIND_TURN
from rearview_server.index.arrays import Ints
from rearview_server.index.bm25 import posting_values
from rearview_server.precedence import let_searches_pass
from rearview_server.storage import entries as packed
from rearview_server.storage.records_pb2 import IndexEntry

if TYPE_CHECKING:
    from rearview_server.index.namespace_index import NamespaceIndex

ENTRY_COLUMNS = {
    "version": np.uint32,
    "kind": np.uint8,
    "state": np.uint8,
    "role": np.uint8,
    "traits": np.uint8,
    "question_percent": np.uint8,
    "event_micros": np.int64,
    "expire_micros": np.int64,
    "event_day": np.int32,
    "supersede_micros": np.int64,
    "importance": np.float32,
    "standing": np.float32,
}
DATED_PASSAGE = np.dtype([("passage", "<i4"), ("first", "<i4"), ("last", "<i4")])

_NUMBERS = np.dtype([*ENTRY_COLUMNS.items(), ("update_micros", np.int64)])
_numbers_of = attrgetter(*ENTRY_COLUMNS, "update_micros")


class Addition:
    """For the index as it stands, so it is made and applied under one hold of the write lock."""

    def __init__(self, index: "NamespaceIndex", batch: Sequence[tuple[int, IndexEntry]]) -> None:
        """The sequences that are new to the index must come in order."""
        sequences, entries = zip(*batch, strict=True)
        self.sequences: Ints = np.array(sequences)
        self.numbers = np.array(list(map(_numbers_of, entries)), _NUMBERS)
        self.speakers = [entry.speaker for entry in entries]
        self.sessions = [entry.session for entry in entries]
        self.are_turns: list[bool] = (self.numbers["kind"] == KIND_TURN).tolist()
        let_searches_pass()

        lengths, counts = _unpack([entry.passage_lengths for entry in entries], packed.LENGTH)
        offsets = counts.cumsum() - counts
        self.passage_lengths, self.passage_counts = lengths, counts
        self.term_counts = np.add.reduceat(lengths, offsets, dtype=np.int64)
        self.first_passages = firsts = len(index.row_of_passage) + offsets

        terms, counts = _unpack([entry.terms for entry in entries], packed.TERM)
        passages = offsets.repeat(counts) + terms["passage"]
        mean_length = max(index.live_terms + int(lengths.sum()), 1) / (
            index.live_passages + len(lengths)
        )
        values = posting_values(terms["count"], lengths[passages].astype(np.float32), mean_length)
        if len(lengths) > len(entries):  # The words that a text lacks come last, in passage 0.
            order = passages.argsort(kind="stable")
            terms, passages, values = terms[order], passages[order], values[order]
        self.terms = index.terms.plus(terms["key"], passages + len(index.row_of_passage), values)
        let_searches_pass()

        keys, counts = _unpack([entry.entities for entry in entries], packed.HASH)
        self.entities = index.entities.plus(keys, firsts.repeat(counts))
        keys, counts = _unpack([entry.labels for entry in entries], packed.HASH)
        self.labels = index.labels.plus(keys, firsts.repeat(counts))
        pairs, counts = _unpack([entry.numbers for entry in entries], packed.NUMBER)
        self.compared = index.numbers.plus(pairs["key"], firsts.repeat(counts), pairs["value"])
        ranges, counts = _unpack([entry.day_ranges for entry in entries], packed.DAY_RANGE)
        self.dates = np.empty(len(ranges), DATED_PASSAGE)
        self.dates["passage"] = firsts.repeat(counts)
        self.dates["first"], self.dates["last"] = ranges["first"], ranges["last"]
        let_searches_pass()
        self.assertions = index.assertions.prepare(batch)


def _unpack(fields: list[bytes], dtype: np.dtype[Any]) -> tuple[NDArray[Any], Ints]:
    """The items of all the fields, and how many each field held."""
    sizes = np.fromiter(map(len, fields), np.int64, len(fields))
    return np.frombuffer(b"".join(fields), dtype), sizes // dtype.itemsize
