"""Reads a ranking's best memories as hits, in the bytes in which they are stored and sent."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from rearview.v1.search_pb2 import Hit, SearchRequest, SearchResponse
from rearview_server.index.namespace_index import StoredHit
from rearview_server.search.corpus import Corpus, Part
from rearview_server.search.ranking import Ranking
from rearview_server.storage.wire import field_header
from rearview_server.text.token_count import estimate_tokens

# Messages merge when their bytes are joined, so a score is added with no parsing.
_SCORE_FIELD = struct.Struct("<Bd")
_SCORE_TAG = Hit.SCORE_FIELD_NUMBER << 3 | 1
_LARGEST_KEPT_BYTES = 16_384


class Found(NamedTuple):
    row: int
    part: Part
    score: float
    stored: StoredHit
    data: bytes
    """The whole Hit."""


def read_hits(
    request: SearchRequest, corpus: Corpus, ranking: Ranking, count: int
) -> Iterator[Found]:
    """The best first, each read only when it is asked for."""
    places = ranking.best_first(corpus, count)
    rows, scores = ranking.rows.take(places).tolist(), ranking.scores.take(places).tolist()
    has_more = request.include_vectors or request.explain
    only_part = corpus.parts[0] if len(corpus.parts) == 1 else None
    for place, row, score in zip(places.tolist(), rows, scores, strict=True):
        part = only_part or corpus.part_of(row)
        passage = part.index.first_passage.values.item(row - part.start)
        stored = part.index.hits.known.get(passage) or _read(part, row, passage)
        data = stored.data + _SCORE_FIELD.pack(_SCORE_TAG, score)
        if has_more:
            data += _more(request, part, stored, ranking, place).SerializeToString()
        yield Found(row, part, score, stored, data)


def add_hits(reply: SearchResponse, hits: list[Found]) -> None:
    number = SearchResponse.HITS_FIELD_NUMBER
    reply.MergeFromString(b"".join([field_header(number, len(it.data)) + it.data for it in hits]))


def _read(part: Part, row: int, passage: int) -> StoredHit:
    sequence = part.sequence_of(row)
    data = part.view.stored.memory_field(sequence)
    memory = Hit.FromString(data).memory
    tokens = estimate_tokens(memory.text)
    data += Hit(namespace=part.name, tokens=tokens).SerializeToString()
    stored = StoredHit(data, memory.id, sequence, memory.version, tokens)
    return part.index.hits.keep(passage, stored) if len(data) <= _LARGEST_KEPT_BYTES else stored


def _more(
    request: SearchRequest, part: Part, stored: StoredHit, ranking: Ranking, place: int
) -> Hit:
    hit = Hit()
    if request.include_vectors:
        vectors = part.view.stored.vectors([stored.sequence])
        hit.memory.vector.extend(() if vectors is None else vectors[0].tolist())
    if request.explain:
        shares, raws = ranking.shares[:, place].tolist(), ranking.raw_scores[:, place].tolist()
        for (name, query_index), share, raw in zip(ranking.signals, shares, raws, strict=True):
            if share or query_index is not None:
                hit.signals.add(name=name, share=share, query_index=query_index, raw_score=raw)
    return hit
