"""Scores memories by the entities that they share with a query, rare ones most."""

from collections.abc import Sequence

import numpy as np

from rearview_server.index.arrays import Floats, hashes
from rearview_server.search.corpus import Corpus, join
from rearview_server.search.graph import Graph
from rearview_server.search.keywords import rarity
from rearview_server.storage.entries import hash_of

_SHARE_FOR_EACH_HOP = 0.5
_MOST_RELATED = 256


def entity_scores(corpus: Corpus, entity_keys: Sequence[str], hops: int = 0) -> Floats:
    """For each row, the summed rarity of the entities that it has. One that only it has is 1."""
    if not entity_keys:
        return np.zeros(corpus.size, np.float32)
    named = list(map(hash_of, entity_keys))
    scores = _summed(corpus, named)
    if not (hops or corpus.has_aliases):
        return scores
    reached = Graph(corpus).walk(named, hops, len(named) + _MOST_RELATED).distances
    # A related entity may be rarer than the one asked for, and must still count for less.
    best = scores.max(initial=0)
    for distance in range(hops + 1):
        related = {it for (it, _), far in reached.items() if far == distance}.difference(named)
        if related and (more := _summed(corpus, list(related))).any():
            scores = np.maximum(scores, more * (best / more.max() * _SHARE_FOR_EACH_HOP**distance))
    return scores


def _summed(corpus: Corpus, entities: list[int]) -> Floats:
    found = [(it, it.index.find(it.index.entities, hashes(entities))) for it in corpus.parts]
    which = join([matches.which for _, matches in found])
    rows = join([matches.documents + part.start for part, matches in found])
    population = sum(part.view.record.info.memory_count for part in corpus.parts)
    weights = rarity(np.bincount(which), population) / rarity(np.ones(1), population)
    return np.bincount(rows, weights[which], corpus.size).astype(np.float32)
