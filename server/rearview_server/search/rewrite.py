"""Expands a vague query from the conversation that it follows."""

from rearview_server.resources import Resources


def rewrite_query(
    resources: Resources, namespace: str, session_id: str, query: str, *, may_ask_llm: bool = True
) -> tuple[str, list[str]]:
    """The query to search, and warnings. Call it with no lock held."""
    return query, []
