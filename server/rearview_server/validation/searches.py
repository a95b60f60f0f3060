"""Checks on a search request."""

from rearview.v1.search_pb2 import (
    QUERY_TYPE_ENTITY,
    QUERY_TYPE_UNSPECIFIED,
    QUERY_TYPE_VECTOR,
    QueryType,
    SearchRequest,
    SubQuery,
)
from rearview_server.errors import invalid
from rearview_server.limits import MAX_HOPS, Limits
from rearview_server.validation import fields
from rearview_server.validation.filters import check_filter


def weight_of(sub_query: SubQuery) -> float:
    return sub_query.weight if sub_query.HasField("weight") else 1.0


def check_search(request: SearchRequest, limits: Limits) -> None:
    fields.check_name("namespace", request.namespace)
    fields.check_names("shared_namespaces", request.shared_namespaces, limits.max_shared_namespaces)
    fields.check_optional_name("session_id", request.session_id)
    fields.check_not_negative("limit", request.limit)
    fields.check_at_most("limit", request.limit, limits.max_hits, "hits")
    fields.check_not_negative("max_tokens", request.max_tokens)
    fields.check_timestamp("reference_time", request.reference_time)
    fields.check_timestamp("as_of", request.as_of)
    fields.read_time_zone("time_zone", request.time_zone)
    check_filter(request.filter)
    if request.queries:
        _check_sub_queries(request, limits)
    elif request.query.strip():
        fields.check_at_most("query", len(request.query.encode()), limits.max_query_bytes, "bytes")
    else:
        raise invalid("query", "set query or queries; to browse without one, call List")


def _check_sub_queries(request: SearchRequest, limits: Limits) -> None:
    if request.query:
        raise invalid("query", "set query or queries, not both")
    fields.check_at_most("queries", len(request.queries), limits.max_sub_queries, "sub-queries")
    for position, sub_query in enumerate(request.queries):
        _check_sub_query(f"queries[{position}]", sub_query, limits)
    if not any(map(weight_of, request.queries)):
        raise invalid("queries", "every weight is 0, so nothing would be searched")


def _check_sub_query(field: str, sub_query: SubQuery, limits: Limits) -> None:
    if sub_query.type == QUERY_TYPE_UNSPECIFIED:
        raise invalid(f"{field}.type", f"must be one of {', '.join(QueryType.keys()[1:])}")
    fields.check_enum(f"{field}.type", sub_query.type, QueryType)
    fields.check_not_negative(f"{field}.weight", weight_of(sub_query))
    size = len(sub_query.text.encode())
    fields.check_at_most(f"{field}.text", size, limits.max_query_bytes, "bytes")
    fields.check_optional_name(f"{field}.entity", sub_query.entity)
    if sub_query.vector:
        if sub_query.type != QUERY_TYPE_VECTOR:
            raise invalid(f"{field}.vector", "belongs with QUERY_TYPE_VECTOR")
        fields.check_vector(f"{field}.vector", sub_query.vector)
    fields.check_not_negative(f"{field}.hops", sub_query.hops)
    fields.check_at_most(f"{field}.hops", sub_query.hops, MAX_HOPS, "hops")
    if sub_query.hops and sub_query.type != QUERY_TYPE_ENTITY:
        raise invalid(f"{field}.hops", "belongs with QUERY_TYPE_ENTITY")
    if sub_query.entity and sub_query.type != QUERY_TYPE_ENTITY:
        raise invalid(f"{field}.entity", "belongs with QUERY_TYPE_ENTITY")
    is_empty = not (sub_query.text.strip() or sub_query.vector or sub_query.entity.strip())
    if is_empty and weight_of(sub_query):
        raise invalid(f"{field}.text", "must not be empty or blank, without a vector or an entity")
