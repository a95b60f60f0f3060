"""Explore."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from rearview.v1.explore_pb2 import Entity, ExploreRequest, ExploreResponse, Relation
from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import Memory
from rearview.v1.trace_pb2 import ACTION_EXPLORE
from rearview_server.clock import micros_of, now_micros
from rearview_server.errors import invalid, quote
from rearview_server.index.entries import entity_hash
from rearview_server.index.tracer import Retrieval, Retrieved
from rearview_server.replies import ReplyBudget
from rearview_server.resources import Resources
from rearview_server.search.claim_conditions import ClaimTest, read_conditions
from rearview_server.search.corpus import Corpus
from rearview_server.search.graph import Edge, Graph, Node, Walk
from rearview_server.search.use import note_retrieval
from rearview_server.storage.entries import hash_of
from rearview_server.text.statements.attributes import read_attribute
from rearview_server.text.zones import parse_time_zone
from rearview_server.validation.explorations import MOST_CONDITIONS, check_exploration

_DEFAULT_ENTITIES = 100
_MOST_WALKED = 20_000
_MOST_RELATIONS = 5000


def explore(resources: Resources, request: ExploreRequest) -> ExploreResponse:
    check_exploration(request, resources.limits)
    now = now_micros()
    as_of = micros_of(request.as_of) if request.HasField("as_of") else None
    reply = ExploreResponse(conditions=request.conditions)
    if request.query.strip():
        _read_query(resources, request, now if as_of is None else as_of, reply)
    with resources.namespaces.searching(request.namespace, *request.shared_namespaces) as views:
        if views:
            conditions = Filter(include_archived=request.include_archived)
            corpus = Corpus(views, conditions, now, as_of, resources.policy)
            used = _Exploration(corpus, request, reply).run()
            if not request.peek:
                retrieved = [
                    Retrieved(edge.part.name, memory.id, edge.held.sequence, memory.version)
                    for edge, memory in zip(used, reply.memories, strict=True)
                ]
                words = request.query or " | ".join(request.entities)
                retrieval = Retrieval(request.namespace, ACTION_EXPLORE, "", words)
                note_retrieval(resources, views, retrieval, retrieved)
    return reply


def _read_query(
    resources: Resources, request: ExploreRequest, now: int, reply: ExploreResponse
) -> None:
    record = resources.namespaces.open(request.namespace).record
    zone = parse_time_zone(request.time_zone or (record.info.settings.time_zone if record else ""))
    reference = micros_of(request.reference_time) if request.HasField("reference_time") else now
    read = list(read_conditions(request.query, reference, zone))
    if not 0 < len(read) <= MOST_CONDITIONS:
        raise invalid(
            "query",
            f"must hold from 1 to {MOST_CONDITIONS} conditions, such as 'who lives in Leeds and"
            f" likes tea', but holds {len(read)}",
        )
    reply.conditions.extend(read)


class _Exploration:
    def __init__(self, corpus: Corpus, request: ExploreRequest, reply: ExploreResponse) -> None:
        self._corpus, self._request, self._reply = corpus, request, reply
        self._graph = Graph(corpus)
        self._attributes = {hash_of(read_attribute(name).key) for name in request.attributes}
        self._limit = request.limit or _DEFAULT_ENTITIES
        self._memory = cache(self._read)

    def run(self) -> list[Edge]:
        """Fills the reply, and returns the edges that are in it."""
        walk = self._walk() if self._request.entities else self._whole()
        self._reply.truncated = walk.is_cut
        if not self._reply.conditions:
            nodes = self._distinct(walk.distances)
            shown = {name for node in nodes for name in self._graph.names_of(node).distances}
            edges = [it for it in walk.edges if it.subject in shown and it.value in shown]
        else:
            nodes, edges = self._meeting_conditions(walk)
        return self._fill({node: walk.distances[node] for node in nodes}, edges)

    def _walk(self) -> Walk:
        request, known = self._request, []
        for name in request.entities:
            if self._graph.knows(entity_hash(name)):
                known.append(entity_hash(name))
            else:
                self._reply.warnings.append(
                    f"No claim names {quote(name)}. Reflect makes claims from turns and notes."
                )
        hops = request.hops if request.HasField("hops") else 1
        walk = self._graph.walk(known, hops, _MOST_WALKED, self._attributes)
        # Each namespace's own user is a start, whether or not it has one.
        walk.distances = {
            it: far for it, far in walk.distances.items() if any(self._graph.edges_at(it))
        }
        return walk

    def _whole(self) -> Walk:
        wanted = self._attributes
        edges = [it for it in self._graph.edges() if not wanted or it.attribute in wanted]
        nodes = Counter(edge.subject for edge in edges)
        if not self._reply.conditions:
            nodes.update(edge.value for edge in edges)
        return Walk({node: 0 for node, _ in nodes.most_common()}, dict.fromkeys(edges))

    def _distinct(self, nodes: Iterable[Node]) -> list[Node]:
        """One node for each entity, whatever its aliases, up to the limit."""
        kept: list[Node] = []
        seen: set[Node] = set()
        for node in nodes:
            if node not in seen:
                if len(kept) == self._limit:
                    self._reply.truncated = True
                    break
                seen.update(self._graph.names_of(node).distances)
                kept.append(node)
        return kept

    def _meeting_conditions(self, walk: Walk) -> tuple[list[Node], list[Edge]]:
        tests = list(map(ClaimTest, self._reply.conditions))
        proofs: dict[Node, list[Edge]] = {}

        def meets_all(node: Node) -> bool:
            names = self._graph.names_of(node).distances
            own = [it for name in names for it in self._graph.edges_at(name) if it.subject == name]
            proofs[node] = []
            for test in tests:
                passing = list(self._passing(test, own))
                if bool(passing) == test.condition.absent:
                    return False
                proofs[node] += passing
            return bool(own)

        nodes = self._distinct(filter(meets_all, walk.distances))
        for position, test in enumerate(tests):
            if not (
                nodes or test.condition.absent or any(self._passing(test, self._graph.edges()))
            ):
                self._reply.warnings.append(
                    f"No claim meets conditions[{position}]. See how it was read, and try the"
                    " attribute or the words that the claims use."
                )
        return nodes, list(dict.fromkeys(edge for node in nodes for edge in proofs[node]))

    def _passing(self, test: ClaimTest, edges: Iterable[Edge]) -> Iterator[Edge]:
        likely = (edge for edge in edges if test.may_pass(edge.held.assertion))
        return (edge for edge in likely if test.passes(self._memory(edge)))

    def _fill(self, distances: dict[Node, int], edges: list[Edge]) -> list[Edge]:
        reply, budget = self._reply, ReplyBudget()
        budget.admits(reply)
        for node, hops in distances.items():
            if not budget.admits(entity := self._entity(node, hops)):
                reply.truncated = True
                return []
            reply.entities.append(entity)
        for count, edge in enumerate(edges):
            memory = self._memory(edge)
            relation = Relation(
                claim=memory.claim,
                memory_id=memory.id,
                namespace=edge.part.name,
                event_time=memory.event_time,
            )
            if count == _MOST_RELATIONS or not (budget.admits(relation) and budget.admits(memory)):
                reply.truncated = True
                return edges[:count]
            reply.relations.append(relation)
            reply.memories.append(memory)
        return edges

    def _entity(self, node: Node, hops: int) -> Entity:
        aliases = self._graph.names_of(node)
        # The name that was given aliases comes before them.
        nicknames = {edge.value for edge in aliases.edges}
        nodes = sorted(aliases.distances, key=nicknames.__contains__)
        edges = [next(self._graph.edges_at(each)) for each in nodes]
        names = [
            self._memory(edge).claim.subject
            if edge.subject == each
            else self._memory(edge).claim.value
            for each, edge in zip(nodes, edges, strict=True)
        ]
        return Entity(name=names[0], aliases=names[1:], hops=hops, namespace=edges[0].part.name)

    def _read(self, edge: Edge) -> Memory:
        return self._corpus.read(edge.row)[1].memory
