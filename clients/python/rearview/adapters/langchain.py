"""A LangChain retriever."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from rearview import Client, Filter, Hit, SubQuery
from rearview.adapters._extras import require
from rearview.adapters._refusal import refusal
from rearview.adapters._text import MAX_QUERY_BYTES, head

require("langchain_core", extra="langchain")

from langchain_core.callbacks import (  # noqa: E402
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForRetrieverRun,
)
from langchain_core.documents import Document  # noqa: E402
from langchain_core.retrievers import BaseRetriever  # noqa: E402
from langchain_core.runnables import run_in_executor  # noqa: E402
from pydantic import ConfigDict, Field, InstanceOf, model_validator  # noqa: E402

__all__ = ["RearviewRetriever"]

_log = logging.getLogger(__name__)


class RearviewRetriever(BaseRetriever):
    """Searches Rearview, and gives each hit as a Document.

    >>> retriever = RearviewRetriever(namespace="alice")
    >>> retriever.invoke("where do I live?", k=1)

    A call can override each field but `client`, and can give any argument of Client.search.

    Attributes:
        client: Defaults to Client().
        namespace: Defaults to the client's.
        k: The most documents.
        filter: A Filter, or a dict of the values that metadata must equal.
        shared_namespaces: Further namespaces, ranked with the first.
        queries: Makes weighted sub-queries from the query, in place of the default plan.
        search_kwargs: Further arguments of Client.search, such as `rerank`.
    """

    # A misspelt `namespace` must not fall back on another user's.
    model_config = ConfigDict(extra="forbid")

    client: Client = Field(default_factory=Client, exclude=True)
    namespace: str = ""
    k: int = Field(default=4, ge=1)
    filter: InstanceOf[Filter] | dict[str, Any] | None = None
    shared_namespaces: list[str] | str | None = None
    queries: Callable[[str], Iterable[SubQuery]] | None = None
    search_kwargs: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _default_to_the_clients_namespace(self) -> Self:
        """Only if it is left out. None or "" is most likely a missing user id, and is refused."""
        if "namespace" not in self.model_fields_set:
            self.namespace = self.client.namespace
        return self

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **overrides: Any
    ) -> list[Document]:
        return self._search(query, overrides)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **overrides: Any
    ) -> list[Document]:
        return await run_in_executor(None, self._search, query, overrides)

    def _search(self, query: str, overrides: dict[str, Any]) -> list[Document]:
        if not isinstance(query, str):
            raise refusal("query", f"must be a string, not {type(query).__name__}")
        if overrides.get("namespace", "") is None:
            raise refusal("namespace", "must not be None. Leave it out to use the retriever's")
        options = {
            "namespace": self.namespace,
            "limit": self.k,
            "filter": self.filter,
            "shared_namespaces": self.shared_namespaces,
            **self.search_kwargs,
            **overrides.pop("search_kwargs", {}),
            **overrides,
        }
        # LangChain reads this one itself, and still passes it on.
        options.pop("verbose", None)
        options["limit"] = options.pop("k", options["limit"])
        if options["limit"] == 0:
            raise refusal("k", "must be at least 1")
        if isinstance(options["filter"], Mapping):
            options["filter"] = Filter(metadata=options["filter"])
        plan = options.pop("queries", self.queries)
        text = head(query.strip(), MAX_QUERY_BYTES)
        if not text:
            return []
        hits = self.client.search(text if plan is None else plan(text), **options)
        for warning in hits.warnings:
            _warn_once(warning)
        return [_document(hit) for hit in hits]


@functools.lru_cache(maxsize=256)
def _warn_once(warning: str) -> None:
    """Some, such as that the embedder cannot read Chinese, come with every query."""
    _log.warning("%s", warning)


def _document(hit: Hit) -> Document:
    memory = hit.memory
    # Every key is always there, as a document prompt fails on one that is missing.
    metadata = {
        "id": memory.id,
        "score": hit.score,
        "namespace": hit.namespace,
        "kind": memory.kind.value,
        "session_id": memory.session_id,
        "speaker": memory.speaker,
        "role": memory.role and memory.role.value,
        "event_time": memory.event_time.isoformat(),
        "tags": memory.tags,
        "entities": memory.entities,
        "source_ids": memory.source_ids,
        "metadata": memory.metadata,
        "signals": [dataclasses.asdict(signal) for signal in hit.signals],
    }
    return Document(memory.text, id=memory.id, metadata=metadata)
