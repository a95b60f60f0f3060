"""Reduce the many ways of typing a character to one."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

_APOSTROPHES = dict.fromkeys("‘’‛ʼ´′＇", "'")
_DASHES = dict.fromkeys("‐‑‒–—―−﹘﹣－", "-")
# Letters whose accent Unicode does not treat as separable.
_FUSED = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
# NFKC would turn a trade mark sign into letters and glue them to the word before.
_SEPARATORS = dict.fromkeys("™℠\u200b", " ")
_REPLACEMENTS = str.maketrans(_APOSTROPHES | _DASHES | _FUSED | _SEPARATORS)

# Accents, invisible joiners and direction marks, variation selectors and emoji skin tones.
_DROPPED = re.compile(
    "[\u0300-\u036f\u00ad\u200c-\u200f\u2060\u20e3\ufe00-\ufe0f\ufeff\U0001f3fb-\U0001f3ff]"
)
# Reordering marks takes quadratic time, so text is composed in blocks that end before a letter.
_BLOCK = re.compile(r".{1,96}[\W\u1160-\u11ff]{0,32}", re.DOTALL)
_MAX_TABLE_SIZE = 30_000
_LONGEST_CACHED = 2000


class _CharacterTable(dict[int, str]):
    """A table for `str.translate` that fills itself in, up to a limit."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        if len(self) >= _MAX_TABLE_SIZE:
            self.clear()
        self[code] = converted = self._convert(chr(code))
        return converted


def fold(text: str) -> str:
    """Apply NFKC and case folding, strip accents, and unify apostrophes and dashes."""
    if text.isascii():
        return text.lower()
    return _cached_fold(text) if len(text) <= _LONGEST_CACHED else _fold(text)


def _fold(text: str) -> str:
    folded = text.translate(_FOLDED)
    if unicodedata.is_normalized("NFC", folded):
        return folded
    return "".join(unicodedata.normalize("NFC", block) for block in _BLOCK.findall(folded))


def narrow(text: str) -> str:
    """Turn full-width letters, digits and signs into ASCII, keeping case and every position.

    Chinese clause marks stay, since "3，500" is two numbers and "3,500" is one.
    """
    if text.isascii():
        return text
    return _cached_narrow(text) if len(text) <= _LONGEST_CACHED else _narrow(text)


def _narrow(text: str) -> str:
    return text.translate(_NARROWED)


def _fold_character(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    plain = unicodedata.normalize("NFKD", character.translate(_REPLACEMENTS)).casefold()
    plain = _DROPPED.sub("", unicodedata.normalize("NFKD", plain))
    return unicodedata.normalize("NFC", plain.translate(_REPLACEMENTS))


def _narrow_character(character: str) -> str:
    if "！" <= character <= "～" and character not in "，；！？":
        return unicodedata.normalize("NFKC", character)
    if unicodedata.category(character) == "Zs":
        return " "
    # A long dash parts clauses, so it must not come to look like a hyphen.
    if character in "—―":
        return "—"
    return _APOSTROPHES.get(character) or _DASHES.get(character) or character


_FOLDED = _CharacterTable(_fold_character)
_NARROWED = _CharacterTable(_narrow_character)
# Many rules ask for the same text.
_cached_fold = lru_cache(maxsize=256)(_fold)
_cached_narrow = lru_cache(maxsize=128)(_narrow)
