"""The server's vector search against exact search, which is computed a block at a time."""

from collections.abc import AsyncIterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rearview.v1.memory_service_pb2 import ListRequest, ListResponse
from rearview_server.bench.load.block import BLOCK
from rearview_server.bench.load.calls import hit_ids, search_call
from rearview_server.bench.load.connection import Connection
from rearview_server.bench.load.corpus import Corpus, Query, buckets_in, memory_id, share_filter
from rearview_server.bench.load.geometry import Vectors

HITS = 10
_KEPT = 2 * HITS  # Room for those that tie with the last.
_TIE = 1e-6


class ExactSearch:
    """The best memories for each query, among those added so far."""

    def __init__(self, queries: Sequence[Query]) -> None:
        self.queries = queries
        self._vectors = np.array([query.vector for query in queries])
        self._scores = np.empty((len(queries), 0), np.float32)
        self._ids = np.empty((len(queries), 0), object)

    def add(self, ids: NDArray[np.object_], vectors: Vectors) -> None:
        scores = np.hstack([self._scores, self._vectors @ vectors.T])
        every_id = np.hstack([self._ids, np.broadcast_to(ids, (len(scores), len(ids)))])
        if scores.shape[1] > _KEPT:
            best = np.argpartition(-scores, _KEPT)[:, :_KEPT]
            scores, every_id = (np.take_along_axis(it, best, 1) for it in (scores, every_id))
        self._scores, self._ids = scores, every_id

    def recall(self, answers: Sequence[Sequence[str]]) -> float | None:
        """The share of the true top 10 in the answers. None if no memory was added."""
        wanted = min(HITS, self._scores.shape[1])
        if not wanted:
            return None
        found = 0
        for scores, ids, answer in zip(self._scores, self._ids, answers, strict=True):
            right = set(ids[scores >= np.sort(scores)[-wanted] - _TIE])
            found += min(wanted, len(right.intersection(answer[:HITS])))
        return found / (wanted * len(answers))

    async def recall_of(self, connection: Connection, namespace: str, share: float) -> float | None:
        calls = (search_call(namespace, query, "vector", share) for query in self.queries)
        return self.recall([hit_ids(await connection.send(call)) for call in calls])


def exact_in_corpus(
    corpus: Corpus, positions: range, shares: Sequence[float], count: int
) -> list[ExactSearch]:
    """For each filter's share, that many queries of its own."""
    queries = corpus.queries(count * len(shares), positions)
    searches = [ExactSearch(queries[n :: len(shares)]) for n in range(len(shares))]
    for start in range(positions.start, positions.stop, BLOCK):
        stop = min(start + BLOCK, positions.stop)
        ids = np.array([memory_id(position) for position in range(start, stop)], object)
        vectors, buckets = corpus.vectors(start, stop), corpus.buckets(start, stop)
        for search, share in zip(searches, shares, strict=True):
            passing = buckets < buckets_in(share)
            search.add(ids[passing], vectors[passing])
    return searches


async def exact_in_server(
    connection: Connection, namespace: str, share: float, count: int, seed: int
) -> ExactSearch | None:
    """For vectors that the server made, which are read back. A query is a blend of three."""
    search = None
    async for ids, vectors in _stored(connection, namespace, share):
        if search is None:
            picks = np.random.RandomState(seed).randint(len(vectors), size=(3, count))
            blends = vectors[picks[0]] + (vectors[picks[1]] + vectors[picks[2]]) / 2
            search = ExactSearch([Query("", blend, -1) for blend in blends])
        search.add(ids, vectors)
    return search


async def _stored(
    connection: Connection, namespace: str, share: float
) -> AsyncIterator[tuple[NDArray[np.object_], Vectors]]:
    request = ListRequest(namespace=namespace, page_size=BLOCK, include_vectors=True)
    if share < 1:
        request.filter.CopyFrom(share_filter(share))
    while True:
        page = ListResponse.FromString(await connection.ask("List", request))
        if memories := [memory for memory in page.memories if memory.vector]:
            vectors = np.array([memory.vector[:] for memory in memories], np.float32)
            ids = np.array([memory.id for memory in memories], object)
            yield ids, vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token
