"""Dismisses the English sentences that no template could read, by their words alone."""

import re
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_

from rearview_server.text.statements.english_words import is_common
from rearview_server.text.statements.language import Language
from rearview_server.text.statements.lexicon import sections, singular
from rearview_server.text.statements.statement import Nature
from rearview_server.text.statements.templates import Notation, Template

_TOKEN = re.compile(r"[a-z']{1,40}|\d")
_SIGNS = "[]~$.,!="

_Need = frozenset[str]
"""A sentence must have one of these words."""


class Sieve:
    """Each need of each template is a bit, so a sentence costs one look-up for each word."""

    def __init__(self, english: Language) -> None:
        self._english = english
        self._needs: dict[str, _Need] = {}
        self._columns: dict[tuple[str, str], int] = {}
        notation = Notation(english.words)
        templates: list[list[_Need]] = []
        for nature, attribute, source in _sources():
            key = _key(Template(nature, attribute, source, notation))
            self._columns[key] = self._columns.get(key, 0) | 1 << len(templates)
            templates.append(list(self._needs_of(source)))
        self._width = len(templates)
        self._depth = max(map(len, templates))
        self._met_by: dict[str, int] = {}
        self._unneeded = 0
        self._file(templates)
        self._met = lru_cache(maxsize=8192)(self._find_met)
        self._passing = lru_cache(maxsize=8)(self._find_passing)

    def passes(self, low: str) -> bool:
        """Whether the sentence meets every need of some template."""
        return self._passing(low) != 0

    def sift(self, templates: list[Template], low: str) -> list[Template]:
        if not templates or not (passing := self._passing(low)):
            return []
        columns = self._columns
        return [it for it in templates if columns[it.attribute, it.kind] & passing]

    def _file(self, templates: list[list[_Need]]) -> None:
        bits: dict[_Need, int] = {}
        for column, needs in enumerate(templates):
            for row in range(self._depth):
                bit = 1 << (row * self._width + column)
                if row < len(needs):
                    bits[needs[row]] = bits.get(needs[row], 0) | bit
                else:
                    self._unneeded |= bit
        for need, met in bits.items():
            for word in need:
                self._met_by[word] = self._met_by.get(word, 0) | met

    def _find_passing(self, low: str) -> int:
        met = reduce(or_, map(self._met, _TOKEN.findall(low)), self._unneeded)
        for word in self._english.syntax("introduced").findall(low):
            if not is_common(self._english, word):
                met |= self._met_by["*name"]
        templates = met
        for row in range(1, self._depth):
            templates &= met >> (row * self._width)
        return templates

    def _find_met(self, word: str) -> int:
        forms = [word, singular(word), "'" + word.partition("'")[2], "0" * word.isdigit()]
        for kind in self._english.words["suffixed"]:
            if self._english.syntax(f"{kind}_suffix").search(word):
                forms.append(f"*{kind}")
        met = 0
        for form in forms:
            met |= self._met_by.get(form, 0)
        return met

    def _needs_of(self, source: str) -> Iterator[_Need]:
        listed = self._english.words.table("needs")
        for token in source.split():
            if token[0] in "+<(":
                names = token.strip("+<()>")
                if "|" not in names:
                    yield from (self._need(listed[it]) for it in names.split("/") if it in listed)
                elif all(it in listed for it in names.split("|")):
                    yield self._need(" ".join(listed[it] for it in names.split("|")))
            elif token[0] not in _SIGNS and not token.endswith("?"):
                yield self._need(token.lstrip("@").replace("|", " "))

    def _need(self, entries: str) -> _Need:
        if entries not in self._needs:
            phrases = self._english.words.expand(entries.split())
            self._needs[entries] = frozenset(map(_longest_word, phrases))
        return self._needs[entries]


def _longest_word(phrase: str) -> str:
    return phrase if phrase[0] == "*" else max(reversed(_TOKEN.findall(phrase)), key=len)


def _key(template: Template) -> tuple[str, str]:
    return template.attribute, template.kind


def _sources() -> Iterator[tuple[Nature, str, str]]:
    for section in sections("statements_en").values():
        for nature, rows in section.items():
            for attribute, sources in rows.items():
                yield from ((Nature(nature), attribute, it) for it in sources.strip().splitlines())
