"""Search: check the request, plan, rank, and read the hits."""

import threading
from contextlib import nullcontext

import numpy as np

from rearview.v1.admin_service_pb2 import Namespace
from rearview.v1.search_pb2 import Hit, SearchRequest, SearchResponse
from rearview_server.clock import micros_of, now_micros
from rearview_server.limits import DEFAULT_HITS
from rearview_server.replies import ReplyBudget
from rearview_server.resources import Resources
from rearview_server.search.browse import memory_of
from rearview_server.search.corpus import Corpus
from rearview_server.search.default_plan import DefaultPlan
from rearview_server.search.query_vectors import QueryEmbedder
from rearview_server.search.ranking import Ranking
from rearview_server.search.rewrite import rewrite_query
from rearview_server.search.weighted_plan import WeightedPlan
from rearview_server.text.token_count import estimate_tokens
from rearview_server.validation.searches import check_search

_NOT_OFFERED = ("rerank",)
_SCORE_DECIMALS = 5  # Closer scores than this tie, whatever rounding did to them.

# Ranking a small corpus is hundreds of brief numpy calls, each of which offers up the GIL. Threads
# that take turns at it spend a third less CPU than threads that trade the GIL at every call.
_ONE_AT_A_TIME = threading.Lock()
_BRIEF_PASSAGES, _BRIEF_CHARACTERS = 8192, 1000


def search(resources: Resources, request: SearchRequest) -> SearchResponse:
    check_search(request, resources.limits)
    names = list(dict.fromkeys([request.namespace, *request.shared_namespaces]))
    now = now_micros()
    as_of = micros_of(request.as_of) if request.HasField("as_of") else None

    reply = SearchResponse()
    if request.rewrite and request.query:
        session_id = request.session_id or request.filter.session_id
        query, warnings = rewrite_query(resources, request.namespace, session_id, request.query)
        reply.warnings.extend(warnings)
        if query != request.query:
            request.query = reply.rewritten_query = query
    records = [resources.namespaces.open(name).record for name in names]
    embedder = QueryEmbedder(resources.embedder, [record.info for record in records if record])
    plan = _plan(request, embedder, now if as_of is None else as_of)

    with resources.namespaces.searching(*names) as views:
        if views:
            corpus = Corpus(views, request.filter, now, as_of)
            limit = request.limit or min(DEFAULT_HITS, resources.limits.max_hits)
            with _ONE_AT_A_TIME if _is_brief(request, corpus) else nullcontext():
                ranking = plan.rank(corpus, limit)
            _add_hits(reply, request, corpus, ranking, limit)
            first = views[0].record.info
            reply.revision = first.revision if first.name == request.namespace else 0
    reply.warnings.extend(embedder.warnings)
    reply.warnings.extend(
        f"This server does not {option}, so the query was searched without it."
        for option in _NOT_OFFERED
        if getattr(request, option)
    )
    return reply


def _is_brief(request: SearchRequest, corpus: Corpus) -> bool:
    passages = sum(len(part.index.row_of_passage) for part in corpus.parts)
    characters = len(request.query) + sum(len(query.text) for query in request.queries)
    return passages <= _BRIEF_PASSAGES and characters <= _BRIEF_CHARACTERS


def _plan(request: SearchRequest, embedder: QueryEmbedder, now: int) -> WeightedPlan | DefaultPlan:
    if request.queries:
        return WeightedPlan(request.queries, embedder)
    reference = micros_of(request.reference_time) if request.HasField("reference_time") else now
    first = next(iter(embedder.namespaces), Namespace())
    time_zone = request.time_zone or first.settings.time_zone
    return DefaultPlan(request.query, reference, time_zone, embedder)


def _add_hits(
    reply: SearchResponse, request: SearchRequest, corpus: Corpus, ranking: Ranking, limit: int
) -> None:
    if request.explain:
        for first, last in ranking.query_dates:
            reply.query_dates.add(first_day=str(first), last_day=str(last))
    if not len(ranking.rows):
        return
    scores = ranking.shares.sum(axis=0).round(_SCORE_DECIMALS)
    event_times = corpus.values(lambda index: index.event_micros, ranking.rows)
    # The sort is stable, so of equal scores the latest event comes first, then the last written.
    order = np.lexsort((event_times, scores))[::-1][:limit]

    budget, tokens_left = ReplyBudget(), request.max_tokens
    sequences = corpus.values(lambda index: index.sequence, ranking.rows)
    for place, row, sequence, score in zip(
        *(each.tolist() for each in (order, ranking.rows[order], sequences[order], scores[order])),
        strict=True,
    ):
        view = corpus.part_of(row).view
        record = view.stored.record(sequence)
        assert record is not None
        tokens = estimate_tokens(record.memory.text)
        if request.max_tokens and tokens > tokens_left:
            reply.truncated = True
            continue
        tokens_left -= tokens
        memory = memory_of(view.stored, record, request.include_vectors)
        hit = reply.hits.add(
            memory=memory, score=score, namespace=view.record.info.name, tokens=tokens
        )
        if request.explain:
            _explain(hit, ranking, place)
        if not budget.admits(hit):
            del reply.hits[-1]
            reply.truncated = True
            return


def _explain(hit: Hit, ranking: Ranking, place: int) -> None:
    shares, raw_scores = ranking.shares[:, place].tolist(), ranking.raw_scores[:, place].tolist()
    for (name, query_index), share, raw in zip(ranking.signals, shares, raw_scores, strict=True):
        if share or query_index is not None:
            hit.signals.add(name=name, share=share, query_index=query_index, raw_score=raw)
