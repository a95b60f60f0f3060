"""Scores memories by the entities that they share with a query, rare ones most."""

from collections.abc import Sequence

import numpy as np

from rearview_server.index.arrays import Floats, hashes
from rearview_server.search.corpus import Corpus, join
from rearview_server.search.keywords import rarity
from rearview_server.storage.entries import hash_of


def entity_scores(corpus: Corpus, entity_keys: Sequence[str]) -> Floats:
    """For each row, the summed rarity of the entities that it has. One that only it has is 1."""
    if not entity_keys:
        return np.zeros(corpus.size, np.float32)
    keys = hashes(map(hash_of, entity_keys))
    found = [(part, part.index.find(part.index.entities, keys)) for part in corpus.parts]
    which = join([matches.which for _, matches in found])
    rows = join([matches.documents + part.start for part, matches in found])
    population = sum(part.view.record.info.memory_count for part in corpus.parts)
    weights = rarity(np.bincount(which), population) / rarity(np.ones(1), population)
    return np.bincount(rows, weights[which], corpus.size).astype(np.float32)
