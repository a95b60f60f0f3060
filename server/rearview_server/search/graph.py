"""The entity graph of a corpus. Its edges are the claims of the memories that are current."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from rearview_server.index.assertions import Held, Manner
from rearview_server.index.entries import entity_hash
from rearview_server.search.corpus import Corpus, Part
from rearview_server.text.statements import USER

_USER = entity_hash(USER)
_MOST_ALIASES = 32

Node = tuple[int, Part | None]
"""An entity's hash. Names join across namespaces, but the nameless user of each is another."""


class Edge(NamedTuple):
    part: Part
    held: Held

    @property
    def subject(self) -> Node:
        return _node(self.held.assertion.subject, self.part)

    @property
    def value(self) -> Node:
        return _node(self.held.assertion.value_as_entity, self.part)

    @property
    def attribute(self) -> int:
        return self.held.assertion.attribute

    @property
    def row(self) -> int:
        return self.part.row_of(self.held.sequence)


@dataclass(slots=True)
class Walk:
    distances: dict[Node, int] = field(default_factory=dict)
    """The nearest first."""
    edges: dict[Edge, None] = field(default_factory=dict)
    is_cut: bool = False


class Graph:
    def __init__(self, corpus: Corpus) -> None:
        self._parts = corpus.parts
        self._is_current = corpus.current

    def edges(self) -> Iterator[Edge]:
        for part in self._parts:
            yield from self._current(part, list(part.index.assertions.claims()))

    def edges_at(self, node: Node, aliases_only: bool = False) -> Iterator[Edge]:
        entity, only = node
        for part in self._parts if only is None else [only]:
            assertions = part.index.assertions
            claims = assertions.aliases_of(entity) if aliases_only else assertions.claims_on(entity)
            yield from self._current(part, claims)

    def knows(self, entity: int) -> bool:
        return any(True for _ in self.edges_at((entity, None)))

    def names_of(self, node: Node) -> Walk:
        """The node and its aliases."""
        return self._walk([node], 0, _MOST_ALIASES, ())

    def walk(
        self, entities: Iterable[int], hops: int, limit: int, attributes: Collection[int] = ()
    ) -> Walk:
        """Breadth first, in both directions. An alias is no step, and a denial leads nowhere."""
        starts = dict.fromkeys(_node(it, part) for it in entities for part in self._parts)
        return self._walk(list(starts), hops, limit, attributes)

    def _walk(self, starts: list[Node], hops: int, limit: int, attributes: Collection[int]) -> Walk:
        walk, queue = Walk(), deque((node, 0, True) for node in starts)
        passed: set[Node] = set()
        while queue:
            node, distance, leads_on = queue.popleft()
            if node not in walk.distances and len(walk.distances) == limit:
                walk.is_cut = True
                break
            walk.distances.setdefault(node, distance)
            if not leads_on or node in passed:
                continue
            passed.add(node)
            for edge in self.edges_at(node, aliases_only=distance >= hops):
                other, assertion = (
                    edge.value if edge.subject == node else edge.subject,
                    edge.held.assertion,
                )
                if assertion.is_alias:
                    queue.appendleft((other, distance, True))
                elif not attributes or edge.attribute in attributes:
                    queue.append((other, distance + 1, not assertion.has(Manner.DENIES)))
                else:
                    continue
                walk.edges[edge] = None
        return walk

    def _current(self, part: Part, claims: Collection[Held]) -> Iterator[Edge]:
        if claims:
            rows = part.start + part.index.rows_of([held.sequence for held in claims])
            for held, is_current in zip(claims, self._is_current[rows].tolist(), strict=True):
                if is_current:
                    yield Edge(part, held)


def _node(entity: int, part: Part) -> Node:
    return entity, part if entity == _USER else None
