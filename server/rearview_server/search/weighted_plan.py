"""The plan for `queries`: a weighted mean of sub-queries, each scaled from 0 to 1."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rearview.v1 import errors_pb2
from rearview.v1.search_pb2 import QUERY_TYPE_KEYWORD, QUERY_TYPE_VECTOR, QueryType, SubQuery
from rearview_server.errors import CallError
from rearview_server.index.arrays import Floats, Ints
from rearview_server.index.vector_rows import unit_rows
from rearview_server.index.vector_space import CALLER, check_dimension, mismatch
from rearview_server.models.embedder import EmbeddedQuery
from rearview_server.search.corpus import Corpus
from rearview_server.search.entities import entity_scores
from rearview_server.search.keywords import KeywordScores
from rearview_server.search.query_vectors import QueryEmbedder
from rearview_server.search.ranking import Ranking, best_rows, candidates, scaled
from rearview_server.search.similarity import Similarity
from rearview_server.search.standing import with_feedback
from rearview_server.text.entities import entity_candidates, entity_key
from rearview_server.text.terms import query_terms
from rearview_server.validation.searches import weight_of

# Cosines are stretched to span 0 to 1, but no further than this, lest a hair's difference
# between two memories count for everything.
_LEAST_COSINE_SPAN = 0.5
_CLOSE_TO_NOMINATED = 0.5


@dataclass(frozen=True, slots=True)
class _Step:
    position: int
    query: SubQuery
    embedded: EmbeddedQuery | None


class WeightedPlan:
    def __init__(self, queries: Sequence[SubQuery], embedder: QueryEmbedder) -> None:
        self._embedder = embedder
        self._steps: list[_Step] = []
        for position, query in enumerate(queries):
            if not weight_of(query):
                continue
            if query.type != QUERY_TYPE_VECTOR or query.vector:
                self._steps.append(_Step(position, query, None))
            elif embedded := self._embed(query.text):
                self._steps.append(_Step(position, query, embedded))
        if embedder.failure is not None and not self._steps:
            raise CallError(errors_pb2.ERROR_REASON_EMBEDDER_UNAVAILABLE, str(embedder.failure))

    def rank(self, corpus: Corpus, limit: int) -> Ranking:
        measures = [self._measure(corpus, step) for step in self._steps]

        # Scaled before they are summed, since the sum of finite weights may not be finite.
        weights = scaled(np.array([weight_of(step.query) for step in self._steps]))
        weights /= weights.sum()

        rows = candidates(corpus, limit, partial(_nominate, corpus, measures, weights))
        matched = np.zeros(len(rows), np.bool_)
        raw, unit = np.zeros((2, len(measures), len(rows)))
        for place, measure in enumerate(measures):
            if isinstance(measure, Similarity):
                cosines = measure.cosines(rows)
                found, step = ~np.isnan(cosines), self._steps[place]
                trust = self._embedder.trust(step.query.text) if step.embedded else 1
                raw[place, found] = cosines[found]
                unit[place, found] = trust * _stretched(cosines[found])
            else:
                raw[place], unit[place] = measure[rows], scaled(measure[rows])
                found = raw[place] > 0
            matched |= found

        shares = weights[:, np.newaxis] * unit[:, matched]
        signals = [(_name(step), step.position) for step in self._steps]
        return with_feedback(corpus, Ranking(rows[matched], signals, raw[:, matched], shares))

    def _embed(self, text: str) -> EmbeddedQuery | None:
        for info in self._embedder.namespaces:
            if info.embedder == CALLER or self._embedder.embedder is None:
                raise mismatch(info, self._embedder.embedder)
        return self._embedder.embed(text)

    def _measure(self, corpus: Corpus, step: _Step) -> Similarity | Floats:
        query = step.query
        if step.embedded is not None:
            namespaces = self._embedder.comparable(corpus, step.embedded)
            return Similarity(corpus, step.embedded.vector, namespaces)
        if query.type == QUERY_TYPE_VECTOR:
            return self._callers_vector(corpus, step)
        if query.type == QUERY_TYPE_KEYWORD:
            return KeywordScores(corpus, query_terms(query.text)).by_row
        if query.entity:
            return entity_scores(corpus, [entity_key(query.entity)], query.hops)
        keys = dict.fromkeys([entity_key(query.text), *entity_candidates(query.text)])
        return entity_scores(corpus, list(keys), query.hops)

    def _callers_vector(self, corpus: Corpus, step: _Step) -> Similarity:
        infos = [part.view.record.info for part in corpus.parts if part.view.record.info.dimension]
        for info in infos:
            check_dimension(info, len(step.query.vector), f"queries[{step.position}].vector")
        if len(models := {info.embedder for info in infos} - {CALLER}) > 1:
            raise CallError(
                errors_pb2.ERROR_REASON_EMBEDDER_MISMATCH,
                f"one vector cannot be compared with those of {' and '.join(sorted(models))}",
            )
        vector = unit_rows(np.array([step.query.vector], np.float32))[0]
        return Similarity(corpus, vector, {info.name for info in infos})


def _nominate(
    corpus: Corpus, measures: list[Similarity | Floats], weights: Iterable[float], count: int
) -> Iterator[Ints]:
    """The best by all the exact measures together, and the nearest among those and among all."""
    exact = np.zeros(corpus.size, np.float32)
    for weight, measure in zip(weights, measures, strict=True):
        if not isinstance(measure, Similarity):
            exact += weight * scaled(measure * corpus.allowed)
            yield best_rows(measure, count, corpus.allowed)
    yield (best := best_rows(exact, count, corpus.allowed))
    for measure in measures:
        if isinstance(measure, Similarity):
            yield measure.nearest(count, corpus.allowed)
            if len(best) == count:  # Others may tie with those, or come close.
                yield measure.nearest(count, exact >= _CLOSE_TO_NOMINATED * exact[best].min())


def _name(step: _Step) -> str:
    return QueryType.Name(step.query.type).removeprefix("QUERY_TYPE_").lower()


def _stretched(cosines: Floats) -> Floats:
    best = cosines.max(initial=-1)
    stretched: Floats = 1 - (best - cosines) / max(
        best - cosines.min(initial=1), _LEAST_COSINE_SPAN
    )
    return stretched
