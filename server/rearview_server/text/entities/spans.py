"""Where an entity stands in a text."""

import re
from collections.abc import Iterator
from itertools import islice

Span = tuple[int, int]

# Bounds the work on a text that is nothing but names.
_MAX_MATCHES_A_RULE = 5000


def matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    return islice(pattern.finditer(text), _MAX_MATCHES_A_RULE)


def spans(pattern: re.Pattern[str], text: str) -> list[Span]:
    """For each match, the span of the last group that matched, or else of the whole."""
    return [match.span(match.lastindex or 0) for match in matches(pattern, text)]
