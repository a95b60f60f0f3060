"""Turns the reply of Explore into the client's types."""

from datetime import UTC

from rearview._decode_memory import claim, optional_time, stored_memories
from rearview._graph import ClaimCondition, Entity, Graph, Relation
from rearview.v1 import explore_pb2 as pb


def graph(reply: pb.ExploreResponse) -> Graph:
    return Graph(
        entities=[_entity(item) for item in reply.entities],
        relations=[_relation(item) for item in reply.relations],
        memories=stored_memories(reply.memories),
        conditions=[_condition(item) for item in reply.conditions],
        truncated=reply.truncated,
        stale=reply.stale,
        warnings=list(reply.warnings),
    )


def _entity(message: pb.Entity) -> Entity:
    return Entity(
        name=message.name,
        aliases=list(message.aliases),
        hops=message.hops,
        namespace=message.namespace,
    )


def _relation(message: pb.Relation) -> Relation:
    return Relation(
        claim=claim(message.claim),
        memory_id=message.memory_id,
        namespace=message.namespace,
        event_time=message.event_time.ToDatetime(UTC),
    )


def _condition(message: pb.ClaimCondition) -> ClaimCondition:
    return ClaimCondition(
        message.attribute or None,
        message.value or None,
        text=message.text or None,
        start_time=optional_time(message, "start_time"),
        end_time=optional_time(message, "end_time"),
        absent=message.absent,
    )
