"""Asks the cross-encoder about the best hits."""

from collections.abc import Sequence

from rearview.v1.search_pb2 import Hit
from rearview_server.models.reranker import Reranker

POOL = 20
"""How many of the best hits it reads, whatever the limit."""


def rerank_shares(
    reranker: Reranker | None, query: str, hits: Sequence[Hit]
) -> tuple[list[tuple[float, float]], list[str]]:
    """For each hit, what to add to its score and the model's own score; and warnings.

    No share is negative, so the pool stays ahead of the rest. With no opinion the list is empty.
    """
    return [], []
