"""Checks on the memories of a request."""

import math
from collections.abc import Sequence

from google.protobuf.struct_pb2 import Struct, Value

from rearview.v1.memory_pb2 import Kind, Memory, Role, State
from rearview_server.errors import invalid, quote
from rearview_server.index.arrays import Floats
from rearview_server.index.assertions import is_whole
from rearview_server.limits import MAX_METADATA_PATH_BYTES, MAX_SOURCE_IDS, Limits
from rearview_server.precedence import let_searches_pass
from rearview_server.validation import fields

_KINDS, _ROLES, _STATES = (frozenset(enum.values()) for enum in (Kind, Role, State))
_CHECKED_AT_A_STRETCH = 16


def check_memories(field: str, memories: Sequence[Memory], limits: Limits) -> list[Floats | None]:
    """Gives each one's vector, which it has had to read."""
    fields.check_at_most(field, len(memories), limits.max_memories, "memories")
    positions: dict[str, int] = {}
    vectors = []
    for position, memory in enumerate(memories):
        if position and not position % _CHECKED_AT_A_STRETCH:
            let_searches_pass()
        vectors.append(check_memory(f"{field}[{position}]", memory, limits))
        if memory.id and (first := positions.setdefault(memory.id, position)) != position:
            raise invalid(
                f"{field}[{position}].id", f"{quote(memory.id)} is also the id of {field}[{first}]"
            )
    return vectors


def check_memory(field: str, memory: Memory, limits: Limits) -> Floats | None:
    """Most fields are unset or plainly in order, and for those no check is called."""
    _check_words(field, memory, limits)
    if len(memory.id) + len(memory.session_id) + len(memory.speaker) > fields.SURELY_SHORT_NAME:
        for name in ("id", "session_id", "speaker"):
            fields.check_optional_name(f"{field}.{name}", getattr(memory, name))
    if not (memory.kind in _KINDS and memory.role in _ROLES and memory.state in _STATES):
        fields.check_enum(f"{field}.kind", memory.kind, Kind)
        fields.check_enum(f"{field}.role", memory.role, Role)
        fields.check_enum(f"{field}.state", memory.state, State)
    if memory.HasField("event_time"):
        fields.check_timestamp(f"{field}.event_time", memory.event_time)
    if memory.HasField("expire_time"):
        fields.check_timestamp(f"{field}.expire_time", memory.expire_time)
    if tags := memory.tags:
        fields.check_names(f"{field}.tags", tags[:])
    if entities := memory.entities:
        fields.check_names(f"{field}.entities", entities[:])
    if source_ids := memory.source_ids:
        fields.check_names(f"{field}.source_ids", source_ids[:], MAX_SOURCE_IDS)
    if not 0 <= memory.importance <= 1:
        raise invalid(f"{field}.importance", f"must be from 0 to 1, but is {memory.importance}")
    vector = fields.read_vector(f"{field}.vector", given) if (given := memory.vector) else None
    if memory.HasField("metadata"):
        _check_metadata(f"{field}.metadata", memory.metadata, limits)
    return vector


def _check_words(field: str, memory: Memory, limits: Limits) -> None:
    if not (memory.text.strip() or _can_be_composed(memory)):
        raise invalid(
            f"{field}.text",
            "must not be empty or blank, without a whole claim or a problem with its solution",
        )
    size = len(memory.text.encode())
    fields.check_at_most(f"{field}.text", size, limits.max_text_bytes, "bytes")
    for name in ("claim", "experience"):
        if memory.HasField(name):
            size += getattr(memory, name).ByteSize()
            unit = "bytes with the text"
            fields.check_at_most(f"{field}.{name}", size, limits.max_text_bytes, unit)


def _can_be_composed(memory: Memory) -> bool:
    experience = memory.experience
    return is_whole(memory.claim) or bool(
        experience.problem.strip() and experience.solution.strip()
    )


def _check_metadata(field: str, metadata: Struct, limits: Limits) -> None:
    fields.check_at_most(field, metadata.ByteSize(), limits.max_metadata_bytes, "bytes")
    values = metadata.fields
    for key in values:
        _check_value(field, key, values[key], 1, limits)


def _check_value(field: str, key: str, value: Value, depth: int, limits: Limits) -> None:
    if depth > limits.max_metadata_depth or len(key) > fields.SURELY_SHORT_NAME:
        fields.check_at_most(field, depth, limits.max_metadata_depth, "levels of nesting")
        fields.check_at_most(field, len(key.encode()), MAX_METADATA_PATH_BYTES, "bytes in one key")
    match value.WhichOneof("kind"):
        case None:
            raise invalid(field, f"the value of {quote(key)} has no kind set")
        case "number_value" if not math.isfinite(value.number_value):
            raise invalid(field, f"{quote(key)} is {value.number_value}, not a finite number")
        case "struct_value":
            for inner_key, inner in value.struct_value.fields.items():
                _check_value(field, f"{key}.{inner_key}", inner, depth + 1, limits)
        case "list_value":
            for item in value.list_value.values:
                _check_value(field, key, item, depth + 1, limits)
