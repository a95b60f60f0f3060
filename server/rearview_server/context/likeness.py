"""How far a hit bears on a query, on a scale that does not depend on the other hits."""

import math
from collections.abc import Mapping

from rearview.v1.memory_pb2 import Memory
from rearview.v1.search_pb2 import Hit
from rearview_server.text.folding import fold
from rearview_server.text.intent import LIGHT_TERMS
from rearview_server.text.scripts import is_chinese
from rearview_server.text.terms import index_terms, query_terms
from rearview_server.text.topics import TOPICS

LEAST_LIKENESS = 0.25
UNRELATED_COSINE = 0.15

_SAME_COSINE = 0.8
_CHANCE_WORDS, _TELLING_WORDS = 0.6, 3.0
_TERMS_OF_CHINESE_WORD = 1.8  # The weights of two characters and of their pair.
_WORDS_SHARE = 0.3
_TOPICS_SHARE = 0.3
_MOST_READ = 4000
_FROM_NEIGHBOURS = ("nearby_words", "earlier_words", "answers_question")
_LEAST_EVIDENCE = {
    "keyword": 0.15,
    "nearby_words": 0.35,
    "entity": 0.01,
    "current": 0.01,
    "date": 0.5,
    "date_mentioned": 0.5,
}


def raw_scores(hit: Hit) -> dict[str, float]:
    return {signal.name: signal.raw_score for signal in hit.signals}


def has_evidence(hit: Hit) -> bool:
    """Whether a hit of the default plan has the query's words, entities or dates."""
    scores = raw_scores(hit)
    return any(scores.get(name, 0) >= least for name, least in _LEAST_EVIDENCE.items())


def judge_alone(hit: Hit) -> None:
    """Takes from a turn's score what it owes to the turns around it."""
    scores = raw_scores(hit)
    own = scores["words"] ** 2 if "words" in scores else scores.get("keyword", 0)
    for signal in hit.signals:
        if signal.name in _FROM_NEIGHBOURS and signal.raw_score > own:
            hit.score -= signal.share * (1 - own / signal.raw_score)
            signal.raw_score = own


def likeness(query: str, memory: Memory, cosine: float, trust: float) -> float:
    """From 0 to 1. `trust` is how much of the texts the embedder can read."""
    by_meaning = min(max(cosine - UNRELATED_COSINE, 0) / (_SAME_COSINE - UNRELATED_COSINE), 1)
    meaning_share = trust * (1 - _WORDS_SHARE)
    alike = meaning_share * by_meaning + (1 - meaning_share) * _by_words(query_terms(query), memory)
    return alike + (1 - alike) * _TOPICS_SHARE * _by_topics(query, memory)


def confidence(likeness: float, memory: Memory) -> float:
    rate = memory.track.success_rate if memory.HasField("track") else 0.5
    return round(likeness * math.sqrt(rate), 2)


def _by_topics(query: str, memory: Memory) -> float:
    """Two faults of one sort may share no word, and not even a language."""
    parts = memory.experience
    told = " ".join([parts.problem or memory.text, *parts.symptoms, parts.solution])
    asked = set(TOPICS.found_in(fold(query[:_MOST_READ])))
    shared = asked & {*TOPICS.found_in(fold(told[:_MOST_READ])), *memory.tags}
    return len(shared) / max(len(asked), 1)


def _by_words(terms: Mapping[str, float], memory: Memory) -> float:
    """One shared word is chance, unless it is all that the query says."""
    parts = memory.experience
    problem = parts.problem[:_MOST_READ]
    texts = [problem, " ".join([*parts.symptoms, *memory.tags]), memory.text]
    held = {term for text in texts for term in index_terms(text[:_MOST_READ])}
    # A long query may hold the whole problem, and much else.
    overlap = max(_share_held(terms, held), _share_held(query_terms(problem), set(terms)))
    words = sum(
        terms[term] / (_TERMS_OF_CHINESE_WORD if is_chinese(term) else 1)
        for term in (terms.keys() & held) - LIGHT_TERMS
    )
    beyond_chance = min((words - _CHANCE_WORDS) / (_TELLING_WORDS - _CHANCE_WORDS), 1)
    return math.sqrt(overlap) * max(beyond_chance, overlap * overlap)


def _share_held(terms: Mapping[str, float], held: set[str]) -> float:
    weights = {term: weight for term, weight in terms.items() if term not in LIGHT_TERMS}
    return sum(weights[term] for term in weights.keys() & held) / (sum(weights.values()) or 1)
