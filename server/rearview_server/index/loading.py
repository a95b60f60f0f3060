"""Builds a namespace's index: from its saved one and the changes since, or else from the store."""

import logging
from collections.abc import Iterable
from itertools import islice

import numpy as np

from rearview_server.clock import micros_of
from rearview_server.errors import CallError
from rearview_server.index.arrays import Arrays
from rearview_server.index.index_files import IndexFiles
from rearview_server.index.namespace_index import NamespaceIndex
from rearview_server.precedence import giving_way, let_searches_pass
from rearview_server.storage.ledger import Ledger
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import IndexEntry, NamespaceRecord
from rearview_server.telemetry import stages

log = logging.getLogger(__name__)

_ROWS_PER_BATCH = 2048
_STAMP = "stamp"


class IndexLoader:
    def __init__(self, files: IndexFiles, exact_vectors: int) -> None:
        self.files = files
        self.exact_vectors = exact_vectors

    @stages.INDEX_LOAD.timed
    def load(self, record: NamespaceRecord, stored: NamespaceReader) -> NamespaceIndex:
        with giving_way():
            index = self._from_file(record, stored)
            if index is None:
                index = NamespaceIndex(self.exact_vectors)
                _put(index, stored, stored.entries())
            recall_uses(index, stored)
        return index

    def _from_file(self, record: NamespaceRecord, stored: NamespaceReader) -> NamespaceIndex | None:
        if (arrays := self.files.read(record.incarnation)) is None:
            return None
        index = NamespaceIndex(self.exact_vectors)
        try:
            index.restore(arrays)
            revision, micros, vector_set = arrays[_STAMP].tolist()
            is_current = vector_set == record.vector_set
            changed = changed_since(revision, micros, record, stored) if is_current else None
        except CallError:  # A cluster's log is out of reach, which is no fault of the file's.
            return None
        except Exception as error:  # As when another version of FAISS wrote it.
            log.warning("A saved index cannot be used, so it will be built again: %r", error)
            changed = None
        del arrays  # Or the columns could not let go of them as they grow.
        # A namespace that was emptied may since have taken vectors of another length.
        fits = index.vectors.dimension in (0, record.info.dimension)
        if changed is not None and fits and len(changed) <= record.info.memory_count:
            catch_up(index, stored, changed)
            if not index.is_mostly_dead():
                log.info("Loaded a saved index, and %d later changes", len(changed))
                return index
        self.files.remove(record.incarnation)
        return None


def stamped(arrays: Arrays, record: NamespaceRecord) -> Arrays:
    info = record.info
    stamp = [info.revision, micros_of(info.update_time), record.vector_set]
    return arrays | {_STAMP: np.array(stamp)}


def recall_uses(index: NamespaceIndex, stored: NamespaceReader) -> None:
    uses = Ledger(stored).uses()
    while some := {sequence: use.micros for sequence, use in islice(uses, _ROWS_PER_BATCH)}:
        index.mark_retrieved(index.rows_of(list(some)), list(some.values()))


def changed_since(
    revision: int, micros: int, record: NamespaceRecord, stored: NamespaceReader
) -> list[int] | None:
    """Sequences, in order. None if the log no longer tells, or the store has another history."""
    if revision >= record.info.revision:
        is_same = (revision, micros) == (record.info.revision, micros_of(record.info.update_time))
        return [] if is_same else None
    if (own := stored.log_part(revision, 0)) is not None and own.micros != micros:
        return None
    changed: set[int] = set()
    for part in stored.log_from(revision + 1):
        changed.update((change.sequence for change in part.changes), part.unseen_sequences)
        revision += part.is_last
    if revision < record.info.revision:
        return None
    return sorted(changed - {0})  # A change of settings names none.


def catch_up(index: NamespaceIndex, stored: NamespaceReader, changed: list[int]) -> None:
    entries = ((sequence, stored.entry(sequence)) for sequence in changed)
    existing = set(stored.existing(changed))
    index.remove(index.known_rows([sequence for sequence in changed if sequence not in existing]))
    _put(index, stored, (it for it in entries if it[0] in existing))


def _put(
    index: NamespaceIndex, stored: NamespaceReader, entries: Iterable[tuple[int, IndexEntry]]
) -> None:
    entries = iter(entries)
    while batch := list(islice(entries, _ROWS_PER_BATCH)):
        vectors = stored.vectors(sequence for sequence, entry in batch if entry.vector_count)
        index.prepare_puts(batch, vectors)()
        let_searches_pass()
