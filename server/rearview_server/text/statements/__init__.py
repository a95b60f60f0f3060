"""Find what a text states of people and things, by conservative rules for English and Chinese."""

from rearview_server.text.statements.statement import USER, Nature, Statement

__all__ = ["USER", "Nature", "Statement", "find_statements"]


def find_statements(text: str, *, asked: str = "", is_note: bool = False) -> list[Statement]:
    """`asked` is the turn before, which a bare answer completes. A note may omit its subject."""
    return []
