"""Checks on a filter."""

import math
from collections.abc import Sequence

from google.protobuf.struct_pb2 import Value

from rearview.v1.filter_pb2 import (
    OP_EQ,
    OP_IN,
    OP_NE,
    OP_UNSPECIFIED,
    Filter,
    MetadataCondition,
    Op,
)
from rearview.v1.memory_pb2 import Kind
from rearview_server.clock import micros_of
from rearview_server.errors import invalid
from rearview_server.limits import MAX_LIST_ITEMS, MAX_METADATA_PATH_BYTES
from rearview_server.validation import fields

_ORDERED = ("number_value", "string_value")
_SCALARS = (*_ORDERED, "bool_value", "null_value")


def check_filter(conditions: Filter) -> None:
    for described, value in conditions.ListFields():
        field = f"filter.{described.name}"
        match described.name:
            case "kinds":
                check_kinds(field, value)
            case "session_id":
                fields.check_name(field, value)
            case "tags_any" | "tags_all" | "tags_none" | "entities_all":
                fields.check_names(field, value)
            case "start_time" | "end_time":
                fields.check_timestamp(field, value)
            case "metadata":
                fields.check_at_most(field, len(value), MAX_LIST_ITEMS, "items")
                for position, condition in enumerate(value):
                    _check_condition(f"{field}[{position}]", condition)
    if (
        conditions.HasField("start_time")
        and conditions.HasField("end_time")
        and micros_of(conditions.start_time) > micros_of(conditions.end_time)
    ):
        raise invalid("filter.start_time", "is after filter.end_time")


def check_kinds(field: str, kinds: Sequence[int]) -> None:
    fields.check_at_most(field, len(kinds), MAX_LIST_ITEMS, "items")
    for position, kind in enumerate(kinds):
        fields.check_enum(f"{field}[{position}]", kind, Kind)


def conditions_set(conditions: Filter) -> list[str]:
    """Their names. The include_ flags are no conditions."""
    return [it.name for it, _ in conditions.ListFields() if not it.name.startswith("include_")]


def _check_condition(field: str, condition: MetadataCondition) -> None:
    if not condition.key:
        raise invalid(f"{field}.key", "must not be empty")
    fields.check_at_most(
        f"{field}.key", len(condition.key.encode()), MAX_METADATA_PATH_BYTES, "bytes"
    )
    fields.check_enum(f"{field}.op", condition.op, Op)
    field, value = f"{field}.value", condition.value
    if condition.op == OP_IN:
        if not value.HasField("list_value"):
            raise invalid(field, "must be a list for OP_IN")
        fields.check_at_most(field, len(value.list_value.values), MAX_LIST_ITEMS, "items")
        for position, item in enumerate(value.list_value.values):
            _check_operand(f"{field}[{position}]", item, _SCALARS)
    elif condition.op in (OP_UNSPECIFIED, OP_EQ, OP_NE):
        _check_operand(field, value, _SCALARS)
    else:
        _check_operand(field, value, _ORDERED)


def _check_operand(field: str, value: Value, kinds: tuple[str, ...]) -> None:
    if value.WhichOneof("kind") not in kinds:
        names = " or ".join(kind.removesuffix("_value") for kind in kinds)
        raise invalid(field, f"must be a {names} for this op")
    if not math.isfinite(value.number_value):
        raise invalid(field, f"must be finite, but is {value.number_value}")
