"""Ranks the items of any number of namespaces against a query."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rearview import (
    Client,
    FailedPreconditionError,
    Filter,
    Hit,
    KeywordQuery,
    SubQuery,
    VectorQuery,
)

MAX_HITS = 1000
STEADY_HITS = 64
"""Up to this limit the same candidates are scored, so that pages never overlap."""

_NAMESPACES_IN_A_SEARCH = 17
_BM25_AT_HALF_SCORE = 3.0


def rank(
    client: Client, namespaces: Sequence[str], query: str, chosen: Filter, limit: int
) -> list[Hit]:
    """The best hits first. There is at least one namespace."""
    if len(namespaces) <= _NAMESPACES_IN_A_SEARCH:
        first, *shared = namespaces
        return client.search(
            query, namespace=first, shared_namespaces=shared, filter=chosen, limit=limit
        ).hits
    try:
        plan: list[SubQuery] = [VectorQuery(query), KeywordQuery(query)]
        return _rank_in_groups(client, namespaces, plan, chosen, limit)
    except FailedPreconditionError as error:
        if error.reason != "EMBEDDER_MISMATCH":
            raise
        # Every group goes by words alone, or those with vectors would always win.
        return _rank_in_groups(client, namespaces, [KeywordQuery(query)], chosen, limit)


def _rank_in_groups(
    client: Client, namespaces: Sequence[str], plan: list[SubQuery], chosen: Filter, limit: int
) -> list[Hit]:
    count = math.ceil(len(namespaces) / _NAMESPACES_IN_A_SEARCH)
    best: list[Hit] = []
    for start in range(count):
        # Groups of one size give a word about the same rarity in each.
        first, *shared = namespaces[start::count]
        found = client.search(
            plan,
            namespace=first,
            shared_namespaces=shared,
            filter=chosen,
            limit=max(limit, STEADY_HITS),
            explain=True,
            # Most of them are about to lose to another group's.
            peek=True,
        )
        best = sorted(best + _on_one_scale(found.hits), key=lambda hit: -hit.score)[:limit]
    return best


def _on_one_scale(hits: list[Hit]) -> list[Hit]:
    """A score is relative to its reply, so the best of a poor group would rival the answer."""
    shares = [signal.share for hit in hits for signal in hit.signals if signal.name == "vector"]
    # The nearest has half of the score, or less if the embedder cannot read the query.
    cosine_weight = max(shares, default=0.0)
    rescored = []
    for hit in hits:
        raw = {signal.name: signal.raw_score for signal in hit.signals}
        cosine, bm25 = raw.get("vector", 0.0), raw.get("keyword", 0.0)
        score = cosine_weight * cosine + 0.5 * bm25 / (bm25 + _BM25_AT_HALF_SCORE)
        rescored.append(replace(hit, score=score))
    return rescored
