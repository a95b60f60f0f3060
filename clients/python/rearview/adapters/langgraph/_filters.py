"""LangGraph's filters. They are judged here, since the server's compare by other rules.

The server only narrows the candidates, by fingerprints of the plain values that an item holds.
"""

import operator
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from rearview.adapters._refusal import refusal
from rearview.adapters.langgraph._names import digest

ANY_FINGERPRINT = "*"
"""Stands for the fingerprints of an item that has too many."""

_MAX_FINGERPRINTS = 64
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_OPERATORS = ("$eq", "$ne", *_ORDERINGS)


def check(wanted: Any) -> None:
    """Refuses an unknown operator, even if no item would come to be compared with it."""
    if _is_comparison(wanted):
        for name in wanted:
            if name not in _OPERATORS:
                known = ", ".join(_OPERATORS)
                raise refusal("filter", f"unsupported operator {name!r}. Use one of {known}")
    elif isinstance(wanted, Mapping | list | tuple):
        for inner in wanted.values() if isinstance(wanted, Mapping) else wanted:
            check(inner)


def passes(value: Mapping[str, Any], conditions: Mapping[str, Any]) -> bool:
    return all(_matches(value.get(key), wanted) for key, wanted in conditions.items())


def fingerprints_held(value: Mapping[str, Any]) -> list[str]:
    found = list(islice(_fingerprints(value, (), is_filter=False), _MAX_FINGERPRINTS + 1))
    return found if len(found) <= _MAX_FINGERPRINTS else [ANY_FINGERPRINT]


def fingerprints_needed(conditions: Mapping[str, Any]) -> list[str]:
    """Every item that passes has all of these."""
    return list(islice(_fingerprints(conditions, (), is_filter=True), _MAX_FINGERPRINTS))


def _fingerprints(value: Any, path: tuple[str, ...], *, is_filter: bool) -> Iterator[str]:
    if is_filter and path and _is_comparison(value):
        yield from _fingerprints(value.get("$eq"), path, is_filter=False)
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            if isinstance(key, str):
                yield from _fingerprints(inner, (*path, key), is_filter=is_filter)
    elif isinstance(value, str):
        yield digest("\0".join([*path, "text", value]), 12)
    elif isinstance(value, int | float):
        # As in Python, 1 equals 1.0 and True.
        is_whole = isinstance(value, int) or value.is_integer()
        number = hex(int(value)) if is_whole else float(value).hex()
        yield digest("\0".join([*path, number]), 12)


def _is_comparison(wanted: Any) -> bool:
    return isinstance(wanted, Mapping) and any(str(key).startswith("$") for key in wanted)


def _matches(held: Any, wanted: Any) -> bool:
    if _is_comparison(wanted):
        return all(_compares(held, name, operand) for name, operand in wanted.items())
    if isinstance(wanted, Mapping):
        return isinstance(held, dict) and passes(held, wanted)
    if isinstance(wanted, list | tuple):
        is_as_long = isinstance(held, list) and len(held) == len(wanted)
        return is_as_long and all(map(_matches, held, wanted))
    return bool(held == wanted)


def _compares(held: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(held == operand) == (name == "$eq")
    try:
        return bool(_ORDERINGS[name](_number(held), _number(operand)))
    except (TypeError, ValueError):
        are_texts = isinstance(held, str) and isinstance(operand, str)
        return are_texts and bool(_ORDERINGS[name](held, operand))


def _number(value: Any) -> int | float:
    return value if isinstance(value, int) else float(value)
