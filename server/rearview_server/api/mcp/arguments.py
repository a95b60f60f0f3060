"""Reads a tool's arguments by its schema, as models and their clients really send them."""

import json
from contextlib import suppress
from typing import Any

from rearview_server.api.mcp.wording import Schema, ToolSpec
from rearview_server.errors import invalid, quote
from rearview_server.validation.fields import check_at_most

Arguments = dict[str, Any]
"""Every argument of the tool. One that was not given has its default, or is empty."""

_LARGEST_EXACT_FLOAT = 2**53
_MOST_ITEMS = 10_000
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}
_JSON_NAMES = {
    bool: "a boolean",
    int: "a number",
    float: "a number",
    list: "a list",
    dict: "an object",
    type(None): "null",
}


def read_arguments(tool: ToolSpec, given: dict[str, Any], default_namespace: str) -> Arguments:
    for name in given:
        if name not in tool.properties:
            known = ", ".join(tool.properties)
            raise invalid("", f"{tool.name} has no argument {quote(name)}. It takes: {known}")
    arguments = {}
    for name, schema in tool.properties.items():
        value = given.get(name)
        if not (value is None or value == ""):
            value = _READERS[schema["type"]](name, value, schema)
        if name in tool.required and _is_blank(value):
            raise invalid(name, "is required, and must not be empty")
        if value is None or value == "":
            value = schema.get("default", [] if schema["type"] == "array" else "")
        arguments[name] = value
    # An empty name is most likely a missing user id, which must not land in the default.
    if given.get("namespace") == "":
        raise invalid("namespace", "must not be empty: leave it out for the default")
    arguments["namespace"] = arguments["namespace"] or default_namespace
    return arguments


def _is_blank(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [])


def _string(name: str, value: object, schema: Schema) -> str:
    """A whole number is taken as its digits. A fraction may have lost some, as 1.10 has."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_EXACT_FLOAT:
        value = int(value)
    if type(value) is int:
        value = str(value)
    if not isinstance(value, str):
        raise invalid(name, f"must be a string, but is {_shown(value)}: put it in quotes")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise invalid(name, "holds half of a surrogate pair, which is not text") from None
    if "enum" not in schema:
        return value
    if (choice := value.strip().lower()) not in schema["enum"]:
        raise invalid(name, f"must be one of {', '.join(schema['enum'])}, but is {quote(value)}")
    return choice


def _integer(name: str, value: object, schema: Schema) -> int:
    number, least, most = value, schema["minimum"], schema["maximum"]
    if isinstance(value, str):
        with suppress(ValueError):
            number = float(value)
    if isinstance(number, float) and number.is_integer():
        number = int(number)
    if type(number) is not int or not least <= number <= most:
        problem = f"must be a whole number from {least} to {most:,}, but is {_shown(value)}"
        raise invalid(name, problem)
    return number


def _boolean(name: str, value: object, _: Schema) -> bool:
    if isinstance(value, str | int) and (word := str(value).strip().lower()) in _BOOLEANS:
        return _BOOLEANS[word]
    raise invalid(name, f"must be true or false, but is {_shown(value)}")


def _array(name: str, value: object, schema: Schema) -> list[str]:
    if isinstance(value, str):
        value = _list_in(value)
    items = value if isinstance(value, list) else [value]
    check_at_most(name, len(items), _MOST_ITEMS, "items")
    return [_string(f"{name}[{place}]", it, schema["items"]) for place, it in enumerate(items)]


def _list_in(text: str) -> list[str]:
    """A JSON list of strings or numbers is that list. Any other text is a list's one item."""
    if sum(map(text.count, ",{[")) > 2 * _MOST_ITEMS:
        return [text]
    with suppress(ValueError, RecursionError):
        items = json.loads(text, parse_int=str, parse_float=str)
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            return items
    return [text]


def _shown(value: object) -> str:
    if isinstance(value, str):
        return quote(value)
    is_short_number = type(value) in (int, float) and len(repr(value)) < 30
    return repr(value) if is_short_number else _JSON_NAMES[type(value)]


_READERS = {"string": _string, "integer": _integer, "boolean": _boolean, "array": _array}
