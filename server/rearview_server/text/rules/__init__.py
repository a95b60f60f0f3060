"""Language rules as data: each TOML file here holds named lists and tables of words."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files

_MOST_TRIED_IN_TURN = 6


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

    It branches on a character at a time, since `re` would otherwise try every word in turn.
    """
    return _branches(sorted(set(words), key=lambda word: (-len(word), word)))


def _branches(longest_first: list[str]) -> str:
    tails: dict[str, list[str]] = {}
    for word in longest_first:
        tails.setdefault(word[:1], []).append(word[1:])
    return f"(?:{'|'.join(re.escape(head) + _rest(rest) for head, rest in tails.items())})"


def _rest(tails: list[str]) -> str:
    if len(tails) == 1:
        return re.escape(tails[0])
    if len(tails) > _MOST_TRIED_IN_TURN:
        return _branches(tails)
    return f"(?:{'|'.join(map(re.escape, tails))})"


def first_characters(words: Iterable[str]) -> str:
    """A look-ahead that spares a long list of branches at most positions."""
    return f"(?=[{''.join(sorted({re.escape(word[0]) for word in words}))}])"


def _entries(row: str) -> list[str]:
    return [entry.replace("_", " ") for entry in row.split()]
