"""Tells from a search's request whether it can take long."""

from rearview.v1.search_pb2 import QUERY_TYPE_VECTOR, SearchRequest
from rearview_server.index.filtering import orders_strings

_MOST_CHARACTERS = 500
_MOST_SUB_QUERIES = 4
_MOST_HITS = 64
_MOST_FILTER_BYTES = 512


def is_brief(request: SearchRequest) -> bool:
    """If so, it takes a millisecond or two of a small namespace, once it is embedded."""
    queries, conditions = request.queries, request.filter
    if len(queries) > _MOST_SUB_QUERIES or request.limit > _MOST_HITS:
        return False
    characters = len(request.query)
    for query in queries:
        characters += len(query.text)
        if query.hops:
            return False
    if (size := conditions.ByteSize()) > _MOST_FILTER_BYTES or characters > _MOST_CHARACTERS:
        return False
    return not (size and any(map(orders_strings, conditions.metadata)))


def needs_embedding(request: SearchRequest) -> bool:
    return bool(request.query) or any(
        query.type == QUERY_TYPE_VECTOR and not query.vector for query in request.queries
    )
