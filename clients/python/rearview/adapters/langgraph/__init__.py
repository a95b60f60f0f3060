"""A LangGraph store."""

from rearview.adapters._extras import require

require("langgraph.store.base", extra="langgraph")

from rearview.adapters.langgraph._store import RearviewStore  # noqa: E402

__all__ = ["RearviewStore"]
