"""Find what a text states of people and things, by conservative rules for English and Chinese."""

from rearview_server.text.statements.reading import read_text
from rearview_server.text.statements.statement import USER, Nature, Statement

__all__ = ["USER", "Nature", "Statement", "find_statements"]

_MAX_STATEMENTS = 64


def find_statements(text: str, *, asked: str = "", is_note: bool = False) -> list[Statement]:
    """`asked` is the turn before, which a bare answer completes. A note may omit its subject."""
    found: dict[tuple[str, str, str], Statement] = {}
    for statement in read_text(text, asked, is_note):
        found.setdefault((statement.subject, statement.attribute, statement.value), statement)
        if len(found) == _MAX_STATEMENTS:
            break
    return list(found.values())
