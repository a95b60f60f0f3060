"""Find the listed phrases of a rule file in folded text, in either language."""

import re
from collections.abc import Iterable

from rearview_server.text.rules import Rules, any_of


def finder_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """English phrases match as whole words, and Chinese ones anywhere."""
    listed = list(phrases)
    english = [phrase for phrase in listed if phrase.isascii()]
    chinese = [phrase for phrase in listed if not phrase.isascii()]
    either = [rf"(?<![a-z]){any_of(english)}(?:(?![a-z])|(?<![a-z]))"] if english else []
    return re.compile("|".join([*either, any_of(chinese)] if chinese else either))


class Phrases(Rules):
    """A rule file whose lists mix both languages."""

    def finder(self, *sections: str) -> re.Pattern[str]:
        return finder_of(self.words(*sections))


class Classes:
    """A table of phrases by class. The longest phrase wins, so a class can list exceptions."""

    def __init__(self, rules: Rules, section: str) -> None:
        self._classes = rules.table(section)
        self._finder = finder_of(self._classes)

    def found_in(self, folded: str) -> list[str]:
        """In order, and with repeats."""
        return [self._classes[phrase] for phrase in self._finder.findall(folded)]

    def blank(self, folded: str) -> str:
        return self._finder.sub(" ", folded)
