"""BatchSearch: its searches wait on models side by side, and then fill one reply in turn."""

import asyncio
import math
from collections import deque

from rearview.v1 import errors_pb2
from rearview.v1.search_pb2 import (
    BatchSearchRequest,
    BatchSearchResponse,
    BatchSearchResult,
    SearchRequest,
)
from rearview_server.api.errors import failure_of, for_caller
from rearview_server.api.searches import Searches
from rearview_server.errors import invalid
from rearview_server.limits import REPLY_BUDGET_BYTES, Limits
from rearview_server.replies import ReplyBudget
from rearview_server.search.search import PreparedSearch
from rearview_server.validation import fields

# No more are queued, so that other callers' searches take turns with a large batch.
_SEARCHES_AT_ONCE = 4


async def batch_search(
    runner: Searches, request: BatchSearchRequest, limits: Limits, most_wait_seconds: float
) -> BatchSearchResponse:
    """Overload refuses it at its first search, or not at all."""
    searches = _searches_of(request, limits.max_batch_searches)
    reply, bytes_left = BatchSearchResponse(), REPLY_BUDGET_BYTES
    assured_bytes = REPLY_BUDGET_BYTES // (2 * len(searches))
    preparing: deque[asyncio.Task[PreparedSearch]] = deque()
    try:
        for position in range(len(searches)):
            end = min(position + _SEARCHES_AT_ONCE, len(searches))
            for later in range(position + len(preparing), end):
                wait = math.inf if later else most_wait_seconds
                preparing.append(asyncio.create_task(runner.prepare(searches[later], wait)))
            budget = ReplyBudget(bytes_left - assured_bytes * (len(searches) - position - 1))
            try:
                wait = math.inf if position else most_wait_seconds
                response = await runner.finish(await preparing.popleft(), budget, wait)
                result = BatchSearchResult(response=response)
            except Exception as error:
                failure = for_caller(error, "BatchSearch")
                if failure.reason == errors_pb2.ERROR_REASON_OVERLOADED:
                    raise
                result = BatchSearchResult(
                    failure=failure_of(failure.within(f"searches[{position}]"))
                )
            reply.results.append(result)
            bytes_left -= result.ByteSize()
    finally:
        for abandoned in preparing:
            if not abandoned.cancel():
                abandoned.exception()  # Or asyncio would log it as never retrieved.
    return reply


def _searches_of(request: BatchSearchRequest, limit: int) -> list[SearchRequest]:
    fields.check_at_most("searches", len(request.searches), limit, "searches")
    if request.namespace or not any(search.namespace for search in request.searches):
        fields.check_name("namespace", request.namespace)
    if not request.searches:
        raise invalid("searches", "must hold at least one search")
    for search in request.searches:
        search.namespace = search.namespace or request.namespace
    return list(request.searches)
