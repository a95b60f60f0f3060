"""Parses a request's body as JSON, within bounds on the memory that it can take."""

import json
import re
from typing import Any, NoReturn

from rearview_server.errors import invalid, quote
from rearview_server.limits import Limits
from rearview_server.validation.fields import check_at_most

# A vector's number is 4 bytes in protobuf, and up to 20 as text.
_BODY_BYTES_PER_REQUEST_BYTE = 5
_REQUEST_BYTES_PER_VALUE, _REQUEST_BYTES_PER_CONTAINER = 4, 32
_LEAST_ALLOWANCE = 10_000
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def most_body_bytes(limits: Limits) -> int:
    return _BODY_BYTES_PER_REQUEST_BYTE * limits.max_request_bytes


def parse_json(body: bytes, limits: Limits) -> Any:
    """An empty body is an empty request."""
    check_counts(
        body,
        max(limits.max_request_bytes // _REQUEST_BYTES_PER_VALUE, _LEAST_ALLOWANCE),
        max(limits.max_request_bytes // _REQUEST_BYTES_PER_CONTAINER, _LEAST_ALLOWANCE),
    )
    try:
        text = body.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise invalid(
            "request", f"is not UTF-8 at byte {error.start:,}: is it GBK or UTF-16?"
        ) from None
    try:
        return json.loads(text.strip() or "{}", object_pairs_hook=_object, parse_constant=_refuse)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno:,}, column {error.colno:,}"
        raise invalid("request", f"is not JSON: {error.msg} ({place})") from None
    except RecursionError:
        raise invalid("request", "is nested too deeply") from None
    except ValueError:
        raise invalid("request", "holds an integer of thousands of digits") from None


def check_counts(body: bytes, most_values: int, most_containers: int) -> None:
    """Two bytes of JSON can be an object of a hundred, so they are counted before parsing."""
    bounds = (
        (b",", most_values, "JSON values"),
        (b"{[", most_containers, "JSON objects and lists"),
    )
    for marks, most, unit in bounds:
        if sum(map(body.count, marks)) > most:
            check_at_most("request", _count_outside_strings(body, marks, most), most, unit)


def _count_outside_strings(body: bytes, marks: bytes, most: int) -> int:
    count = position = 0
    for number, string in enumerate(_STRING.finditer(body)):
        count += sum(body.count(mark, position, string.start()) for mark in marks)
        position = string.end()
        if count > most:
            return count
        check_at_most("request", number, 8 * most, "JSON strings")
    return count + sum(body.count(mark, position) for mark in marks)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise invalid("request", f"has the key {quote(key)} twice in one object")
            seen.add(key)
    return members


def _refuse(constant: str) -> NoReturn:
    raise invalid("request", f"is not JSON, which has no {constant}")
