"""Builds a namespace's index from the store, and from its saved graph if that still serves."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from rearview_server.index.arrays import Ints
from rearview_server.index.graph_files import GraphFiles, SavedGraph
from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.index.vector_rows import VectorRows
from rearview_server.storage.ledger import Ledger
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import NamespaceRecord

_ROWS_PER_BATCH = 8192
# A graph cannot drop a vector. Once fewer than this share of them are live, build a new one.
_LEAST_LIVE_SHARE = 0.6


def load_index(
    record: NamespaceRecord, stored: NamespaceReader, graph_files: GraphFiles
) -> NamespaceIndex:
    index = NamespaceIndex()
    entries, counts = stored.entries(), []
    while batch := list(islice(entries, _ROWS_PER_BATCH)):
        index.put_entries(batch)
        counts += [entry.vector_count for _, entry in batch]
    missing = np.array(counts, np.int64)
    if uses := {sequence: use.micros for sequence, use in Ledger(stored).uses()}:
        index.mark_retrieved(index.rows_of(list(uses)), list(uses.values()))

    saved = graph_files.read(record.incarnation)
    if saved is not None and not _adopt_graph(index, saved, missing):
        graph_files.remove(record.incarnation)
    for rows in _batches(np.flatnonzero(missing)):
        vectors = stored.vectors(index.sequence.values[rows].tolist())
        assert vectors is not None
        index.add_vectors(rows, missing[rows], vectors)
    return index


def _adopt_graph(index: NamespaceIndex, saved: SavedGraph, missing: Ints) -> bool:
    """Uses the graph's vectors for the rows whose version it holds, which then miss none."""
    if not len(index):
        return False
    sequences, versions = saved.owners.T
    rows = index.sequence.values.searchsorted(sequences).clip(max=len(index) - 1)
    is_live = (index.sequence.values[rows] == sequences) & (index.version.values[rows] == versions)
    if is_live.mean() < _LEAST_LIVE_SHARE:
        return False
    index.vectors = VectorRows(saved.graph.d, saved.graph)
    index.vectors.grow_to(len(index))
    held, firsts = np.unique(rows[is_live], return_index=True)
    for some, slots in zip(_batches(held), _batches(np.flatnonzero(is_live)[firsts]), strict=True):
        index.vectors.assign(some, slots, missing[some])
    missing[held] = 0
    return True


def _batches(items: Ints) -> Iterator[Ints]:
    for start in range(0, len(items), _ROWS_PER_BATCH):
        yield items[start : start + _ROWS_PER_BATCH]
