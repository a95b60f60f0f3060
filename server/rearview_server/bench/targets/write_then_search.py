"""Whether a Write, or the search that follows it, costs more in a larger namespace."""

import time
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from rearview_server.bench.load.calls import hit_ids, search_call, write_call
from rearview_server.bench.load.corpus import memory_id
from rearview_server.bench.load.progress import counting
from rearview_server.bench.load.samples import percentiles
from rearview_server.bench.targets.figure import Figure, ratio
from rearview_server.bench.targets.rig import Rig, Setup, own_server

NAMESPACE = "bench/targets/large"
MOST_WRITES = 500
_ROUNDS = 5
_LEAST_FOUND = 0.9


@dataclass(slots=True)
class Side:
    """A filled namespace, and the times taken in it."""

    rig: Rig
    size: int
    writes: list[float] = field(default_factory=list)
    searches_after: list[float] = field(default_factory=list)
    searches_alone: list[float] = field(default_factory=list)
    found: int = 0

    async def take_round(self, count: int) -> None:
        corpus, first = self.rig.corpus, self.size + len(self.writes)
        new = range(first, first + count)
        writes = [write_call(corpus, NAMESPACE, range(n, n + 1), vectors=True) for n in new]
        alone, after = (
            [search_call(NAMESPACE, query, "hybrid") for query in corpus.queries_about(new)]
            for _ in range(2)
        )
        for position, write, search in zip(new, writes, after, strict=True):
            start = time.perf_counter()
            await self.rig.connection.send(write)
            written = time.perf_counter()
            reply = await self.rig.connection.send(search)
            self.searches_after.append(time.perf_counter() - written)
            self.writes.append(written - start)
            self.found += memory_id(position) in hit_ids(reply)
        for search in alone:
            start = time.perf_counter()
            await self.rig.connection.send(search)
            self.searches_alone.append(time.perf_counter() - start)

    @property
    def added_ms(self) -> float:
        """What a Write adds to a search. It is a mean, so that a rare long step counts."""
        return 1000 * (fmean(self.writes) + fmean(self.searches_after) - fmean(self.searches_alone))

    def summary(self) -> dict[str, Any]:
        return {
            "memories": self.size,
            "added_ms": self.added_ms,
            "write": percentiles(self.writes),
            "search_after": percentiles(self.searches_after),
            "search_alone": percentiles(self.searches_alone),
            "share_found_at_once": self.found / len(self.writes),
        }


async def write_then_search(setup: Setup) -> list[Figure]:
    async with own_server(setup) as small, own_server(setup) as large:
        sides = Side(small, setup.size(10_000, 20)), Side(large, setup.size(100_000, 200))
        for side in sides:
            await side.rig.fill(NAMESPACE, side.size, "hybrid")
        return [await compare(*sides)]


async def compare(small: Side, large: Side) -> Figure:
    setup = small.rig.setup
    for _ in counting(range(setup.size(_ROUNDS)), "Writing and searching"):
        for side in (small, large):
            await side.take_round(setup.size(MOST_WRITES // _ROUNDS, 10))
    is_fresh = all(side.found >= _LEAST_FOUND * len(side.writes) for side in (small, large))
    return Figure(
        f"What a Write adds to a search: at {large.size:,} ÷ at {small.size:,}",
        ratio(large.added_ms, max(small.added_ms, 0)),
        "×",
        at_most=1.5,
        details={"small": small.summary(), "large": large.summary()},
        fault="" if is_fresh else "searches missed what had just been written",
    )
