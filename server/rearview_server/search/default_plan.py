"""The plan for a plain `query`: shortlist by cheap evidence, then sum named signals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rearview_server.index.arrays import Ints, top
from rearview_server.index.traits import has_trait
from rearview_server.search import signals, weights
from rearview_server.search.corpus import Corpus
from rearview_server.search.currency import with_currency
from rearview_server.search.evidence import Evidence
from rearview_server.search.lineup import FORM_SIGNALS
from rearview_server.search.query_vectors import QueryEmbedder
from rearview_server.search.question import Question
from rearview_server.search.ranking import Ranking
from rearview_server.search.rivals import with_latest_rival
from rearview_server.search.standing import with_distilled, with_disuse, with_feedback
from rearview_server.search.word_matches import held_terms, word_matches
from rearview_server.storage.entries import Trait

_POOL = 64
_SURE_OF_A_PLACE = 4
_ALL_TERMS_POWER = 4  # So that only a memory with nearly all of the terms gains.
_FAINT = 0.05
_TOO_SHORT = FORM_SIGNALS.index("too_short")


class _Table:
    def __init__(self, weights: dict[str, float]) -> None:
        self.places = {name: place for place, name in enumerate(weights)}
        self.signals = [(name, None) for name in weights]
        self.weights = np.array(list(weights.values()))[:, np.newaxis]


_WITH_WORD_VECTORS = _Table(weights.WITH_WORD_VECTORS)
_WITHOUT_WORD_VECTORS = _Table(weights.WITHOUT_WORD_VECTORS)


class DefaultPlan:
    def __init__(
        self, text: str, reference_micros: int, time_zone: str, embedder: QueryEmbedder
    ) -> None:
        self._question = Question(text, reference_micros, time_zone)
        self._embedder = embedder
        self._embedded = embedder.embed(self._question.dates.topic)

    def rank(self, corpus: Corpus, limit: int) -> Ranking:
        question, embedded = self._question, self._embedded
        comparable = self._embedder.comparable(corpus, embedded) if embedded else set()
        trust = self._embedder.trust(question.dates.topic)
        evidence = Evidence(question, corpus, limit, embedded, comparable, trust)
        pool = _shortlist(evidence, max(_POOL, limit))
        if not len(pool):
            return Ranking(pool, [], np.empty((0, 0)), np.empty((0, 0)), question.dates.ranges)

        pool, places = evidence.lineup.in_conversation_order(pool)
        values = _measure(evidence, pool, places)
        table = _WITH_WORD_VECTORS if evidence.terms.with_vector else _WITHOUT_WORD_VECTORS
        raw = np.zeros((len(table.places), len(pool)))
        for name, measured in values.items():
            if name in table.places:
                raw[table.places[name]] = measured
        raw = raw.take(order := pool.argsort(), axis=1)
        rows = evidence.rows.take(pool.take(order))
        ranking = Ranking(rows, table.signals, raw, table.weights * raw, question.dates.ranges)
        for adjusted in (with_distilled, with_latest_rival, with_feedback, with_disuse):
            ranking = adjusted(corpus, ranking)
        return with_currency(corpus, ranking, question)


def _shortlist(evidence: Evidence, size: int) -> Ints:
    """A rough form of the final score. Its constants need only keep the answers in the pool."""
    lineup, intent, date = evidence.lineup, evidence.question.intent, evidence.date
    if not len(evidence.rows):
        return evidence.rows
    own = 4 * evidence.keyword + 0.8 * evidence.vector + evidence.entity
    around = own.take(lineup.window)
    around[3:] *= 0.8
    nearby = np.maximum.reduce(around)

    rough = 0.6 * own + 0.4 * nearby + 0.25 * lineup.best_of_session(own)
    rough += 1.5 * evidence.speaker + 0.7 * lineup.form[_TOO_SHORT]
    if intent.asks_when:
        rough += 1.5 * has_trait(lineup.traits, Trait.TELLS_TIME)
    if intent.asks_name:
        rough += 1.5 * has_trait(lineup.traits, Trait.TELLS_NAME)
    if date is not None:
        rough += 4 * date.nearness + 2 * date.remoteness

    # Among near copies, the one with the right identifier may have the furthest vector of all.
    by_keyword = top(evidence.keyword, _SURE_OF_A_PLACE)
    rough[by_keyword[evidence.keyword.take(by_keyword) > 0]] += 100

    # Any memory with a vector is some distance from the query. One without must match somehow.
    is_eligible = evidence.has_vector | (nearby > 0) | evidence.by_named_speaker
    if date is not None:
        is_eligible |= date.nearness > _FAINT
    eligible: Ints = is_eligible.nonzero()[0]
    # The last written win a tie.
    return eligible.take(top(rough.take(eligible) + eligible * 1e-12, size))


def _measure(evidence: Evidence, pool: Ints, places: signals.Places) -> dict[str, NDArray[Any]]:
    """A signal that is left out is 0 for all."""
    held = held_terms(evidence, pool)
    matches = word_matches(evidence, pool, held)
    lineup, term_weights, intent = (
        evidence.lineup,
        evidence.terms.weights,
        evidence.question.intent,
    )
    vectors_around = evidence.vector.take(lineup.window.take(pool, axis=1))
    values = {
        **signals.in_context(matches, term_weights, places, lineup.asks.take(pool)),
        "words": term_weights.dot(np.sqrt(matches)),
        "all_terms": term_weights.dot(held) ** _ALL_TERMS_POWER,
        "keyword": evidence.keyword.take(pool),
        "entity": evidence.entity.take(pool),
        "vector": vectors_around[2],
        "nearby_vector": np.add.reduce(vectors_around) / len(vectors_around),
        "speaker": evidence.speaker.take(pool),
        "recency": signals.recency(lineup.event_micros.take(pool)),
        **dict(zip(FORM_SIGNALS, lineup.form.take(pool, axis=1), strict=True)),
    }
    if (date := evidence.date) is not None:
        values["date"], values["off_date"] = date.nearness.take(pool), date.remoteness.take(pool)
        values["date_mentioned"] = date.mentioned.take(pool)
    for name, trait, is_asked in (
        ("gives_time", Trait.TELLS_TIME, intent.asks_when),
        ("gives_name", Trait.TELLS_NAME, intent.asks_name),
        ("gives_amount", Trait.TELLS_AMOUNT, intent.asks_amount),
    ):
        if is_asked:
            values[name] = has_trait(lineup.traits.take(pool), trait)
    return values
