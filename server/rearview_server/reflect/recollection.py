"""Keeps the statements of recent turns, which a session's every job would read again."""

from functools import lru_cache

from rearview_server.precedence import let_searches_pass
from rearview_server.text.statements import Statement, find_statements

_LONGEST_KEPT = 1000


def recall_statements(text: str, *, asked: str = "", is_note: bool = False) -> list[Statement]:
    """As `find_statements`. Not under a namespace's gate, as it lets searches pass."""
    is_short = len(text) + len(asked) <= _LONGEST_KEPT
    return list((_kept if is_short else _read)(text, asked, is_note))


def _read(text: str, asked: str, is_note: bool) -> tuple[Statement, ...]:
    let_searches_pass()
    return tuple(find_statements(text, asked=asked, is_note=is_note))


_kept = lru_cache(maxsize=2048)(_read)
