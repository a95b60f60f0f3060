"""The calls that find things. Each is written once here, and becomes a method of both clients."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from rearview import _decode as decode
from rearview import _decode_graph as decode_graph
from rearview import _encode as encode
from rearview import _values as values
from rearview._base import BaseClient, Call
from rearview._errors import InvalidArgumentError, RearviewError, invalid
from rearview._graph import ClaimCondition, Graph
from rearview._memory import Strings
from rearview._queries import Filter, Search, SubQuery
from rearview._results import SearchResult
from rearview._zones import zone_of
from rearview.v1 import explore_pb2, search_pb2


def search(
    self: BaseClient,
    query: str | SubQuery | Iterable[SubQuery],
    *,
    filter: Filter | None = None,
    limit: int | None = None,
    max_tokens: int | None = None,
    shared_namespaces: Strings | None = None,
    reference_time: datetime | None = None,
    time_zone: str | None = None,
    as_of: datetime | None = None,
    rewrite: bool = False,
    session_id: str | None = None,
    rerank: bool = False,
    peek: bool = False,
    allow_stale: bool = False,
    explain: bool = False,
    include_vectors: bool = False,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[SearchResult]:
    """Find the memories that best answer a question, or a list of weighted sub-queries.

    `limit` defaults to 10, and `max_tokens` is a budget for the hits' text. Dates in the query
    count from `reference_time`, whose zone is the default `time_zone`. `as_of` shows what was true
    then. `rewrite` expands a vague query from the conversation `session_id`, which filters nothing.
    `rerank` asks a cross-encoder too. With `peek`, the hits do not count as used, and the search
    leaves no trace. `explain` gives each signal's share of each score. With `allow_stale`, a node
    of a cluster that cannot reach its database answers from its own copy, and the result is
    `stale`: it may lack recent changes, deletions included.
    """
    plain, parts = (query, None) if isinstance(query, str) else (None, query)
    request = search_pb2.SearchRequest(
        namespace=self._namespace_for(namespace),
        query=values.text(plain, "query"),
        queries=[encode.sub_query(part, path) for part, path in values.items(parts, "queries")],
        filter=encode.memory_filter(filter),
        limit=values.integer(limit, "limit"),
        max_tokens=values.integer(max_tokens, "max_tokens"),
        shared_namespaces=values.texts(shared_namespaces, "shared_namespaces"),
        reference_time=values.timestamp(reference_time, "reference_time"),
        as_of=values.timestamp(as_of, "as_of"),
        time_zone=values.text(time_zone, "time_zone") or zone_of(reference_time or as_of),
        rewrite=bool(rewrite),
        session_id=values.text(session_id, "session_id"),
        rerank=bool(rerank),
        peek=bool(peek),
        allow_stale=bool(allow_stale),
        explain=bool(explain),
        include_vectors=bool(include_vectors),
    )
    return Call(
        "MemoryService/Search",
        request,
        search_pb2.SearchResponse,
        decode.search,
        # These two may wait for the LLM, or for a model to load.
        self._timeout_for(timeout, slow=bool(rewrite or rerank)),
    )


def batch_search(
    self: BaseClient,
    searches: Iterable[str | SubQuery | Iterable[SubQuery] | Search],
    *,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[list[SearchResult | RearviewError]]:
    """Run several searches in one call. Each is a query as for `search`, or a Search with options.

    The results are in the same order. A search that the server fails leaves the others alone: in
    its place is the error, which is returned and not raised. `allow_stale` takes effect only if
    every search sets it.
    """
    requests = [_one_of_batch(self, *given) for given in values.items(searches, "searches")]
    return Call(
        "MemoryService/BatchSearch",
        search_pb2.BatchSearchRequest(namespace=self._namespace_for(namespace), searches=requests),
        search_pb2.BatchSearchResponse,
        decode.batch_search,
        self._timeout_for(timeout, slow=any(one.rewrite or one.rerank for one in requests)),
    )


def _one_of_batch(client: BaseClient, given: Any, path: str) -> search_pb2.SearchRequest:
    one = given if isinstance(given, Search) else Search(given)
    # On the wire an empty name is no name, and would search the batch's namespace.
    if one.namespace == "":
        raise invalid(f"{path}.namespace", "must not be empty")
    try:
        request = search(client, **vars(one)).request
    except InvalidArgumentError as error:
        field = f"{path}.{error.field}"
        raise InvalidArgumentError(f"{path}.{error}", reason=error.reason, field=field) from None
    assert isinstance(request, search_pb2.SearchRequest)
    request.namespace = one.namespace or ""
    return request


def explore(
    self: BaseClient,
    entities: Strings | None = None,
    *,
    hops: int | None = None,
    attributes: Strings | None = None,
    conditions: ClaimCondition | Iterable[ClaimCondition] | None = None,
    query: str | None = None,
    limit: int | None = None,
    shared_namespaces: Strings | None = None,
    reference_time: datetime | None = None,
    time_zone: str | None = None,
    as_of: datetime | None = None,
    include_archived: bool = False,
    peek: bool = False,
    allow_stale: bool = False,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[Graph]:
    """Walk the graph of claims from `entities`, or find the entities that meet conditions.

    `hops` defaults to 1, and `attributes` are the only relations to follow. `query` gives further
    conditions in words, and the result's `conditions` show how they were read. `peek` and
    `allow_stale` are as for `search`.
    """
    given = values.items(conditions, "conditions")
    request = explore_pb2.ExploreRequest(
        namespace=self._namespace_for(namespace),
        entities=values.texts(entities, "entities"),
        hops=values.optional_integer(hops, "hops"),
        attributes=values.texts(attributes, "attributes"),
        conditions=[encode.claim_condition(item, path) for item, path in given],
        query=values.text(query, "query"),
        limit=values.integer(limit, "limit"),
        shared_namespaces=values.texts(shared_namespaces, "shared_namespaces"),
        reference_time=values.timestamp(reference_time, "reference_time"),
        as_of=values.timestamp(as_of, "as_of"),
        time_zone=values.text(time_zone, "time_zone") or zone_of(reference_time or as_of),
        include_archived=bool(include_archived),
        peek=bool(peek),
        allow_stale=bool(allow_stale),
    )
    return Call(
        "MemoryService/Explore",
        request,
        explore_pb2.ExploreResponse,
        decode_graph.graph,
        self._timeout_for(timeout),
    )
