"""Language rules as data: each TOML file here holds named lists and tables of words."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files


class Rules:
    """One rule file. Entries are separated by white space; `_` is a space inside an entry."""

    def __init__(self, name: str) -> None:
        source = files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8")
        self._sections = tomllib.loads(source)

    def words(self, *sections: str) -> frozenset[str]:
        return frozenset(word for name in sections for word in _entries(self._sections[name]))

    def table(self, section: str) -> dict[str, str]:
        """Map each word to the key that it is listed under."""
        rows = self._sections[section]
        return {word: key for key, row in rows.items() for word in _entries(row)}

    def numbers(self, section: str) -> dict[str, int]:
        return {word: int(key) for word, key in self.table(section).items()}

    def pattern(self, *sections: str) -> str:
        return any_of(self.words(*sections))


def any_of(words: Iterable[str]) -> str:
    """A regular expression for the longest of the words that matches.

    It branches on the first character, since `re` would otherwise try every word in turn.
    """
    tails: dict[str, list[str]] = {}
    for word in sorted(words, key=lambda word: (-len(word), word)):
        tails.setdefault(word[0], []).append(re.escape(word[1:]))
    branches = (f"{re.escape(head)}(?:{'|'.join(rest)})" for head, rest in tails.items())
    return f"(?:{'|'.join(branches)})"


def _entries(row: str) -> list[str]:
    return [entry.replace("_", " ") for entry in row.split()]
