"""Tells whether a context already says what an item would."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from rearview_server.context.items import Line, wording_of

_MOST_SEARCHED = 200_000


class Shown:
    def __init__(self, lines: Iterable[Line] = ()) -> None:
        self._by_key: dict[tuple[str, str], Line] = {}
        self._by_source: defaultdict[tuple[str, str], list[Line]] = defaultdict(list)
        self._sayings: set[tuple[str, str]] = set()
        for line in lines:
            self.add(line)

    def add(self, line: Line) -> None:
        self._sayings.add(_saying(line))
        if line.item.memory is not None:
            self._by_key[line.item.key] = line
            for source in _sources(line):
                self._by_source[source].append(line)

    def repeats(self, line: Line) -> bool:
        """It is the same memory, or the same words, or it quotes or is quoted by what is shown."""
        if line.item.key in self._by_key or _saying(line) in self._sayings:
            return True
        sources = filter(None, map(self._by_key.get, _sources(line)))
        derived = self._by_source.get(line.item.key, ())
        return any(line.wording in source.wording for source in sources) or any(
            each.wording in line.wording for each in derived
        )

    def says(self, text: str) -> bool:
        return wording_of(text) in self._words

    @cached_property
    def _words(self) -> str:
        return "\n".join(line.wording for line in self._by_key.values())[-_MOST_SEARCHED:]


def _saying(line: Line) -> tuple[str, str]:
    """The same words from two people are two things."""
    memory = line.item.memory
    return (memory.speaker, line.wording) if memory else ("", line.wording)


def _sources(line: Line) -> list[tuple[str, str]]:
    memory = line.item.memory
    return [(line.item.namespace, each) for each in memory.source_ids] if memory else []
