"""Turns the client's types into protobuf messages."""

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

from google.protobuf.field_mask_pb2 import FieldMask

from rearview import _values as values
from rearview._enums import Kind, Op, Role, State
from rearview._errors import invalid
from rearview._graph import ClaimCondition
from rearview._memory import Claim, Experience, Memory
from rearview._queries import Condition, EntityQuery, Filter, KeywordQuery, VectorQuery
from rearview.v1 import explore_pb2, filter_pb2, memory_pb2, search_pb2


def batch(given: object, field: str, **defaults: Any) -> list[Memory]:
    """One Memory for each string or Memory, with the defaults in its unset fields."""
    memories = []
    for item, path in values.items(given, field):
        if isinstance(item, str):
            item = Memory(item)
        elif not isinstance(item, Memory):
            raise values.wrong_type(path, "a string or a Memory", item)
        unset = {name: value for name, value in defaults.items() if getattr(item, name) is None}
        memories.append(replace(item, **unset))
    return memories


def memories(given: list[Memory], field: str) -> list[memory_pb2.Memory]:
    return [memory(item, path) for item, path in values.items(given, field)]


def memory(given: Memory, field: str) -> memory_pb2.Memory:
    return memory_pb2.Memory(
        id=values.text(given.id, f"{field}.id"),
        text=values.text(given.text, f"{field}.text"),
        kind=values.enum_name(given.kind, Kind, "KIND_", f"{field}.kind"),
        session_id=values.text(given.session_id, f"{field}.session_id"),
        speaker=values.text(given.speaker, f"{field}.speaker"),
        role=values.enum_name(given.role, Role, "ROLE_", f"{field}.role"),
        event_time=values.timestamp(given.event_time, f"{field}.event_time"),
        expire_time=values.timestamp(given.expire_time, f"{field}.expire_time"),
        tags=values.texts(given.tags, f"{field}.tags"),
        entities=values.texts(given.entities, f"{field}.entities"),
        metadata=values.struct(given.metadata, f"{field}.metadata"),
        claim=_claim(given.claim, f"{field}.claim"),
        experience=_experience(given.experience, f"{field}.experience"),
        source_ids=values.texts(given.source_ids, f"{field}.source_ids"),
        importance=values.number(given.importance, f"{field}.importance"),
        state=values.enum_name(given.state, State, "STATE_", f"{field}.state"),
        pinned=bool(given.pinned),
        vector=values.vector(given.vector, f"{field}.vector"),
    )


def change(
    id: str, changes: dict[str, Any], set_metadata: object, remove_metadata: object
) -> tuple[memory_pb2.Memory, FieldMask]:
    """The new values of an update, and the mask that names them."""
    message = memory(replace(Memory("", id=id), **changes), "memory")
    entries = values.struct(set_metadata, "set_metadata")
    keys = {*(entries.fields if entries else ()), *values.texts(remove_metadata, "remove_metadata")}
    if keys and "metadata" in changes:
        raise invalid("metadata", "cannot be given along with set_metadata or remove_metadata")
    if not keys and not changes:
        raise invalid("update_mask", "is empty: give at least one field to change")
    if entries:
        message.metadata.CopyFrom(entries)
    # Sorted, so that a repeat under the same idempotency key is the same request.
    return message, FieldMask(paths=[*changes, *(f"metadata.{key}" for key in sorted(keys))])


def _claim(given: object, field: str) -> memory_pb2.Claim | None:
    if given is None:
        return None
    if not isinstance(given, Claim):
        raise values.wrong_type(field, "a Claim", given)
    return memory_pb2.Claim(
        subject=values.text(given.subject, f"{field}.subject"),
        attribute=values.text(given.attribute, f"{field}.attribute"),
        value=values.text(given.value, f"{field}.value"),
        additive=bool(given.additive),
    )


def claim_condition(given: object, field: str) -> explore_pb2.ClaimCondition:
    if not isinstance(given, ClaimCondition):
        raise values.wrong_type(field, "a ClaimCondition", given)
    return explore_pb2.ClaimCondition(
        attribute=values.text(given.attribute, f"{field}.attribute"),
        value=values.text(given.value, f"{field}.value"),
        text=values.text(given.text, f"{field}.text"),
        start_time=values.timestamp(given.start_time, f"{field}.start_time"),
        end_time=values.timestamp(given.end_time, f"{field}.end_time"),
        absent=bool(given.absent),
    )


