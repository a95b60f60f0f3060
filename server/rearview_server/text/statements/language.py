"""What the reader needs to know of a language."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from rearview_server.text.statements.lexicon import Lexicon, sections
from rearview_server.text.statements.sentence import Sentence
from rearview_server.text.statements.statement import Nature
from rearview_server.text.statements.templates import ANY_HEAD, Notation, Template

_Index = dict[str, list[Template]]


class Item(NamedTuple):
    """A value, and where reading stopped after the particles or time words that trail it."""

    start: int
    end: int
    stop: int


class Language(ABC):
    def __init__(self, code: str) -> None:
        self._code = code
        self.words = Lexicon(f"statements_words_{code}")
        self.syntax = cache(self._compile)
        self.has_syntax = cache(self._has_syntax)
        self._suiting = lru_cache(maxsize=4096)(self._find_suiting)

    @abstractmethod
    def head(self, low: str, position: int) -> str:
        """The word or character by which templates are looked up."""

    @abstractmethod
    def may_state(self, low: str) -> bool:
        """A cheap test that most sentences fail."""

    @abstractmethod
    def name_ends(self, sentence: Sentence, start: int) -> Iterator[int]:
        """Where a named subject that begins here may end."""

    @abstractmethod
    def item(self, kind: str, sentence: Sentence, start: int, limit: int) -> Item | None:
        """The value of that kind which begins here."""

    def _compile(self, name: str) -> re.Pattern[str]:
        return re.compile(self.words.source(name))

    def _has_syntax(self, name: str) -> bool:
        return name in self.words.table("syntax")

    def templates(
        self, section: str, low: str, position: int, marks: frozenset[str]
    ) -> list[Template]:
        """The "predicates", "requests" or "inversions" that could read a clause from here."""
        head = self.head(low, position)
        return self._suiting(section, head if head in self._indexes[section] else ANY_HEAD, marks)

    @cached_property
    def triggers(self) -> frozenset[str]:
        rows = (row for index in self._indexes.values() for row in index.values())
        templates = {template for row in rows for template in row}
        return self.words["triggers"].union(
            *(it.triggers(self.words["everyday"]) for it in templates)
        )

    @cached_property
    def _indexes(self) -> dict[str, _Index]:
        return {it: self._index(it) for it in sections(f"statements_{self._code}")}

    def _find_suiting(self, section: str, head: str, marks: frozenset[str]) -> list[Template]:
        index = self._indexes[section]
        rows = (index.get(it, []) for it in dict.fromkeys((head, ANY_HEAD)))
        return [template for row in rows for template in row if template.suits(marks)]

    def _index(self, section: str) -> _Index:
        notation = Notation(self.words)
        index: _Index = {}
        for nature, rows in sections(f"statements_{self._code}")[section].items():
            for attribute, sources in rows.items():
                for source in sources.strip().splitlines():
                    template = Template(Nature(nature), attribute, source, notation)
                    for head in {self.head(word, 0) for word in template.heads()}:
                        index.setdefault(head, []).append(template)
        return index
