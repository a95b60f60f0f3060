"""Checks plain Python values on their way into a request, and refuses bad ones by field name.

Only what protobuf would mangle, or reject in obscure words, is checked here. Limits are the
server's to judge. Each function reads None as "unset".
"""

import math
from collections.abc import Iterable, Mapping, Set
from datetime import UTC, datetime
from enum import StrEnum
from numbers import Integral, Real
from typing import Any

from google.protobuf import struct_pb2
from google.protobuf.timestamp_pb2 import Timestamp

from rearview._errors import InvalidArgumentError, invalid

MAX_EXACT_INTEGER = 2**53
# Protobuf cannot parse much deeper. This also ends the walk of a dict that holds itself.
_MAX_DEPTH = 32


def wrong_type(field: str, wanted: str, value: object) -> InvalidArgumentError:
    return invalid(field, f"must be {wanted}, not {type(value).__name__}")


def text(value: object, field: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise wrong_type(field, "a string", value)
    try:
        value.encode()
    except UnicodeEncodeError as error:
        problem = f"is not valid Unicode: it has a lone surrogate at position {error.start}"
        raise invalid(field, problem) from None
    return value


def items(value: object, field: str) -> list[tuple[Any, str]]:
    """Each item with its path. A lone value counts as a list of one, so a string is never split."""
    if value is None:
        return []
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        value = [value]
    elif isinstance(value, Set):
        # A set's order differs between processes, and a repeat must be the same request.
        value = sorted(value, key=repr)
    found = [(item, f"{field}[{index}]") for index, item in enumerate(value)]
    for item, path in found:
        if item is None:
            raise invalid(path, "must not be None")
    return found


def texts(value: object, field: str) -> list[str]:
    return [text(item, path) for item, path in items(value, field)]


def integer(value: object, field: str, bits: int = 32) -> int:
    if value is None:
        return 0
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise wrong_type(field, "an integer", value)
    if abs(int(value)) >= 2 ** (bits - 1):
        raise invalid(field, "is out of range")
    return int(value)


def optional_integer(value: object, field: str, bits: int = 32) -> int | None:
    """For a field in which 0 differs from unset."""
    return None if value is None else integer(value, field, bits)


def number(value: object, field: str) -> float | None:
    if value is None:
        return None
    if not isinstance(value, Real):
        raise wrong_type(field, "a number", value)
    try:
        if math.isfinite(value):
            return float(value)
    except OverflowError:
        raise invalid(field, "is out of range") from None
    raise invalid(field, f"must be finite, not {value}")


def seconds(value: object, field: str) -> float | None:
    amount = number(value, field)
    if amount is not None and amount <= 0:
        raise invalid(field, "must be a positive number of seconds")
    return amount


def vector(value: Any, field: str) -> list[float]:
    if value is None:
        return []
    if isinstance(value, str | bytes | Mapping):
        raise wrong_type(field, "a list of numbers", value)
    try:
        numbers = [float(item) for item in _plain(value)]
    except (TypeError, ValueError, OverflowError):
        raise invalid(field, "must be a flat list of numbers") from None
    if not numbers:
        raise invalid(field, "must not be empty")
    return numbers


def timestamp(value: object, field: str) -> Timestamp | None:
    if value is None:
        return None
    if not isinstance(value, datetime):
        raise wrong_type(field, "a datetime", value)
    if value.utcoffset() is None:
        hint = "give it a tzinfo, or call .astimezone() if it is local time"
        raise invalid(field, f"is a naive datetime: {hint}")
    stamp = Timestamp()
    try:
        stamp.FromDatetime(value.astimezone(UTC))
    except (OverflowError, ValueError):
        raise invalid(field, "is out of range") from None
    return stamp


def enum_name(value: object, enum: type[StrEnum], prefix: str, field: str) -> Any:
    """The proto's name for a member, given as Kind.TURN, "turn", "TURN" or "KIND_TURN"."""
    if value is None:
        return None
    members = [member for member in enum if member.name != "UNKNOWN"]
    given = text(value, field)
    for member in members:
        if given == member or given.upper().removeprefix(prefix) == member.name:
            return prefix + member.name
    raise invalid(field, f"must be one of {', '.join(members)}, not {given!r}")


def struct(value: object, field: str) -> struct_pb2.Struct | None:
    if value is None:
        return None
    if not isinstance(value, Mapping):
        raise wrong_type(field, "a dict", value)
    return json_value(value, field).struct_value


def json_value(value: object, field: str) -> struct_pb2.Value:
    message = struct_pb2.Value()
    _fill(message, value, field, depth=1)
    return message


def _fill(message: struct_pb2.Value, value: object, field: str, depth: int) -> None:
    value = _plain(value)
    if depth > _MAX_DEPTH:
        raise invalid(field, "is nested too deeply")
    if value is None:
        message.null_value = struct_pb2.NULL_VALUE
    elif isinstance(value, bool):
        message.bool_value = value
    elif isinstance(value, str):
        message.string_value = text(value, field)
    elif isinstance(value, int) and abs(value) > MAX_EXACT_INTEGER:
        raise invalid(field, "is an integer beyond 2^53, too big for a double: send it as a string")
    elif isinstance(value, Real):
        message.number_value = number(value, field) or 0.0
    elif isinstance(value, Mapping):
        message.struct_value.SetInParent()
        for key, item in value.items():
            path = f"{field}.{_key(key, field)}"
            _fill(message.struct_value.fields[key], item, path, depth + 1)
    elif isinstance(value, list | tuple):
        message.list_value.SetInParent()
        for index, item in enumerate(value):
            _fill(message.list_value.values.add(), item, f"{field}[{index}]", depth + 1)
    else:
        raise wrong_type(field, "a string, number, boolean, None, list or dict", value)


def _key(key: object, field: str) -> str:
    if not isinstance(key, str):
        raise invalid(field, f"has a key that is not a string: {key!r}")
    try:
        return text(key, field)
    except InvalidArgumentError:
        raise invalid(field, f"has a key with a lone surrogate: {key!a}") from None


def _plain(value: Any) -> Any:
    """Arrays and scalars of numpy and its like, as Python's own types."""
    return value.tolist() if hasattr(value, "tolist") else value
