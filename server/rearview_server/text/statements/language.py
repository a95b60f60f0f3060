"""What the reader needs to know of a language."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from rearview_server.text.statements.lexicon import Lexicon, sections
from rearview_server.text.statements.sentence import Sentence
from rearview_server.text.statements.statement import Nature
from rearview_server.text.statements.templates import ANY_HEAD, Notation, Template

_Index = dict[str, list[Template]]
_NAMED_PART = re.compile(r"\{([a-z_]+)\}")


class Item(NamedTuple):
    """A value, and where reading stopped after the particles or time words that trail it."""

    start: int
    end: int
    stop: int


class Language(ABC):
    def __init__(self, code: str) -> None:
        self._code = code
        self.words = Lexicon(f"statements_words_{code}")
        self._patterns: dict[str, re.Pattern[str]] = {}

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

    def syntax(self, name: str) -> re.Pattern[str]:
        if name not in self._patterns:
            self._patterns[name] = re.compile(self._source(name))
        return self._patterns[name]

    def has_syntax(self, name: str) -> bool:
        return name in self.words.table("syntax")

    def predicates(self, low: str, position: int) -> list[Template]:
        """The templates for what follows a subject."""
        return self._predicates.get(self.head(low, position), []) + self._predicates.get(
            ANY_HEAD, []
        )

    def requests(self, low: str, position: int) -> list[Template]:
        """The templates for whole clauses that need no subject."""
        return self._requests.get(self.head(low, position), []) + self._requests.get(ANY_HEAD, [])

    @cached_property
    def triggers(self) -> frozenset[str]:
        everyday = self.words["everyday"]
        templates = {
            it
            for index in (self._predicates, self._requests)
            for row in index.values()
            for it in row
        }
        return self.words["triggers"].union(*(it.triggers(everyday) for it in templates))

    @cached_property
    def _predicates(self) -> _Index:
        return self._index("predicates")

    @cached_property
    def _requests(self) -> _Index:
        return self._index("requests")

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

    def _source(self, name: str) -> str:
        """An expression of the rule file, in which `{name}` is another one, or a list of words."""
        if not self.has_syntax(name):
            return self.words.pattern(name)
        source = self.words.table("syntax")[name].replace("\n", "")
        return f"(?:{_NAMED_PART.sub(lambda part: self._source(part[1]), source)})"
