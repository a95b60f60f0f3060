"""Searches for listed phrases, and only where a text's words say that one may be.

A regular expression tries every position of a text, at many times the cost of looking its words up.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from string import ascii_lowercase

from rearview_server.text.rules import any_of

_LONGEST_CACHED = 2000
_BLANKED = bytes(code if chr(code) in ascii_lowercase else ord(" ") for code in range(256))


def letter_runs(text: str) -> list[str]:
    """The runs of the letters a to z."""
    return text.encode("ascii", "replace").translate(_BLANKED).decode().split()


def words_in(text: str) -> frozenset[str]:
    """The same as a set. One text is asked about by many rules."""
    return _cached_words(text) if len(text) <= _LONGEST_CACHED else _words(text)


def key_word(phrase: str) -> str:
    """The run of letters that the fewest texts are likely to hold, if it has any."""
    return max(reversed(letter_runs(phrase)), key=len, default="")


class Finder:
    """Gives what `pattern` would.

    Each match of it must be one of `whole`, with no word of that joined to other letters, or else
    one of `anywhere`. Where only those can match, the longest must win.
    """

    def __init__(self, pattern: str, whole: Iterable[str], anywhere: Iterable[str]) -> None:
        self.regex = re.compile(pattern)
        self._by_word: dict[str, list[str]] = {}
        for phrase in whole:
            self._by_word.setdefault(key_word(phrase), []).append(phrase)
        self._wordless = self._by_word.pop("", [])
        self._keys = frozenset(self._by_word)
        anywhere = list(anywhere)
        self._anywhere = re.compile(any_of(anywhere)) if anywhere else None
        self._is_any_ascii = any(map(str.isascii, anywhere))

    def is_in(self, text: str) -> bool:
        if self._may_be_anywhere(text):
            return True
        start = self._first_whole(text)
        return start is not None and self.regex.search(text, start) is not None

    def find_all(self, text: str) -> list[str]:
        start, first = self._first_whole(text), self._may_be_anywhere(text)
        if start is None:
            return first.re.findall(text, first.start()) if first else []
        return self.regex.findall(text, min(start, first.start()) if first else start)

    def _may_be_anywhere(self, text: str) -> re.Match[str] | None:
        if self._anywhere is None or (text.isascii() and not self._is_any_ascii):
            return None
        return self._anywhere.search(text)

    def _first_whole(self, text: str) -> int | None:
        """No phrase of `whole` begins before this."""
        if len(text) > _LONGEST_CACHED:
            return 0
        phrases, words = self._wordless, _cached_words(text)
        if not phrases and self._keys.isdisjoint(words):
            return None
        for word in self._keys & words:
            phrases = phrases + self._by_word[word]
        starts = [start for start in map(text.find, phrases) if start >= 0]
        return min(starts) if starts else None


def _words(text: str) -> frozenset[str]:
    return frozenset(letter_runs(text))


_cached_words = lru_cache(maxsize=256)(_words)
