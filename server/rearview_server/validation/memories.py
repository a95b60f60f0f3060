"""Checks on the memories of a request."""

import math
from collections.abc import Sequence

from google.protobuf.struct_pb2 import Struct, Value

from rearview.v1.memory_pb2 import Kind, Memory, Role, State
from rearview_server.errors import invalid, quote
from rearview_server.index.assertions import is_whole
from rearview_server.limits import MAX_METADATA_PATH_BYTES, MAX_SOURCE_IDS, Limits
from rearview_server.validation import fields


def check_memories(field: str, memories: Sequence[Memory], limits: Limits) -> None:
    fields.check_at_most(field, len(memories), limits.max_memories, "memories")
    positions: dict[str, int] = {}
    for position, memory in enumerate(memories):
        check_memory(f"{field}[{position}]", memory, limits)
        if memory.id and (first := positions.setdefault(memory.id, position)) != position:
            raise invalid(
                f"{field}[{position}].id", f"{quote(memory.id)} is also the id of {field}[{first}]"
            )


def check_memory(field: str, memory: Memory, limits: Limits) -> None:
    _check_words(field, memory, limits)
    for name in ("id", "session_id", "speaker"):
        fields.check_optional_name(f"{field}.{name}", getattr(memory, name))
    fields.check_enum(f"{field}.kind", memory.kind, Kind)
    fields.check_enum(f"{field}.role", memory.role, Role)
    fields.check_enum(f"{field}.state", memory.state, State)
    fields.check_timestamp(f"{field}.event_time", memory.event_time)
    fields.check_timestamp(f"{field}.expire_time", memory.expire_time)
    fields.check_names(f"{field}.tags", memory.tags)
    fields.check_names(f"{field}.entities", memory.entities)
    fields.check_names(f"{field}.source_ids", memory.source_ids, MAX_SOURCE_IDS)
    if not 0 <= memory.importance <= 1:
        raise invalid(f"{field}.importance", f"must be from 0 to 1, but is {memory.importance}")
    if memory.vector:
        fields.check_vector(f"{field}.vector", memory.vector)
    if memory.metadata.fields:
        _check_metadata(f"{field}.metadata", memory.metadata, limits)


def _check_words(field: str, memory: Memory, limits: Limits) -> None:
    can_be_composed = is_whole(memory.claim) or all(
        map(str.strip, (memory.experience.problem, memory.experience.solution))
    )
    if not (memory.text.strip() or can_be_composed):
        raise invalid(
            f"{field}.text",
            "must not be empty or blank, without a whole claim or a problem with its solution",
        )
    size = len(memory.text.encode())
    fields.check_at_most(f"{field}.text", size, limits.max_text_bytes, "bytes")
    for name in ("claim", "experience"):
        size += getattr(memory, name).ByteSize()
        fields.check_at_most(f"{field}.{name}", size, limits.max_text_bytes, "bytes with the text")


def _check_metadata(field: str, metadata: Struct, limits: Limits) -> None:
    fields.check_at_most(field, metadata.ByteSize(), limits.max_metadata_bytes, "bytes")

    def check_value(key: str, value: Value, depth: int) -> None:
        fields.check_at_most(field, depth, limits.max_metadata_depth, "levels of nesting")
        fields.check_at_most(field, len(key.encode()), MAX_METADATA_PATH_BYTES, "bytes in one key")
        match value.WhichOneof("kind"):
            case None:
                raise invalid(field, f"the value of {quote(key)} has no kind set")
            case "number_value" if not math.isfinite(value.number_value):
                raise invalid(field, f"{quote(key)} is {value.number_value}, not a finite number")
            case "struct_value":
                for inner_key, inner in value.struct_value.fields.items():
                    check_value(f"{key}.{inner_key}", inner, depth + 1)
            case "list_value":
                for item in value.list_value.values:
                    check_value(key, item, depth + 1)

    for key, value in metadata.fields.items():
        check_value(key, value, 1)
