"""Finds the rivals of a search's hits: preferences and solutions that disagree, and all stand."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from rearview.v1.memory_pb2 import KIND_EXPERIENCE, Memory
from rearview.v1.search_pb2 import Conflict
from rearview_server.clock import local_time
from rearview_server.errors import quote
from rearview_server.index.assertions import Manner
from rearview_server.index.claims import last_said_micros
from rearview_server.search.corpus import Corpus
from rearview_server.search.ranking import Ranking
from rearview_server.search.rivals import MOST_RIVALS, sides_of
from rearview_server.text.likeness import is_same_problem, is_same_solution
from rearview_server.text.zones import parse_time_zone

_MOST_CONFLICTS = 10
_MOST_EXPERIENCES_COMPARED = 16


def find_conflicts(corpus: Corpus, ranking: Ranking, hit_rows: list[int]) -> Iterator[Conflict]:
    if not hit_rows or not (corpus.has_disputes or corpus.holds(KIND_EXPERIENCE)):
        return iter(())
    groups = chain(_rival_claims(corpus, hit_rows), _rival_solutions(corpus, ranking, hit_rows))
    distinct = {frozenset(rows): None for rows in islice(groups, 2 * _MOST_CONFLICTS)}
    return (_notice(corpus, rows) for rows in islice(distinct, _MOST_CONFLICTS))


def _rival_claims(corpus: Corpus, hit_rows: list[int]) -> Iterator[list[int]]:
    seen = set()
    for row in hit_rows:
        part = corpus.part_of(row)
        if not part.index.assertions.may_be_disputed.values[row - part.start]:
            continue
        for held in part.index.assertions.own(row - part.start):
            key = part, held.assertion.topic, held.assertion.stance
            if held.assertion.has(Manner.PREFERS) and key not in seen:
                rivals = sides_of(part, held.assertion)
                seen |= {key, *((part, it.assertion.topic, it.assertion.stance) for it in rivals)}
                if len(rivals) > 1:
                    yield [part.row_of(rival.sequence) for rival in rivals]


def _rival_solutions(corpus: Corpus, ranking: Ranking, hit_rows: list[int]) -> Iterator[list[int]]:
    if not corpus.holds(KIND_EXPERIENCE):
        return
    is_experience = corpus.values(lambda index: index.kind, ranking.rows) == KIND_EXPERIENCE
    if np.count_nonzero(is_experience) < 2:
        return
    best = ranking.best_first(corpus)
    rows = ranking.rows[best[is_experience[best]][:_MOST_EXPERIENCES_COMPARED]].tolist()
    if set(rows).isdisjoint(hit_rows):
        return
    lessons = {row: corpus.read(row)[1].memory.experience for row in rows}
    left = [row for row in rows if lessons[row].problem and lessons[row].solution]
    while left and left[0] in hit_rows:
        alike = [
            it for it in left if is_same_problem(lessons[left[0]].problem, lessons[it].problem)
        ]
        sides = left[:1]
        for row in alike:
            solution = lessons[row].solution
            if not any(
                row == it or is_same_solution(lessons[it].solution, solution) for it in sides
            ):
                sides.append(row)
        if len(sides) > 1:
            yield sides[:MOST_RIVALS]
        left = [row for row in left[1:] if row not in alike]


def _notice(corpus: Corpus, rows: frozenset[int]) -> Conflict:
    memories = [corpus.read(row)[1].memory for row in sorted(rows, reverse=True)]
    memories.sort(key=last_said_micros, reverse=True)
    first = memories[0]
    subject = "Rival preferences"
    if first.kind == KIND_EXPERIENCE:
        subject = f"Rival solutions to {quote(first.experience.problem or first.text)}"
    return Conflict(description=f"{subject}: {'; '.join(map(_side, memories))}", memories=memories)


def _side(memory: Memory) -> str:
    time = local_time(last_said_micros(memory), parse_time_zone(memory.time_zone))
    said = quote(memory.experience.solution or memory.text)
    return f"{said} ({time.isoformat(' ', 'minutes')})"
