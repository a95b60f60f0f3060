"""Puts what is true now ahead of what once was, in raw turns and summaries as well as in facts."""

from collections.abc import Collection
from functools import cache, partial

import numpy as np

from rearview_server.index.assertions import Held, Manner, Moment, Topic
from rearview_server.index.claims import statements_in
from rearview_server.search.corpus import Corpus, Part
from rearview_server.search.question import Question
from rearview_server.search.ranking import Ranking
from rearview_server.storage.entries import hash_of
from rearview_server.text.statements.attributes import (
    asking_terms,
    known_attributes,
    read_attribute,
)
from rearview_server.text.statements.mood import asks_about_past

# An outdated turn may say other things that still hold, so it loses little unless the query is
# about the very thing that changed.
_PENALTY, _PENALTY_WHEN_ASKED = 0.5, 2.0
_LEAD_OF_CLAIM, _LEAD_OF_TURN = 0.5, 0.25
_MOST_LIFTED = 2
_MOST_EXAMINED = 64


def with_currency(corpus: Corpus, ranking: Ranking, question: Question) -> Ranking:
    if not any(part.index.assertions for part in corpus.parts):
        return ranking
    outdated = _outdated(corpus, ranking)
    if not outdated or question.is_of_the_past or asks_about_past(question.text):
        return ranking

    scores = ranking.scores
    penalties = np.zeros(len(scores))
    floors: dict[int, float] = {}
    for place, part, stale, current in outdated:
        is_asked = _is_asked_about(corpus, ranking, place, question, stale)
        penalties[place] = min(penalties[place], -(_PENALTY_WHEN_ASKED if is_asked else _PENALTY))
        rows = [(part.row_of(held.sequence), held) for held in current] if is_asked else []
        for row, held in [it for it in rows if corpus.allowed[it[0]]][:_MOST_LIFTED]:
            lead = _LEAD_OF_CLAIM if held.assertion.has(Manner.IS_CLAIM) else _LEAD_OF_TURN
            floors[row] = max(floors.get(row, -np.inf), scores[place] + lead)

    # The newer words may share nothing with the query. They take the place that the old ones won.
    ranking = ranking.plus("outdated", penalties, penalties < 0).including(list(floors))
    lifts = np.zeros(len(ranking.rows))
    places = ranking.rows.searchsorted(list(floors))
    lifts[places] = np.maximum(np.array(list(floors.values())) - ranking.scores[places], 0)
    return ranking.plus("current", lifts, lifts > 0)


def _outdated(corpus: Corpus, ranking: Ranking) -> list[tuple[int, Part, Held, list[Held]]]:
    """Each outdated assertion in the ranking, with its place and those that hold instead."""
    history = cache(partial(_history, corpus))
    sequences = corpus.values(lambda index: index.sequence, ranking.rows).tolist()
    found: list[tuple[int, Part, Held, list[Held]]] = []
    for place, (row, sequence) in enumerate(zip(ranking.rows.tolist(), sequences, strict=True)):
        part = corpus.part_of(row)
        assertions = part.index.assertions
        own = [*assertions.own(sequence), *assertions.drawn_from(sequence)]
        facts = [held for held in own if not held.assertion.has(Manner.PREFERS)]
        if not facts or len(found) >= _MOST_EXAMINED:
            continue
        verdicts = [
            (held, _successors(held, history(part, held.assertion.topic))) for held in facts
        ]
        # "I lived in Leeds, and now I live in York" is up to date.
        settled = {held.assertion.topic for held, current in verdicts if not current}
        found += [
            (place, part, held, current)
            for held, current in verdicts
            if held.assertion.topic not in settled
        ]
    return found


def _history(corpus: Corpus, part: Part, topic: Topic) -> list[tuple[Moment, Held]]:
    """What was said of a topic by the time that the search looks at, the latest first."""
    members: Collection[Held] = part.index.assertions.of_topic(topic)
    if len(members) < 2:
        return []
    expiries = part.index.expire_micros.values[part.index.rows_of([it.sequence for it in members])]
    said = [
        (held.last if held.last[0] <= corpus.horizon_micros else held.first, held)
        for held, expiry in zip(members, expiries.tolist(), strict=True)
        if held.succession and held.first[0] <= corpus.horizon_micros and expiry > corpus.at_micros
        if not held.assertion.has(Manner.PREFERS)
    ]
    return sorted(said, key=lambda each: each[0], reverse=True)


def _successors(held: Held, history: list[tuple[Moment, Held]]) -> list[Held]:
    """What contradicts it, if that was said after it last was. Claims come before turns."""
    for _, latest in history:
        if latest.assertion.stance == held.assertion.stance:
            return []
        if latest.assertion.contradicts(held.assertion):
            same = [it for _, it in history if it.assertion.stance == latest.assertion.stance]
            return sorted(same, key=lambda it: not it.assertion.has(Manner.IS_CLAIM))
    return []


def _is_asked_about(
    corpus: Corpus, ranking: Ranking, place: int, question: Question, stale: Held
) -> bool:
    """By the attribute's words, or by matching the memory in meaning and in none of its words."""
    if not ranking.raw_scores[ranking.signals.index(("keyword", None)), place]:
        return bool(place == ranking.scores.argmax())
    part = corpus.part_of(int(ranking.rows[place]))
    memory = corpus.read(part.row_of(stale.sequence))[1].memory
    names = [memory.claim.attribute] if stale.assertion.has(Manner.IS_CLAIM) else known_attributes()
    names += [statement.attribute for statement in statements_in(memory)]
    return any(
        not asking_terms(name).isdisjoint(question.terms)
        for name in names
        if hash_of(read_attribute(name).key) == stale.assertion.attribute
    )
