"""Chooses the lines that say most about a session, within a budget of tokens.

Each term has a worth. Lines are taken greedily by the worth that they add for their length, and a
term that has been said once adds little more, so the summary does not repeat itself.
"""

import heapq
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from rearview.v1.memory_pb2 import ROLE_ASSISTANT, ROLE_TOOL, ROLE_USER
from rearview_server.reflect.rules.acts import Act, Stress
from rearview_server.reflect.rules.lines import Line, Part
from rearview_server.text.terms import index_terms

_LEAST_AIM = 60  # A fifth of a short session would not hold its facts.
_OUTRIGHT_SHARE = 0.7  # Of the limit, until the other parts have had their turn.
_HEADING_TOKENS: dict[Part, int] = {"requests": 4, "facts": 7, "open_items": 6, "preferences": 4}
_ASSURED_LINES: dict[Part, int] = {"open_items": 2, "requests": 1, "facts": 1, "preferences": 1}

_NAMED_WORTH = 2.0
_STRESS_WEIGHTS = {Stress.NONE: 1.0, Stress.OUTRIGHT: 3.0, Stress.KEEPSAKE: 20.0}
_ROLE_WEIGHTS = {ROLE_ASSISTANT: 0.5, ROLE_TOOL: 0.3}
_PART_WEIGHTS: dict[Part, float] = {"requests": 0.9, "facts": 1, "open_items": 2, "preferences": 2}
_PERSONAL_WEIGHT = 1.5
_IMPERSONAL_WEIGHT = 0.4
_CHEER_WEIGHT = 0.6
_CHATTER_WEIGHT = 0.1
_SOCIAL_QUESTION_WEIGHT = 0.1
# Below 1, so that a full statement beats a fragment of the same density.
_LENGTH_COST_POWER = 0.7
# Room that is left over is not filled with sentences that say next to nothing.
_LEAST_ADDED_WORTH = 1.5


@dataclass(frozen=True, slots=True)
class Quote:
    line: Line
    part: Part
    text: str
    """As the summary would have it."""
    tokens: int
    terms: dict[str, float]


def choose_quotes(quotes: list[Quote], aim: int, limit: int) -> list[Quote]:
    """The most telling first."""
    choice = _Choice(quotes)
    outright = [n for n, it in enumerate(quotes) if it.line.remark.stress is not Stress.NONE]
    choice.take(outright, max(min(limit, _LEAST_AIM), int(limit * _OUTRIGHT_SHARE)))
    choice.take(choice.opening, limit)
    for part, assured in _ASSURED_LINES.items():
        lacking = assured - sum(quotes[n].part == part for n in choice.taken)
        choice.take((n for n, it in enumerate(quotes) if it.part == part), limit, lacking)
    choice.take(outright, limit)
    choice.take(range(len(quotes)), min(limit, max(aim, _LEAST_AIM)))
    return [quotes[n] for n in choice.taken]


class _Choice:
    def __init__(self, quotes: list[Quote]) -> None:
        has_assistant = any(it.line.role == ROLE_ASSISTANT for it in quotes)
        is_social = not has_assistant and len({it.line.party for it in quotes}) > 1
        self._quotes = quotes
        self._weights = [_weight(quote, is_social) for quote in quotes]
        # The user's first words are what the session is for.
        own = (
            n
            for n, it in enumerate(quotes)
            if it.line.role == ROLE_USER and not it.line.remark.is_chatter
        )
        self.opening = [] if is_social else list(islice(own, 1))
        self._worth = _term_worth(quotes)
        self._texts: set[str] = set()
        self._headings = dict(_HEADING_TOKENS)
        self._tokens = 0
        self.taken: list[int] = []

    def take(self, candidates: Iterable[int], budget: int, most: float = math.inf) -> None:
        if most <= 0 or self._tokens >= budget:
            return
        # Gains only fall, so a line whose fresh gain still tops the heap is the best one left.
        heap = [(-gain, n) for n in candidates if (gain := self._gain(n))]
        heapq.heapify(heap)
        while heap and most > 0:
            _, n = heapq.heappop(heap)
            quote = self._quotes[n]
            tokens = self._tokens + quote.tokens + self._headings[quote.part]
            if tokens > budget or not (fresh := self._gain(n)):
                continue
            if heap and fresh < -heap[0][0]:
                heapq.heappush(heap, (-fresh, n))
                continue
            self.taken.append(n)
            self._tokens, self._headings[quote.part], most = tokens, 0, most - 1
            self._texts.add(quote.text)
            self._worth.update(dict.fromkeys(quote.terms, 0.0))

    def _gain(self, n: int) -> float:
        quote = self._quotes[n]
        if quote.text in self._texts:
            return 0
        worth = sum(self._worth[term] * weight for term, weight in quote.terms.items())
        if quote.part == "open_items" or quote.line.remark.resolves:
            # That a thing is still to be done, or is over, is news, even if the thing is not.
            worth = max(worth, sum(quote.terms.values()) / 2)
        elif n in self.opening:
            worth = max(worth, sum(quote.terms.values()))
        added = self._weights[n] * worth
        return added / math.pow(quote.tokens, _LENGTH_COST_POWER) * (added >= _LEAST_ADDED_WORTH)


def _weight(quote: Quote, is_social: bool) -> float:
    line, remark = quote.line, quote.line.remark
    weight = _PART_WEIGHTS[quote.part] * _STRESS_WEIGHTS[remark.stress]
    if remark.is_chatter:
        return weight * _CHATTER_WEIGHT
    if remark.act is Act.ASKS:
        return weight * (_SOCIAL_QUESTION_WEIGHT if is_social else 1)
    if line.role != ROLE_USER:
        is_deed = remark.settles or remark.act is Act.PROMISES or remark.stress is not Stress.NONE
        return weight * (1 if is_deed else _ROLE_WEIGHTS[line.role])
    is_cheer = remark.text.endswith(("!", "！")) and remark.stress is Stress.NONE
    if is_social and is_cheer and not remark.named:
        return weight * _CHEER_WEIGHT
    if remark.is_personal or line.question or remark.stress is not Stress.NONE:
        return weight * _PERSONAL_WEIGHT
    return weight * (1 if remark.named or not is_social else _IMPERSONAL_WEIGHT)


def _term_worth(quotes: list[Quote]) -> dict[str, float]:
    """A term that recurs is a topic, and a name or number is a fact. Greeting a speaker is not."""
    counts = Counter(term for quote in quotes for term in quote.terms)
    named = {term for quote in quotes for term in quote.line.remark.named}
    worth = {
        term: 1 + min(math.log(count) / 2, 1) + _NAMED_WORTH * (term in named)
        for term, count in counts.items()
    }
    speakers = {it.line.turn.speaker for it in quotes}
    own_names = tuple({term for name in speakers for term in index_terms(name)})
    # "Thanks, Sam" to Samantha.
    nicknames = (it for it in named if len(it) > 2 and any(n.startswith(it) for n in own_names))
    worth.update(dict.fromkeys([*own_names, *nicknames], 0.0))
    return worth
