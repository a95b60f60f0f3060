"""Asks the cross-encoder about the best hits."""

from collections.abc import Sequence

import numpy as np

from rearview.v1.memory_pb2 import Memory
from rearview.v1.search_pb2 import Hit
from rearview_server.models.reranker import Reranker, RerankerError
from rearview_server.text.passages import best_passage

POOL = 20
"""How many of the best hits it reads, whatever the limit."""

# What one unit of log odds is worth, as a part of the spread of the pool's scores. The ranking
# knows of dates, speakers and neighbours, and the model does not: alone, it does worse.
_WEIGHT = 0.05
_MAX_LOG_ODDS = 12.0
# Hits that nearly tie leave room for an opinion all the same.
_LEAST_SPREAD_OF_BEST, _LEAST_SPREAD = 0.25, 0.01

_QUERY_CHARACTERS = 500
_PASSAGE_TOKENS = 200


def rerank_shares(
    reranker: Reranker | None, query: str, hits: Sequence[Hit]
) -> tuple[list[tuple[float, float]], list[str]]:
    """For each hit, what to add to its score and the model's own score; and warnings.

    No share is negative, so the pool stays ahead of the rest. With no opinion the list is empty.
    """
    try:
        log_odds = _log_odds(reranker, query.strip()[:_QUERY_CHARACTERS], hits)
    except RerankerError as error:
        return [], [f"The hits were not reranked. {error}"]
    if not log_odds:
        return [], []
    shares = _shares([hit.score for hit in hits], log_odds)
    return [(share, log_odds.get(place, 0.0)) for place, share in enumerate(shares)], []


def _log_odds(reranker: Reranker | None, query: str, hits: Sequence[Hit]) -> dict[int, float]:
    """By place, for the hits that the model can read."""
    if reranker is None:
        raise RerankerError("This server has no reranker: see --reranker.")
    if not query:
        raise RerankerError("The search has no text for the reranker to read.")
    if not hits:
        return {}
    if not reranker.can_read(query):
        raise _unreadable(reranker, "this query")
    passages = (_passage(hit.memory, query) for hit in hits)
    readable = {place: text for place, text in enumerate(passages) if reranker.can_read(text)}
    if not readable:
        raise _unreadable(reranker, "their text")
    return dict(zip(readable, reranker.score(query, list(readable.values())), strict=True))


def _passage(memory: Memory, query: str) -> str:
    text = best_passage(memory.text, query, _PASSAGE_TOKENS)
    return f"{memory.speaker}: {text}" if memory.speaker else text


def _shares(scores: list[float], log_odds: dict[int, float]) -> list[float]:
    best = max(scores)
    spread = max(best - min(scores), _LEAST_SPREAD_OF_BEST * abs(best), _LEAST_SPREAD)
    opinions = np.clip(list(log_odds.values()), -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    # A hit that could not be read is taken to be as good as the average one.
    of_all = np.full(len(scores), opinions.mean())
    of_all[list(log_odds)] = opinions
    return [float(share) for share in _WEIGHT * spread * (of_all - of_all.min())]


def _unreadable(reranker: Reranker, what: str) -> RerankerError:
    return RerankerError(
        f"The reranker {reranker.name} cannot read most of {what}. "
        "A multilingual cross-encoder would: see --reranker."
    )
