"""A language's sentence templates, and its vocabulary by rank."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

SLOTS = ("noun", "person", "place", "product", "id", "verb", "done", "adjective", "date", "number")
VOICES = ("notes", "user", "assistant")
MOST_SLOTS = 6
"""In one template."""

# Zipf-Mandelbrot laws: a rank's chance follows (rank + offset) ** -exponent.
_LAWS = {"noun": (12, 1.7), "person": (4, 1.3), "place": (4, 1.45), "product": (4, 1.4)}
_LAWS |= {"id": (300, 1.15), "number": (8, 1.8)}
_CLOSED_LAW = (8, 1.8)
_OFFSETS, _EXPONENTS = np.array([_LAWS.get(slot, _CLOSED_LAW) for slot in SLOTS]).T
_RANKS = 50_000_000
_ID_PREFIXES = ("INC", "ORD", "PR", "SKU", "TK", "REQ", "CASE")
_SLOT = re.compile(r"\{(\w+)\}")


def zipf_ranks(slots: NDArray[np.int64], uniform: NDArray[np.float64]) -> NDArray[np.int64]:
    """A rank for each slot, from as many numbers in [0, 1)."""
    ranks = _OFFSETS[slots] * ((1 - uniform) ** (-1 / (_EXPONENTS[slots] - 1)) - 1)
    return np.asarray(ranks % _RANKS).astype(np.int64)


class Language:
    def __init__(self, name: str) -> None:
        data = tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))
        self.questions: list[str] = data["questions"]
        self.between_sentences: str = data["between_sentences"]
        self.between_words: list[str] = data["between_words"]
        self.templates: dict[str, list[tuple[str, list[int]]]] = {
            voice: [
                (_SLOT.sub("{}", line), [SLOTS.index(slot) for slot in _SLOT.findall(line)])
                for line in data[voice]
            ]
            for voice in VOICES
        }
        self._syllables: list[str] = data["syllables"].split()
        self._lists: dict[str, list[str]] = {
            slot: words.split() if isinstance(words, str) else words
            for slot, words in data["words"].items()
        }
        self.sizes = [len(self._lists.get(slot, ())) for slot in SLOTS]
        self.is_open = [slot in _LAWS for slot in SLOTS]
        self.word = lru_cache(maxsize=50_000)(self._word)

    def _word(self, slot: int, rank: int) -> str:
        name = SLOTS[slot]
        if name == "number":
            return str(rank % 5000 + 2)
        if name == "id":
            return f"{_ID_PREFIXES[rank % len(_ID_PREFIXES)]}-{1000 + rank}"
        listed = self._lists[name]
        if rank < len(listed):
            return listed[rank]
        base = len(self._syllables)
        # Each slot starts elsewhere, so that the commonest places are not also people.
        rest, word = rank + base * (1 + 11 * slot), ""
        while rest:
            rest, digit = divmod(rest, base)
            word += self._syllables[digit]
        if name == "person" and not word.isascii():
            return listed[rank % len(listed)][0] + word
        return word if name == "noun" else word.capitalize()
