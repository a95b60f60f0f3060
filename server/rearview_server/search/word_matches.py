"""How well each memory of a pool matches each term of the query, by spelling or by meaning."""

from itertools import accumulate

import numpy as np

from rearview_server.index.arrays import Floats, Ints, Mask
from rearview_server.models.word_vectors import code_bytes, code_cosines
from rearview_server.search.corpus import Part
from rearview_server.search.evidence import Evidence

_EXACT = 0.7
# With word vectors, the very word used in another sense counts for less, but for this much.
_LEAST_EXACT = 0.5
# A memory with no codes is given what the least related one scores, up to this much.
_UNRELATED = 0.25


def held_terms(evidence: Evidence, pool: Ints) -> Mask:
    """Terms in rows, and in columns the pool, which holds places among the evidence's rows."""
    match, terms = evidence.keyword_match, evidence.terms
    # The last row takes the terms that were not kept.
    row_of_term = np.full(len(evidence.keywords.weights), -1)
    row_of_term[terms.positions] = np.arange(len(terms.positions))
    held = np.zeros((len(terms.positions) + 1, len(evidence.rows)), np.bool_)
    held[row_of_term.take(match.term_of_posting), match.place_of_posting] = True
    return held[:-1].take(pool, axis=1)


def word_matches(evidence: Evidence, pool: Ints, held: Mask) -> Floats:
    matches = held * np.float32(_EXACT)
    if not (coded := evidence.terms.with_vector):
        return matches
    codes, words = _read_codes(evidence, pool), evidence.terms.unit_vectors()
    if all(codes):
        floors = held.take(coded, axis=0) * np.float32(_LEAST_EXACT)
        matches[coded] = np.maximum(_best_cosines(words, codes), floors)
        return matches
    has_codes = np.fromiter(map(bool, codes), np.bool_, len(codes))
    soft = np.full((len(coded), len(pool)), _UNRELATED, np.float32)
    if has_codes.any():
        soft[:, has_codes] = _best_cosines(words, list(filter(None, codes)))
        soft[:, ~has_codes] = np.minimum(soft.min(axis=1, keepdims=True), _UNRELATED)
    floor = np.where(has_codes, np.float32(_LEAST_EXACT), np.float32(_EXACT))
    matches[coded] = np.maximum(soft, held[coded] * floor)
    return matches


def _read_codes(evidence: Evidence, pool: Ints) -> list[bytes]:
    parts, rows = evidence.corpus.parts, evidence.rows.take(pool)
    if len(parts) == 1:
        return _codes_of(evidence, parts[0], rows)
    order = rows.argsort()
    pieces = evidence.corpus.split(rows[order])
    codes = [code for part, own in pieces for code in _codes_of(evidence, part, own)]
    return [codes[place] for place in order.argsort().tolist()]


def _codes_of(evidence: Evidence, part: Part, rows: Ints) -> list[bytes]:
    """Of a long memory, only the passages that match best by keyword and by vector are read."""
    if evidence.similarity is None or part.name not in evidence.comparable:
        return [b""] * len(rows)
    index = part.index
    wanted = index.first_passage.values.take(rows).tolist()
    further: dict[int, int] = {}
    are_long = (
        (index.passage_count.values[rows] > 1).nonzero()[0].tolist() if index.has_long else []
    )
    for place in are_long:
        row, first = int(rows[place]), wanted[place]
        wanted[place] += evidence.similarity.best_passage(part, row)
        if (by_keyword := first + evidence.keyword_match.best_passage(part, row)) != wanted[place]:
            further[place] = by_keyword

    def read(passages: list[int]) -> list[bytes]:
        owners = index.row_of_passage.values[passages]
        numbers = (np.array(passages) - index.first_passage.values[owners]).tolist()
        sequences = index.sequence.values[owners].tolist()
        return part.view.stored.word_codes(zip(sequences, numbers, strict=True))

    codes = index.codes.get([*wanted, *further.values()], read)
    for place, more in zip(further, codes[len(wanted) :], strict=True):
        codes[place] += more
    return codes[: len(wanted)]


def _best_cosines(words: Floats, codes: list[bytes]) -> Floats:
    """For each word, in rows, its best cosine with any word of each memory, in columns."""
    starts = np.array([0, *accumulate(map(len, codes[:-1]))]) // code_bytes(words.shape[1])
    return np.maximum.reduceat(code_cosines(words, b"".join(codes)), starts, axis=1)
