"""Builds and saves the HNSW graphs of large namespaces, in the background."""

import logging
import threading
from weakref import WeakSet

import faiss

from rearview_server.background import BackgroundLoop
from rearview_server.index.graph_files import GraphFiles, SavedGraph
from rearview_server.index.namespaces import OpenNamespace
from rearview_server.index.vector_rows import VectorRows
from rearview_server.storage.database import Database

log = logging.getLogger(__name__)

# Adding to a graph shuts its readers out, so it is done a few milliseconds at a time.
_VECTORS_PER_STEP = 16
_UNSAVED_SHARE = 0.1


class GraphBuilder:
    def __init__(self, database: Database, files: GraphFiles, threshold: int) -> None:
        self.loop = BackgroundLoop("graph-builder", self._build_next)
        self._database = database
        self._files = files
        self._threshold = threshold
        self._lock = threading.Lock()
        self._due: WeakSet[OpenNamespace] = WeakSet()

    def notice(self, namespace: OpenNamespace) -> None:
        if self._backlog(namespace) is not None:
            with self._lock:
                self._due.add(namespace)
            self.loop.wake()

    def _backlog(self, namespace: OpenNamespace) -> VectorRows | None:
        """The namespace's vectors, if enough of them are outside its graph."""
        index = namespace.index
        vectors = None if index is None else index.vectors
        if vectors is None or vectors.live_count < self._threshold:
            return None
        outside = len(vectors.faiss) - vectors.faiss.graph_size
        return vectors if outside > self._threshold // 20 else None

    def _build_next(self) -> float | None:
        with self._lock:
            if not self._due:
                return None
            namespace = self._due.pop()
        with namespace.gate.shared():
            vectors, record = self._backlog(namespace), namespace.record
            if vectors is None or record is None:
                return 0
            # Between commits, so that a saved graph never holds part of a memory.
            target = len(vectors.faiss)
        faiss.omp_set_num_threads(1)
        while (missing := target - vectors.faiss.graph_size) > 0:
            with namespace.gate.exclusive():
                if self.loop.stopping or not _is_current(namespace, vectors):
                    return 0
                vectors.faiss.extend_graph(min(missing, _VECTORS_PER_STEP))
        if target - vectors.saved_count > _UNSAVED_SHARE * target:
            self._save(namespace, vectors, record.incarnation)
        return 0

    def _save(self, namespace: OpenNamespace, vectors: VectorRows, incarnation: bytes) -> None:
        with namespace.gate.shared():
            if namespace.index is None or not _is_current(namespace, vectors):
                return
            saved = SavedGraph(vectors.faiss.graph, namespace.index.graph_owners())
        try:
            # Only this thread changes the graph, so it needs no lock to read it.
            self._files.write_draft(incarnation, saved)
            # After a power cut, the graph must not hold a version that the store has lost.
            self._database.sync()
            with namespace.gate.shared():
                if _is_current(namespace, vectors):
                    self._files.publish_draft(incarnation)
                    vectors.saved_count = len(saved.owners)
                    log.info("Saved a graph of %d vectors", vectors.saved_count)
        finally:
            self._files.remove_draft(incarnation)


def _is_current(namespace: OpenNamespace, vectors: VectorRows) -> bool:
    return namespace.index is not None and namespace.index.vectors is vectors
