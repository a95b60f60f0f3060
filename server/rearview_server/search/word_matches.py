"""How well each memory of a pool matches each term of the query, by spelling or by meaning."""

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
    keywords, terms = evidence.keywords, evidence.terms
    # The last row and column take what belongs to no kept term, or to no memory of the pool.
    column_of_place = np.full(len(evidence.rows) + 1, -1)
    column_of_place[pool] = np.arange(len(pool))
    row_of_term = np.full(len(keywords.weights), -1)
    row_of_term[terms.positions] = np.arange(len(terms.positions))
    held = np.zeros((len(terms.positions) + 1, len(pool) + 1), np.bool_)
    columns = column_of_place[evidence.place_of_row[keywords.row_of_posting]]
    held[row_of_term[keywords.term_of_posting], columns] = True
    return held[:-1, :-1]


def word_matches(evidence: Evidence, pool: Ints, held: Mask) -> Floats:
    matches = held * np.float32(_EXACT)
    if coded := evidence.terms.with_vector:
        codes = _read_codes(evidence, pool)
        has_codes = np.fromiter(map(bool, codes), np.bool_, len(codes))
        soft = np.full((len(coded), len(pool)), _UNRELATED, np.float32)
        if has_codes.any():
            soft[:, has_codes] = _best_cosines(
                evidence.terms.unit_vectors(), list(filter(None, codes))
            )
            soft[:, ~has_codes] = soft.min(axis=1, keepdims=True).clip(max=_UNRELATED)
        floor = np.where(has_codes, np.float32(_LEAST_EXACT), np.float32(_EXACT))
        matches[coded] = np.maximum(soft, held[coded] * floor)
    return matches


def _read_codes(evidence: Evidence, pool: Ints) -> list[bytes]:
    order = evidence.rows[pool].argsort()
    codes: list[bytes] = []
    for part, rows in evidence.corpus.split(evidence.rows[pool][order]):
        if part.view.record.info.name in evidence.comparable:
            codes += _codes_of(evidence, part, rows)
        else:
            codes += [b""] * len(rows)
    return [codes[place] for place in order.argsort().tolist()]


def _codes_of(evidence: Evidence, part: Part, rows: Ints) -> list[bytes]:
    """Of a long memory, only the passages that match best by keyword and by vector are read."""
    assert evidence.similarity is not None
    index = part.index
    wanted = index.first_passage.values[rows].tolist()
    further: dict[int, int] = {}
    for place in (index.passage_count.values[rows] > 1).nonzero()[0].tolist():
        row, first = int(rows[place]), wanted[place]
        wanted[place] += evidence.similarity.best_passage(part, row)
        if (by_keyword := first + evidence.keywords.best_passage(part, row)) != wanted[place]:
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
    counts = np.fromiter(map(len, codes), np.int64, len(codes)) // code_bytes(words.shape[1])
    cosines = code_cosines(words, b"".join(codes))
    return np.maximum.reduceat(cosines, counts.cumsum() - counts, axis=1)
