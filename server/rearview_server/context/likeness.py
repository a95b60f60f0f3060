"""How far a hit bears on a query, on a scale that does not depend on the other hits."""

import math
from collections.abc import Mapping

from rearview.v1.memory_pb2 import Memory
from rearview.v1.search_pb2 import Hit
from rearview_server.text.intent import LIGHT_TERMS
from rearview_server.text.terms import index_terms, query_terms

LEAST_LIKENESS = 0.25

_UNRELATED_COSINE, _SAME_COSINE = 0.15, 0.8
_SAME_OVERLAP = 0.7
_WORDS_SHARE = 0.3
_MOST_READ = 4000
_LEAST_WORDS = 0.2
_OTHER_EVIDENCE = ("entity", "keyword", "date_mentioned")


def raw_scores(hit: Hit) -> dict[str, float]:
    return {signal.name: signal.raw_score for signal in hit.signals}


def has_evidence(hit: Hit) -> bool:
    """For a hit of the default plan. It is lenient: a missing memory costs more than a spare."""
    return True


def likeness(terms: Mapping[str, float], memory: Memory, cosine: float, trust: float) -> float:
    """From 0 to 1. `trust` is how much of the texts the embedder can read."""
    parts = memory.experience
    problem = "\n".join([parts.problem, *parts.symptoms[:20]])[:_MOST_READ].strip()
    whole = "\n".join([problem, *memory.tags, memory.text[:_MOST_READ]])
    # A long query may hold the whole problem, and much else.
    overlap = max(
        _share_held(terms, set(index_terms(whole))),
        _share_held(query_terms(parts.problem[:_MOST_READ]), set(terms)),
    )
    by_words = min(overlap / _SAME_OVERLAP, 1)
    by_meaning = min(max(cosine - _UNRELATED_COSINE, 0) / (_SAME_COSINE - _UNRELATED_COSINE), 1)
    meaning_share = trust * (1 - _WORDS_SHARE)
    return meaning_share * by_meaning + (1 - meaning_share) * by_words


def confidence(likeness: float, memory: Memory) -> float:
    rate = memory.track.success_rate if memory.HasField("track") else 0.5
    return round(likeness * math.sqrt(rate), 2)


def _share_held(terms: Mapping[str, float], held: set[str]) -> float:
    weights = {term: weight for term, weight in terms.items() if term not in LIGHT_TERMS}
    return sum(weights[term] for term in weights.keys() & held) / (sum(weights.values()) or 1)
