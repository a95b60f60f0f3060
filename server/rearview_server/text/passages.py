"""Find the part of a long text that a query is about."""

import math

from rearview_server.text.folding import fold
from rearview_server.text.terms import query_terms
from rearview_server.text.token_count import estimate_tokens

_MAX_TERMS = 32


def best_passage(text: str, query: str, max_tokens: int) -> str:
    """About `max_tokens` of the text: where the query's rarest words gather, or else its start."""
    tokens = estimate_tokens(text)
    if tokens <= max_tokens:
        return text
    # Each passage is three steps long, so that every place is near the middle of one.
    step = max(len(text) * max_tokens // tokens // 3, 1)
    passages = [text[start : start + 3 * step] for start in range(0, len(text) - 2 * step, step)]
    folded = [fold(passage) for passage in passages]
    scores = [0.0] * len(passages)
    for term, weight in list(query_terms(query).items())[:_MAX_TERMS]:
        # Looking for stems is far cheaper than stemming a megabyte. "citi" must find "city".
        start = term.removesuffix("i") if len(term) > 3 else term
        places = [place for place, passage in enumerate(folded) if start in passage]
        for place in places:
            scores[place] += weight * math.log((len(passages) + 1) / len(places))
    best = scores.index(max(scores))
    # The first of equals has the words at its very end, and would cut off what follows them.
    if best and scores[best + 1 : best + 2] == [scores[best]]:
        best += 1
    return passages[best]
