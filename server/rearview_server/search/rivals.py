"""Which preferences disagree, and a signal that puts the latest of them first."""

import numpy as np

from rearview_server.index.assertions import Assertion, Held, Manner
from rearview_server.search.corpus import END_OF_TIME, Corpus, Part
from rearview_server.search.ranking import Ranking

MOST_RIVALS = 10

_BEST_EXAMINED = 5
# Less than one report of Feedback moves a good match, so that Feedback has the last word.
_LEAD = 0.1
# Further behind than this, the query has chosen between them by its words.
_WIDEST_GAP = 0.3


def sides_of(part: Part, assertion: Assertion) -> list[Held]:
    """For this stance and each rival one, the memory that best stands for it, the latest first."""
    members = [
        held
        for held in part.index.assertions.latest_of_topic(assertion.topic, END_OF_TIME)[0]
        if held.assertion.stance == assertion.stance or _are_rivals(held.assertion, assertion)
    ]
    if len(members) < 2:
        return []
    rows = part.index.rows_of([held.sequence for held in members])
    allowed = (held for held, is_in in zip(members, part.allowed[rows], strict=True) if is_in)
    ordered = sorted(
        allowed, key=lambda it: (it.assertion.has(Manner.IS_CLAIM), it.last, it.sequence)
    )
    best = {held.assertion.stance: held for held in ordered if held.assertion.has(Manner.PREFERS)}
    # One turn that gives both sides is no conflict with itself.
    sides = {held.sequence: held for held in best.values()}
    return sorted(sides.values(), key=lambda it: (it.last, it.sequence), reverse=True)[:MOST_RIVALS]


def with_latest_rival(corpus: Corpus, ranking: Ranking) -> Ranking:
    if not corpus.has_disputes:
        return ranking
    scores, lifts = ranking.scores, np.zeros(len(ranking.rows))
    best = np.argsort(-scores)[:_BEST_EXAMINED]
    for place in best[corpus.disputed(ranking.rows)[best]].tolist():
        part = corpus.part_of(row := int(ranking.rows[place]))
        for held in part.index.assertions.own(row - part.start):
            sides = sides_of(part, held.assertion) if held.assertion.has(Manner.PREFERS) else []
            if len(sides) > 1 and sides[0].assertion.stance != held.assertion.stance:
                gaps = scores[place] - scores
                is_it = ranking.rows == part.row_of(sides[0].sequence)
                is_it &= (gaps >= 0) & (gaps <= _WIDEST_GAP * scores[place])
                lifts[is_it] = np.maximum(lifts[is_it], gaps[is_it] + _LEAD)
    return ranking.plus("latest_rival", lifts, lifts > 0) if lifts.any() else ranking


def _are_rivals(one: Assertion, other: Assertion) -> bool:
    return one.contradicts(other) and other.contradicts(one)
