"""The corpus as calls that are ready to send."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from rearview.v1.job_pb2 import JOB_STATE_SUCCEEDED, JobState
from rearview.v1.memory_service_pb2 import ReflectRequest, ReflectResponse, WriteResponse
from rearview.v1.search_pb2 import (
    QUERY_TYPE_KEYWORD,
    QUERY_TYPE_VECTOR,
    SearchRequest,
    SearchResponse,
)
from rearview_server.bench.load.connection import Call
from rearview_server.bench.load.corpus import Corpus, Query, share_filter

SORTS = ("text", "vector", "hybrid")
_MADE_AT_A_TIME = 128


def search_call(
    namespace: str, query: Query, sort: str, filter_share: float = 1, must_hit: bool = False
) -> Call:
    request = SearchRequest(namespace=namespace)
    if sort == "text":
        request.query = query.text
    else:
        request.queries.add(type=QUERY_TYPE_VECTOR, vector=query.vector.tolist())
    if sort == "hybrid":
        request.queries.add(type=QUERY_TYPE_KEYWORD, text=query.text)
    if filter_share < 1:
        request.filter.CopyFrom(share_filter(filter_share))
    return Call("Search", namespace, request.SerializeToString(), _no_hits if must_hit else None)


def write_call(corpus: Corpus, namespace: str, positions: range, vectors: bool) -> Call:
    request = corpus.write_request(namespace, positions.start, positions.stop, vectors)
    return Call("Write", namespace, request, _write_fault)


def write_calls(corpus: Corpus, namespace: str, positions: range, vectors: bool) -> Iterator[Call]:
    """In batches that suit a bulk ingest."""
    batch = bulk_batch(vectors)
    for start in range(0, len(positions), batch):
        yield write_call(corpus, namespace, positions[start : start + batch], vectors)


def batch_count(memories: int, vectors: bool) -> int:
    return -(-memories // bulk_batch(vectors))


def reflect_call(corpus: Corpus, namespace: str, positions: range, vectors: bool) -> Call:
    """Stores the turns as one session, and waits for the job that reflects on it."""
    session = f"reflected-{positions.start}"
    request = ReflectRequest(namespace=namespace, session_id=session, wait=True)
    for turn in corpus.memories(positions.start, positions.stop, vectors):
        turn.id, turn.session_id = f"r{turn.id}", session
        request.turns.append(turn)
    return Call("Reflect", namespace, request.SerializeToString(), job_fault)


def hit_ids(reply: bytes) -> list[str]:
    return [hit.memory.id for hit in SearchResponse.FromString(reply).hits]


def job_fault(reply: bytes) -> str:
    state = ReflectResponse.FromString(reply).job.state
    return "" if state == JOB_STATE_SUCCEEDED else JobState.Name(state)


def bulk_batch(vectors: bool) -> int:
    return 500 if vectors else 50


def _no_hits(reply: bytes) -> str:
    return "" if SearchResponse.FromString(reply).hits else "NO_HITS"


def _write_fault(reply: bytes) -> str:
    # Such as vectors left for later: the Write did less than the work that is being measured.
    return "WRITE_WARNING" if WriteResponse.FromString(reply).warnings else ""


class Supply:
    """Calls made ahead, each sent once. Should they run out, more are made on the way."""

    def __init__(self, make: Callable[[int, bool], Sequence[Call]]) -> None:
        """`make` takes how many, and whether callers are waiting for them."""
        self._make = make
        self._ready: deque[Call] = deque()
        self.made_late = 0

    def prepare(self, count: float) -> None:
        if (missing := int(count) + 1 - len(self._ready)) > 0:
            self._ready += self._make(missing, False)
        self.made_late = 0

    def upcoming(self, count: int) -> list[Call]:
        return list(islice(self._ready, count))

    def __iter__(self) -> Iterator[Call]:
        return self

    def __next__(self) -> Call:
        if not self._ready:
            self._ready += self._make(_MADE_AT_A_TIME, True)
            self.made_late += _MADE_AT_A_TIME
        return self._ready.popleft()
