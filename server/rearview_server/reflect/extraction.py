"""Chooses the sentences that say most about a session, within a budget of tokens.

Each term has a worth. Sentences are taken greedily by the worth that they add for their length, and
a term that has been said once adds nothing more, so the summary does not repeat itself.
"""

import heapq
import math
from collections import Counter
from dataclasses import dataclass

from rearview.v1.memory_pb2 import ROLE_ASSISTANT, ROLE_TOOL, Memory, Role
from rearview_server.index.traits import is_by_assistant
from rearview_server.text import cues
from rearview_server.text.chunks import split_chunks, split_sentences
from rearview_server.text.terms import index_terms, query_terms
from rearview_server.text.token_count import estimate_tokens

_MOST_LINES = 400
_LONGEST_LINE_TOKENS = 60
_ENTITY_WORTH = 2.0
_ROLE_WEIGHTS = {ROLE_ASSISTANT: 0.5, ROLE_TOOL: 0.35}
_QUESTION_WEIGHT = 0.5
_PERSONAL_WEIGHT = 1.5
_WEIGHTY_WEIGHT = 2.5
_PLEASANTRY_WEIGHT = 0.1
# Below 1, so that a full statement beats a fragment of the same density.
_LENGTH_COST_POWER = 0.7
# Room that is left over is not filled with sentences that say next to nothing.
_LEAST_ADDED_WORTH = 1.5


@dataclass(frozen=True, slots=True)
class Line:
    turn: Memory
    text: str
    """The sentence, verbatim, after the name of whoever said it."""
    tokens: int
    terms: dict[str, float]
    weight: float


def choose_lines(turns: list[Memory], token_budget: int) -> list[Line]:
    are_answers = [False, *(cues.asks_question(turn.text) for turn in turns)]
    lines = [
        line
        for turn, is_answer in zip(turns, are_answers, strict=False)
        for line in _lines_of(turn, is_answer, token_budget)
    ]
    worth = _term_worth(turns, lines)

    def gain(position: int) -> float:
        line = lines[position]
        added = line.weight * sum(worth[term] * weight for term, weight in line.terms.items())
        if added < _LEAST_ADDED_WORTH:
            return 0
        return added / math.pow(line.tokens, _LENGTH_COST_POWER)

    # Gains only fall, so a line whose fresh gain still tops the heap is the best one left.
    heap = [(-gain(position), position) for position in range(len(lines))]
    heapq.heapify(heap)
    chosen: list[int] = []
    while heap and len(chosen) < _MOST_LINES:
        _, position = heapq.heappop(heap)
        if lines[position].tokens > token_budget or (fresh := gain(position)) <= 0:
            continue
        if heap and fresh < -heap[0][0]:
            heapq.heappush(heap, (-fresh, position))
            continue
        chosen.append(position)
        token_budget -= lines[position].tokens
        worth.update(dict.fromkeys(lines[position].terms, 0.0))
    return [lines[position] for position in sorted(chosen)]


def _lines_of(turn: Memory, is_answer: bool, token_budget: int) -> list[Line]:
    label = turn.speaker or (
        Role.Name(turn.role).removeprefix("ROLE_").lower() if turn.role else ""
    )
    label = f"{label}: " if label else ""
    room = max(5, min(_LONGEST_LINE_TOKENS, token_budget - estimate_tokens(label) - 2))
    pieces = (
        piece.strip()
        for sentence in split_sentences(turn.text)
        for piece in split_chunks(sentence, room, 0)
    )
    return [
        Line(
            turn=turn,
            text=label + piece,
            tokens=estimate_tokens(label + piece) + 1,  # One for the line break.
            terms=query_terms(piece),
            weight=_weight(turn, piece, is_answer),
        )
        for piece in dict.fromkeys(pieces)
        if not cues.is_small_talk(piece)
    ]


def _weight(turn: Memory, sentence: str, is_answer: bool) -> float:
    weight = _ROLE_WEIGHTS.get(ROLE_ASSISTANT if is_by_assistant(turn) else turn.role, 1.0)
    if cues.asks_question(sentence):
        return weight * _QUESTION_WEIGHT
    if cues.is_weighty(sentence):
        weight *= _WEIGHTY_WEIGHT
    elif cues.has_pleasantry(sentence) and not any(name in sentence for name in turn.entities):
        return weight * _PLEASANTRY_WEIGHT
    return weight * (_PERSONAL_WEIGHT if is_answer or cues.speaks_of_self(sentence) else 1.0)


def _term_worth(turns: list[Memory], lines: list[Line]) -> dict[str, float]:
    """A term that recurs is a topic, and a name or number is a fact. Greeting a speaker is not."""
    counts = Counter(term for line in lines for term in line.terms)
    named = {term for turn in turns for name in turn.entities for term in index_terms(name)}
    worth = {
        term: 1 + math.log(count) / 2 + _ENTITY_WORTH * (term in named or term[0].isdigit())
        for term, count in counts.items()
    }
    addressed = {
        name for turn in turns for name in turn.entities if cues.is_addressee(turn.text, name)
    }
    speakers = {turn.speaker for turn in turns if turn.speaker}
    # "Thanks, Sam" to Samantha. "Paris" in "last stop, Paris" is nobody here.
    nicknames = {name for name in addressed if any(it.startswith(name) for it in speakers)}
    for name in speakers | nicknames:
        worth.update(dict.fromkeys(index_terms(name), 0.0))
    return worth
