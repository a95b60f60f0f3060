"""Puts what is true now ahead of what once was, in raw turns and summaries as well as in facts."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from rearview.v1.memory_pb2 import KIND_TURN, STATE_ARCHIVED
from rearview_server.index.arrays import Ints, Mask, hashes, runs
from rearview_server.index.assertions import Held, Manner, Topic, assertion_of
from rearview_server.index.claims import claim_of, statements_in
from rearview_server.search.corpus import END_OF_TIME, Corpus, Part
from rearview_server.search.question import Question
from rearview_server.search.ranking import Ranking
from rearview_server.storage.entries import hash_of
from rearview_server.text.intent import asks_whether
from rearview_server.text.statements.attributes import asking_terms
from rearview_server.text.statements.mood import asks_about_past
from rearview_server.text.terms import index_terms

# An outdated turn may say other things that still hold, so it loses little unless the query is
# about the very thing that changed.
_PENALTY, _PENALTY_WHEN_ASKED = 0.5, 2.0
_LEAD_OF_CLAIM, _LEAD_OF_TURN = 0.5, 0.25
_MOST_LIFTED = 2
_MOST_EXAMINED = 32
_MOST_CURRENT, _MOST_VERDICTS_KEPT = 16, 4096


class Outdated(NamedTuple):
    row: int
    part: Part
    witness: Held
    """Where the old value was last stated."""
    current: list[Held]
    """Where the value that replaced it is stated. Claims come before turns."""


def with_currency(corpus: Corpus, ranking: Ranking, question: Question) -> Ranking:
    if question.is_of_the_past or not corpus.has_disputes:
        return ranking
    scores, disputed = ranking.scores, corpus.disputed(ranking.rows)
    if not np.count_nonzero(disputed):
        return ranking
    best_first = ranking.rows[disputed][np.argsort(-scores[disputed], kind="stable")].tolist()
    outdated = list(islice(find_outdated(corpus, best_first), _MOST_EXAMINED))
    if not outdated or asks_about_past(question.text):
        return ranking

    has_words = ranking.raw_scores[ranking.signals.index(("keyword", None))] > 0
    penalties = np.zeros(len(scores))
    floors: dict[int, float] = {}
    for stale_row, part, witness, current in outdated:
        place = ranking.rows.searchsorted(stale_row)
        asking, value = _terms_of(corpus, part, witness)
        if value and value <= question.terms.keys() and not asks_whether(question.text):
            continue  # It is the old value that is wanted.
        is_asked = not asking.isdisjoint(question.terms)
        # To come first with none of the query's words is to be what the query means.
        is_asked |= not has_words[place] and place == scores.argmax()
        penalties[place] = min(penalties[place], -(_PENALTY_WHEN_ASKED if is_asked else _PENALTY))
        if not is_asked:
            continue
        echoes = _echoes(part, ranking.rows, value, current[0])
        penalties[echoes] = -_PENALTY_WHEN_ASKED
        best = scores[echoes].max(initial=scores[place])
        rows = ((part.row_of(held.sequence), held) for held in current)
        for row, held in islice((it for it in rows if corpus.allowed[it[0]]), _MOST_LIFTED):
            lead = _LEAD_OF_CLAIM if held.assertion.has(Manner.IS_CLAIM) else _LEAD_OF_TURN
            floors[row] = max(floors.get(row, -np.inf), best + lead)

    # The newer words may share nothing with the query. They take the place that the old ones won.
    ranking = ranking.plus("outdated", penalties, penalties < 0).including(list(floors))
    if not floors:
        return ranking
    lifts = np.zeros(len(ranking.rows))
    places = ranking.rows.searchsorted(list(floors))
    lifts[places] = np.maximum(np.array(list(floors.values())) - ranking.scores[places], 0)
    return ranking.plus("current", lifts, lifts > 0)


def find_outdated(corpus: Corpus, rows: Iterable[int]) -> Iterator[Outdated]:
    """Each statement in these rows that a later one has overtaken."""
    histories: dict[tuple[Part, Topic], tuple[list[Held], bool]] = {}

    def history(part: Part, topic: Topic) -> tuple[list[Held], bool]:
        if (part, topic) not in histories:
            histories[part, topic] = _history(corpus, part, topic)
        return histories[part, topic]

    for row in rows:
        part = corpus.part_of(row)
        own, assertions = row - part.start, part.index.assertions
        if not assertions.may_be_disputed.values[own]:
            continue
        is_timeless = corpus.horizon_micros == END_OF_TIME
        is_timeless &= corpus.at_micros < part.index.soonest_expiry
        known = assertions.verdicts if is_timeless else {}
        if (verdicts := known.get(own)) is None:
            if len(known) >= _MOST_VERDICTS_KEPT:
                known.clear()
            verdicts = known[own] = _verdicts(assertions.made_by(own), partial(history, part))
        for verdict in verdicts:
            yield Outdated(row, part, *verdict)


def _verdicts(
    made: list[Held], history: Callable[[Topic], tuple[list[Held], bool]]
) -> list[tuple[Held, list[Held]]]:
    topics = [(it.assertion.topic, it) for it in made if _is_a_fact(it)]
    verdicts = [(topic, _verdict(it, *history(topic))) for topic, it in topics]
    # "I lived in Leeds, and now I live in York" is up to date.
    settled = {topic for topic, verdict in verdicts if verdict is None}
    return [it for topic, it in verdicts if it is not None and topic not in settled]


def _history(corpus: Corpus, part: Part, topic: Topic) -> tuple[list[Held], bool]:
    """What was said of a topic by the time that the search looks at, the latest first.

    And whether that is all of it.
    """
    horizon = corpus.horizon_micros
    members, is_whole = part.index.assertions.latest_of_topic(topic, horizon)
    if len(members) < 2:
        return [], is_whole
    index, rows = part.index, part.index.rows_of([it.sequence for it in members])
    # A fact may be archived for disuse and still be true. A turn is archived only by its caller.
    is_put_away = (index.state.values[rows] == STATE_ARCHIVED) & (
        index.kind.values[rows] == KIND_TURN
    )
    counts = ~is_put_away & (index.expire_micros.values[rows] > corpus.at_micros)
    said = [
        held
        for held in compress(members, counts.tolist())
        if held.succession and held.first[0] <= horizon and _is_a_fact(held)
    ]
    said.sort(key=lambda it: (it.last if it.last[0] <= horizon else it.first, it.sequence))
    return said[::-1], is_whole


def _is_a_fact(held: Held) -> bool:
    return not held.assertion.has(Manner.PREFERS)


def _verdict(own: Held, history: list[Held], is_whole: bool) -> tuple[Held, list[Held]] | None:
    """Where it was last stated, and what has replaced it, if anything has since."""
    assertion = own.assertion
    if not is_whole:
        history = [*(it for it in history if it.last > own.last), own]
    successor = None
    for held in history:
        if held.assertion.stance == assertion.stance:
            if successor is None:
                return None
            current = [it for it in history if it.assertion.stance == successor.stance]
            current.sort(key=lambda it: not it.assertion.has(Manner.IS_CLAIM))
            return held, current[:_MOST_CURRENT]
        if successor is None and held.assertion.contradicts(assertion):
            successor = held.assertion
    return None


def _terms_of(corpus: Corpus, part: Part, held: Held) -> tuple[frozenset[str], frozenset[str]]:
    """Those that ask for its attribute, and those of its value. The index has only hashes."""
    row, kept = part.row_of(held.sequence), part.index.claim_terms
    passage = part.index.first_passage.values.item(row - part.start)
    if (terms := kept.known.get(passage)) is None:
        memory = corpus.read(row)[1].memory
        claims = [memory.claim]
        if not held.assertion.has(Manner.IS_CLAIM):
            claims = [claim_of(statement, memory) for statement in statements_in(memory)]
        terms = {
            tuple(assertion_of(it, Manner(0), 0)[:3]): (
                asking_terms(it.attribute),
                frozenset(index_terms(it.value)),
            )
            for it in reversed(claims)
        }
        kept.keep(passage, terms)
    return terms.get(held.assertion[:3], (frozenset(), frozenset()))


def _echoes(part: Part, rows: Ints, old_value: frozenset[str], successor: Held) -> Mask:
    """Which of the sorted rows speak of the old value from before it changed, stated or not."""
    index, echoes = part.index, np.zeros(len(rows), np.bool_)
    start, end = rows.searchsorted([part.start, part.start + len(index)]).tolist()
    own = rows[start:end] - part.start
    passages = runs(index.first_passage.values[own], index.passage_count.values[own])
    found = index.terms.lists(hashes(map(hash_of, old_value))).among(passages.astype(np.int32))
    held = np.zeros((len(old_value), len(own)), np.bool_)
    held[found.which, own.searchsorted(index.row_of_passage.values[found.documents])] = True
    (micros, sequence), times = successor.first, index.event_micros.values[own]
    is_earlier = (times < micros) | ((times == micros) & (index.sequence.values[own] < sequence))
    echoes[start:end] = held.all(axis=0) & is_earlier & bool(old_value)
    return echoes
