"""Signals of what has become of a memory: how it has served, and how long it has lain unused.

Each moves a score by a share of itself, so it orders good matches and never promotes a poor one.
"""

import numpy as np

from rearview.v1.memory_pb2 import KIND_SUMMARY
from rearview_server.clock import now_micros
from rearview_server.index import decay
from rearview_server.index.arrays import join
from rearview_server.search.corpus import Corpus
from rearview_server.search.ranking import Ranking

_MOST_FOR_FEEDBACK = 0.3
_MOST_FOR_DISUSE = 0.1
_LESS_FOR_SUMMARY = 0.25


def with_distilled(corpus: Corpus, ranking: Ranking) -> Ranking:
    """A summary holds the words of many turns, and so matches more queries than it answers."""
    if not corpus.holds(KIND_SUMMARY):
        return ranking
    is_summary = corpus.values(lambda index: index.kind, ranking.rows) == KIND_SUMMARY
    if not is_summary.any():
        return ranking
    return ranking.plus(
        "summary", -_LESS_FOR_SUMMARY * is_summary * np.abs(ranking.scores), is_summary
    )


def with_feedback(corpus: Corpus, ranking: Ranking) -> Ranking:
    if not any(part.index.has_feedback for part in corpus.parts):
        return ranking
    standing = corpus.values(lambda index: index.standing, ranking.rows)
    if not standing.any():
        return ranking
    shares = _MOST_FOR_FEEDBACK * standing * np.abs(ranking.scores)
    return ranking.plus("feedback", shares, (standing + 1) / 2)


def with_disuse(corpus: Corpus, ranking: Ranking) -> Ranking:
    now, weights = now_micros(), []
    for part, rows in corpus.split(ranking.rows):
        index, policy = part.index, corpus.policy(part)
        idle = now - index.used_micros.values.take(rows)
        if len(corpus.parts) == 1 and not decay.has_begun(np.maximum.reduce(idle), policy):
            return ranking
        lasting = decay.is_lasting(
            index.traits.values.take(rows), index.importance.values.take(rows), policy
        )
        weights.append(decay.weight(idle, lasting, policy))
    if not np.count_nonzero((weight := join(weights)) != 1):
        return ranking
    return ranking.plus("disuse", _MOST_FOR_DISUSE * (weight - 1) * np.abs(ranking.scores), weight)
