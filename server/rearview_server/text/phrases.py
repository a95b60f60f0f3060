"""Find the listed phrases of a rule file in folded text, in either language."""

import re
from collections.abc import Iterable

from rearview_server.text.finder import Finder
from rearview_server.text.rules import Rules, any_of


def finder_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """English phrases match as whole words, and Chinese ones anywhere."""
    return re.compile(_source(*_by_language(phrases)))


def quick_finder_of(phrases: Iterable[str]) -> Finder:
    """The same, for rules that read every memory."""
    english, chinese = _by_language(phrases)
    return Finder(_source(english, chinese), english, chinese)


def _by_language(phrases: Iterable[str]) -> tuple[list[str], list[str]]:
    listed = list(phrases)
    return [it for it in listed if it.isascii()], [it for it in listed if not it.isascii()]


def _source(english: list[str], chinese: list[str]) -> str:
    either = [rf"(?<![a-z]){any_of(english)}(?:(?![a-z])|(?<![a-z]))"] if english else []
    return "|".join([*either, any_of(chinese)] if chinese else either)


class Phrases(Rules):
    """A rule file whose lists mix both languages."""

    def finder(self, *sections: str) -> re.Pattern[str]:
        return finder_of(self.words(*sections))


class Classes:
    """A table of phrases by class. The longest phrase wins, so a class can list exceptions."""

    def __init__(self, rules: Rules, section: str) -> None:
        self._classes = rules.table(section)
        self._finder = quick_finder_of(self._classes)

    def found_in(self, folded: str) -> list[str]:
        """In order, and with repeats."""
        return [self._classes[phrase] for phrase in self._finder.find_all(folded)]

    def blank(self, folded: str) -> str:
        return self._finder.regex.sub(" ", folded)
