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

        pool, places = _in_conversation_order(evidence, pool)
        values = _measure(evidence, pool, places)
        has_word_vectors = bool(evidence.terms.with_vector)
        table = weights.WITH_WORD_VECTORS if has_word_vectors else weights.WITHOUT_WORD_VECTORS
        order = pool.argsort()
        raw = np.array([values[name] for name in table], np.float64)[:, order]
        shares = np.array(list(table.values()))[:, np.newaxis] * raw
        names = [(name, None) for name in table]
        ranking = Ranking(evidence.rows[pool[order]], names, raw, shares, question.dates.ranges)
        for adjusted in (with_distilled, with_latest_rival, with_feedback, with_disuse):
            ranking = adjusted(corpus, ranking)
        return with_currency(corpus, ranking, question)


def _shortlist(evidence: Evidence, size: int) -> Ints:
    """A rough form of the final score. Its constants need only keep the answers in the pool."""
    before, after, intent = evidence.before, evidence.after, evidence.question.intent
    own = 4 * evidence.keyword + 0.8 * evidence.vector + evidence.entity
    earlier = np.maximum(own[before], own[before[before]])
    later = np.maximum(own[after], own[after[after]])
    nearby = np.maximum(own, np.maximum(earlier, 0.8 * later))
    best_of_session = np.zeros(evidence.corpus.session_count + len(own), np.float32)
    np.maximum.at(best_of_session, evidence.session, own)
    dated = evidence.date.nearness

    rough = 0.6 * own + 0.4 * nearby + 0.25 * best_of_session[evidence.session] + 4 * dated
    rough += 1.5 * evidence.speaker + 0.7 * signals.brevity(evidence.length) * evidence.is_turn
    if intent.asks_when:
        rough += 1.5 * has_trait(evidence.traits, Trait.TELLS_TIME)
    if intent.asks_name:
        rough += 1.5 * has_trait(evidence.traits, Trait.TELLS_NAME)

    rough += 2 * evidence.date.remoteness
    # Among near copies, the one with the right identifier may have the furthest vector of all.
    by_keyword = top(evidence.keyword, _SURE_OF_A_PLACE)
    rough[by_keyword[evidence.keyword[by_keyword] > 0]] += 100

    # Any memory with a vector is some distance from the query. One without must match somehow.
    eligible = np.flatnonzero(
        evidence.has_vector | (nearby > 0) | (dated > _FAINT) | evidence.by_named_speaker
    )
    # The last written win a tie.
    return eligible[top(rough[eligible] + eligible * 1e-12, size)]


def _in_conversation_order(evidence: Evidence, pool: Ints) -> tuple[Ints, signals.Places]:
    """Distances are measured over all the candidates, as the pool has gaps."""
    order = evidence.session.argsort(kind="stable")
    corpus, rows = evidence.corpus, evidence.rows
    voices = corpus.values(lambda index: index.speaker, rows) * 8
    voices += corpus.values(lambda index: index.role, rows)
    everywhere = signals.places(
        evidence.session[order],
        rows[order],
        evidence.length[order],
        voices[order],
        evidence.before[order[1:]] == order[:-1],
    )
    in_pool = np.zeros(len(order), np.bool_)
    in_pool[pool] = True
    kept = in_pool[order].nonzero()[0]
    session, position, run = everywhere
    return order[kept], signals.Places(session[kept], position[kept], run[kept])


def _measure(evidence: Evidence, pool: Ints, places: signals.Places) -> dict[str, NDArray[Any]]:
    held = held_terms(evidence, pool)
    matches = word_matches(evidence, pool, held)
    term_weights, intent = evidence.terms.weights, evidence.question.intent
    before, after = evidence.before[pool], evidence.after[pool]
    window = np.array([evidence.before[before], before, pool, after, evidence.after[after]])
    traits, is_turn, length = evidence.traits[pool], evidence.is_turn[pool], evidence.length[pool]
    asking = evidence.corpus.values(lambda index: index.question_percent, evidence.rows)[pool] / 100
    event_micros = evidence.corpus.values(lambda index: index.event_micros, evidence.rows)[pool]
    return {
        **signals.in_context(matches, term_weights, places, asking > 0),
        "words": term_weights @ np.sqrt(matches),
        "all_terms": (term_weights @ held) ** _ALL_TERMS_POWER,
        "keyword": evidence.keyword[pool],
        "entity": evidence.entity[pool],
        "vector": evidence.vector[pool],
        "nearby_vector": evidence.vector[window].sum(axis=0) / len(window),
        "speaker": evidence.speaker[pool],
        "date": evidence.date.nearness[pool],
        "off_date": evidence.date.remoteness[pool],
        "recency": signals.recency(event_micros),
        "date_mentioned": evidence.date.mentioned[pool],
        "gives_time": has_trait(traits, Trait.TELLS_TIME) & intent.asks_when,
        "gives_name": has_trait(traits, Trait.TELLS_NAME) & intent.asks_name,
        "gives_amount": has_trait(traits, Trait.TELLS_AMOUNT) & intent.asks_amount,
        "too_long": signals.verbosity(length),
        # These count against turns only, so a note or a fact has the best of each.
        "too_short": signals.brevity(length) * is_turn,
        "impersonal": -1.0 * (~has_trait(traits, Trait.SPEAKS_OF_SELF) & is_turn),
        "only_asks": -asking * is_turn,
    }
