"""What a load test asks of a server, and the calls that make it up."""

import random
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rearview_server.bench.load.block import BLOCK
from rearview_server.bench.load.calls import reflect_call, search_call, write_call, write_calls
from rearview_server.bench.load.connection import Call
from rearview_server.bench.load.corpus import Corpus

RPCS = ("Search", "Write", "Reflect")
_TURNS_A_REFLECT = 10


@dataclass(frozen=True, slots=True)
class Plan:
    """The options of `rearview bench load`, which docs/load-testing.md describes."""

    memories: int
    namespaces: int
    mix: Mapping[str, float]
    search: str
    filter_share: float
    batch: int
    turn_share: float
    dimension: int
    seed: int
    callers: int
    rate: float | None
    max_in_flight: int
    seconds: float
    warm_up: float
    timeout: float
    recall_queries: int

    @property
    def brings_vectors(self) -> bool:
        return self.search != "text"

    @property
    def memories_a_call(self) -> float:
        """A search counts as one, since its request is about as large."""
        sizes = {"Search": 1, "Write": self.batch, "Reflect": _TURNS_A_REFLECT}
        return sum(share * sizes[rpc] for rpc, share in self.mix.items())


class Workload:
    """Each namespace starts with its own stretch of the corpus. Later Writes take what follows."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.corpus = Corpus(plan.seed, plan.dimension, plan.turn_share)
        self._turns = Corpus(plan.seed + 1, plan.dimension, turn_share=1)
        self.prefix = f"bench/{secrets.token_hex(8)}/"
        self.namespaces = [f"{self.prefix}{number}" for number in range(plan.namespaces)]
        self._chance = random.Random(plan.seed)
        self._filled = self._written = plan.memories * plan.namespaces
        self._reflected = 0

    def positions(self, namespace: int) -> range:
        return range(namespace * self._plan.memories, (namespace + 1) * self._plan.memories)

    def filling(self) -> Iterator[Call]:
        for number, name in enumerate(self.namespaces):
            positions = self.positions(number)
            yield from write_calls(self.corpus, name, positions, self._plan.brings_vectors)

    def calls(self, count: int, in_a_hurry: bool) -> list[Call]:
        mix = self._plan.mix
        rpcs = self._chance.choices(list(mix), list(mix.values()), k=count)
        searches = iter(self._searches(rpcs.count("Search"), in_a_hurry))
        makers = {"Search": searches.__next__, "Write": self._write, "Reflect": self._reflect}
        return [makers[rpc]() for rpc in rpcs]

    def _searches(self, count: int, in_a_hurry: bool) -> list[Call]:
        plan, among = self._plan, range(self._filled)
        if in_a_hurry:  # Each block that the queries touch takes milliseconds to make.
            first = self._chance.choice(among) // BLOCK * BLOCK
            among = among[first : first + BLOCK]
        return [
            search_call(
                self.namespaces[query.source // plan.memories],
                query,
                plan.search,
                plan.filter_share,
            )
            for query in self.corpus.queries_about(self._chance.choices(among, k=count))
        ]

    def _write(self) -> Call:
        positions = range(self._written, self._written + self._plan.batch)
        self._written = positions.stop
        namespace = self._chance.choice(self.namespaces)
        return write_call(self.corpus, namespace, positions, self._plan.brings_vectors)

    def _reflect(self) -> Call:
        positions = range(self._reflected, self._reflected + _TURNS_A_REFLECT)
        self._reflected = positions.stop
        namespace = self._chance.choice(self.namespaces)
        return reflect_call(self._turns, namespace, positions, self._plan.brings_vectors)
