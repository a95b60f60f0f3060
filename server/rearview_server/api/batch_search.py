"""BatchSearch: its searches wait on models side by side, and then fill one reply in turn."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial

from rearview.v1.search_pb2 import (
    BatchSearchRequest,
    BatchSearchResponse,
    BatchSearchResult,
    SearchRequest,
)
from rearview_server.api.errors import failure_of, for_caller
from rearview_server.api.pools import Pool
from rearview_server.errors import invalid
from rearview_server.limits import REPLY_BUDGET_BYTES
from rearview_server.replies import ReplyBudget
from rearview_server.resources import Resources
from rearview_server.search.search import PreparedSearch, prepare_search
from rearview_server.validation import fields

# No more are queued, so that other callers' searches take turns with a large batch.
_SEARCHES_AT_ONCE = 4


async def batch_search(
    resources: Resources, request: BatchSearchRequest, pool_for: Callable[[SearchRequest], Pool]
) -> BatchSearchResponse:
    searches = _searches_of(request, resources.limits.max_batch_searches)
    reply, bytes_left = BatchSearchResponse(), REPLY_BUDGET_BYTES
    assured_bytes = REPLY_BUDGET_BYTES // (2 * len(searches))
    preparing: deque[asyncio.Task[PreparedSearch]] = deque()
    try:
        for position, search in enumerate(searches):
            for later in searches[position + len(preparing) : position + _SEARCHES_AT_ONCE]:
                work = partial(prepare_search, resources, later)
                preparing.append(asyncio.create_task(pool_for(later).run(later.namespace, work)))
            budget = ReplyBudget(bytes_left - assured_bytes * (len(searches) - position - 1))
            try:
                finish = partial((await preparing.popleft()).finish, budget)
                response = await pool_for(search).run(search.namespace, finish)
                result = BatchSearchResult(response=response)
            except Exception as error:
                failure = for_caller(error, "BatchSearch").within(f"searches[{position}]")
                result = BatchSearchResult(failure=failure_of(failure))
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