def _experience(given: object, field: str) -> memory_pb2.Experience | None:
    if given is None:
        return None
    if not isinstance(given, Experience):
        raise values.wrong_type(field, "an Experience", given)
    return memory_pb2.Experience(
        problem=values.text(given.problem, f"{field}.problem"),
        symptoms=values.texts(given.symptoms, f"{field}.symptoms"),
        decisions=values.texts(given.decisions, f"{field}.decisions"),
        solution=values.text(given.solution, f"{field}.solution"),
        pitfalls=values.texts(given.pitfalls, f"{field}.pitfalls"),
    )


def sub_query(given: object, field: str) -> search_pb2.SubQuery:
    message = search_pb2.SubQuery()
    match given:
        case VectorQuery(query=str(text)):
            message.type = search_pb2.QUERY_TYPE_VECTOR
            message.text = values.text(text, f"{field}.text")
        case VectorQuery():
            message.type = search_pb2.QUERY_TYPE_VECTOR
            message.vector.extend(values.vector(given.query, f"{field}.vector"))
        case KeywordQuery():
            message.type = search_pb2.QUERY_TYPE_KEYWORD
            message.text = values.text(given.text, f"{field}.text")
        case EntityQuery():
            message.type = search_pb2.QUERY_TYPE_ENTITY
            message.text = values.text(given.text, f"{field}.text")
            message.entity = values.text(given.entity, f"{field}.entity")
            message.hops = values.integer(given.hops, f"{field}.hops")
        case _:
            raise values.wrong_type(field, "a VectorQuery, KeywordQuery or EntityQuery", given)
    if (weight := values.number(given.weight, f"{field}.weight")) is not None:
        message.weight = weight
    return message


def kinds(given: object, field: str) -> list[Any]:
    return [values.enum_name(kind, Kind, "KIND_", at) for kind, at in values.items(given, field)]


def memory_filter(given: object) -> filter_pb2.Filter | None:
    if given is None:
        return None
    if not isinstance(given, Filter):
        raise values.wrong_type("filter", "a Filter", given)
    return filter_pb2.Filter(
        kinds=kinds(given.kinds, "filter.kinds"),
        session_id=values.text(given.session_id, "filter.session_id"),
        tags_any=values.texts(given.tags_any, "filter.tags_any"),
        tags_all=values.texts(given.tags_all, "filter.tags_all"),
        tags_none=values.texts(given.tags_none, "filter.tags_none"),
        entities_all=values.texts(given.entities_all, "filter.entities_all"),
        start_time=values.timestamp(given.start_time, "filter.start_time"),
        end_time=values.timestamp(given.end_time, "filter.end_time"),
        metadata=_conditions(given.metadata),
        include_archived=bool(given.include_archived),
        include_superseded=bool(given.include_superseded),
        include_expired=bool(given.include_expired),
    )


def deletion_filter(given: Filter | None) -> filter_pb2.Filter | None:
    """On the wire an empty condition is no condition, which would delete more than was meant."""
    message = memory_filter(given)
    if message is not None:
        for name in ("kinds", "session_id", "tags_any", "tags_all", "entities_all", "metadata"):
            if getattr(given, name) is not None and not getattr(message, name):
                raise invalid(f"filter.{name}", "is empty: give it a value, or leave it out")
    return message


def _conditions(given: object) -> list[filter_pb2.MetadataCondition]:
    if isinstance(given, Mapping):
        given = [Condition(key, Op.EQ, value) for key, value in given.items()]
    return [_condition(item, path) for item, path in values.items(given, "filter.metadata")]


def _condition(given: object, field: str) -> filter_pb2.MetadataCondition:
    if not isinstance(given, Condition):
        raise values.wrong_type(field, "a Condition", given)
    value = sorted(given.value, key=repr) if isinstance(given.value, Set) else given.value
    return filter_pb2.MetadataCondition(
        key=values.text(given.key, f"{field}.key"),
        op=values.enum_name(given.op, Op, "OP_", f"{field}.op"),
        value=values.json_value(value, f"{field}.value"),
    )
