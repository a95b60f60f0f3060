"""Finds the JSON in a model's answer, which may stand in a fence or amid prose."""

import json
import re
from contextlib import suppress
from typing import Any

_START = re.compile(r'\{\s*+["}]|\[\s*+[{\]]')
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_MAX_VALUES = 100


class CutOffError(ValueError):
    """An object or list never ends."""


def json_values(text: str) -> list[Any]:
    """The outermost objects and lists. A part of a broken one is never taken for the whole."""
    values, end = [], 0
    for _ in range(_MAX_VALUES):
        if not (start := _START.search(text, end)):
            break
        end = _end_of_value(text, start.start())
        with suppress(ValueError, RecursionError):
            values.append(json.loads(text[start.start() : end], strict=False))
    return values


def _end_of_value(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth == 0:
            return token.end()
    raise CutOffError
