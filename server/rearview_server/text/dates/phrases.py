"""Date phrases, and the rules that find the simplest of them."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from rearview_server.text.dates.cycles import Cycle
from rearview_server.text.dates.periods import Period, Unit
from rearview_server.text.dates.reading import Reading, compile_phrase

# Bounds the work on a text that is nothing but dates.
_MAX_MATCHES_A_RULE = 1000


class Meaning(NamedTuple):
    # None for an impossible date, which still claims its words: "31 February" is not February.
    when: Period | Cycle | None
    # Set if it is one whole day, week, month, quarter or year.
    unit: Unit | None = None
    # A weak phrase, such as "2023" or "April", is a date only as part of a longer one.
    weak: bool = False

    def changed(self, change: Callable[[Period], Period], unit: Unit | None = None) -> "Meaning":
        """The meaning with `change` applied to its period, or to each of its occurrences."""
        when = self.when
        if isinstance(when, Cycle):
            return Meaning(Cycle(when.unit, lambda period: change(when.select(period))), unit)
        try:
            return Meaning(when and change(when), unit)
        except (ValueError, OverflowError):
            return Meaning(None, unit)


class Phrase(NamedTuple):
    start: int
    end: int
    meaning: Meaning


Reader = Callable[[re.Match[str], Reading], Meaning | None]


class Grammar:
    """Rules, each filed under its triggers so that a text without them costs nothing."""

    def __init__(self) -> None:
        self._rules: list[tuple[re.Pattern[str], Reader]] = []
        self._by_trigger: dict[str, list[int]] = {}
        self._triggers: set[str] = set()

    def rule(self, triggers: Iterable[str], pattern: str) -> Callable[[Reader], Reader]:
        """Register a reader for `pattern`, every match of which holds one of the triggers."""

        def register(reader: Reader) -> Reader:
            for trigger in triggers:
                self._by_trigger.setdefault(trigger, []).append(len(self._rules))
            self._triggers.update(self._by_trigger)
            self._rules.append((compile_phrase(pattern), reader))
            return reader

        return register

    def phrases(self, reading: Reading, tokens: Iterable[str]) -> list[Phrase]:
        """Every phrase that a rule finds, overlapping or not."""
        found: list[Phrase] = []
        if not (triggers := self._triggers.intersection(tokens)):
            return found
        for index in sorted({index for token in triggers for index in self._by_trigger[token]}):
            pattern, reader = self._rules[index]
            for match in islice(pattern.finditer(reading.text), _MAX_MATCHES_A_RULE):
                try:
                    meaning = reader(match, reading)
                except (ValueError, OverflowError):
                    meaning = Meaning(None)
                if meaning:
                    found.append(Phrase(match.start(), match.end(), meaning))
        return found
