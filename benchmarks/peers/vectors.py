"""Measures filtered vector search: queries a second, and recall against exact search."""

import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from itertools import count
from statistics import fmean
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from benchmarks.peers.processes import idle_cpu_seconds, resident_mb
from benchmarks.peers.recall import LIMIT
from rearview_server.bench.load.corpus import Corpus, buckets_in, memory_id

SHARES = (1.0, 0.1, 0.01)
"""Of the vectors that pass the filter. 1 means no filter."""

_WARM_UPS = 16
_MOST_QUERIES = 6000

Search = Callable[[bytes], list[str]]
"""Sends an encoded request, and returns the ids in the decoded reply."""


class Session(Protocol):
    """A store that is running."""

    pids: Sequence[int]

    def request(self, vector: NDArray[np.float32], share: float) -> bytes: ...

    def caller(self) -> AbstractContextManager[Search]: ...


class Store(Protocol):
    name: str
    versions: dict[str, str]
    configuration: str

    def sessions(self, corpus: Corpus, size: int) -> Generator[tuple[int | None, Session]]:
        """Loads the corpus, then serves it with each ef_search, or once if it has none."""


@dataclass(frozen=True, slots=True)
class Row:
    name: str
    ef_search: int | None
    share: float
    queries: int
    recall: float
    queries_per_second: float
    cpu_ms_per_search: float
    resident_mb: int


class Workload:
    """A trial lasts `seconds`, or until the first `judged` queries, which give the recall, end."""

    def __init__(self, size: int, judged: int, seconds: float, callers: int, seed: int) -> None:
        self.size, self.judged, self.seconds, self.callers = size, judged, seconds, callers
        # Turns would set off reflection, which adds memories that only one store has.
        self.corpus = corpus = Corpus(seed, turn_share=0)
        vectors, buckets = corpus.vectors(0, size), corpus.buckets(0, size)
        self.warm_ups, self.queries, self.nearest = {}, {}, {}
        for share in SHARES:
            drawn = corpus.queries(_WARM_UPS + max(judged, _MOST_QUERIES), range(size))
            queries = np.stack([query.vector for query in drawn])
            self.warm_ups[share], self.queries[share] = queries[:_WARM_UPS], queries[_WARM_UPS:]
            passing = np.flatnonzero(buckets < buckets_in(share))
            cosines = self.queries[share][:judged] @ vectors[passing].T
            best = (passing[np.argsort(-row)[:LIMIT]] for row in cosines)
            self.nearest[share] = [set(map(memory_id, positions)) for positions in best]


def measure(store: Store, work: Workload) -> list[Row]:
    rows = []
    requests: dict[float, list[bytes]] = {}  # Encoded once, before any clock starts.
    with closing(store.sessions(work.corpus, work.size)) as sessions:
        for ef_search, session in sessions:
            for share in SHARES:
                if share not in requests:
                    requests[share] = [session.request(it, share) for it in work.queries[share]]
                rows.append(_trial(store.name, ef_search, session, share, requests[share], work))
    return rows


def _trial(
    name: str,
    ef_search: int | None,
    session: Session,
    share: float,
    requests: list[bytes],
    work: Workload,
) -> Row:
    warm_ups = [session.request(vector, share) for vector in work.warm_ups[share]]
    _ask(session, warm_ups, work.callers, least=len(warm_ups), seconds=0)
    before = idle_cpu_seconds(session.pids)
    started = time.perf_counter()
    answers = _ask(session, requests, work.callers, work.judged, work.seconds)
    seconds = time.perf_counter() - started
    cpu = idle_cpu_seconds(session.pids) - before
    recall = fmean(
        len(nearest.intersection(answers[place])) / len(nearest)
        for place, nearest in enumerate(work.nearest[share])
    )
    rate, cpu_ms = len(answers) / seconds, 1000 * cpu / len(answers)
    return Row(
        name, ef_search, share, len(answers), recall, rate, cpu_ms, resident_mb(session.pids)
    )


def _ask(
    session: Session, requests: list[bytes], callers: int, least: int, seconds: float
) -> dict[int, list[str]]:
    """Each caller sends the next unsent request as soon as its last is answered."""
    answers: dict[int, list[str]] = {}
    places, deadline = count(), time.perf_counter() + seconds

    def call() -> None:
        with session.caller() as search:
            for place in places:
                if place >= len(requests) or (place >= least and time.perf_counter() > deadline):
                    return
                answers[place] = search(requests[place])

    with ThreadPoolExecutor(callers) as pool:
        try:
            for caller in [pool.submit(call) for _ in range(callers)]:
                caller.result()
        finally:
            least, deadline = 0, 0  # After a failure or Ctrl-C, the other callers stop too.
    return answers
