"""The identity of an entity, and the identities that a query may be naming."""

import re
from functools import lru_cache
from operator import add

from rearview_server.text.finder import letter_runs
from rearview_server.text.folding import fold
from rearview_server.text.rules import Rules
from rearview_server.text.scripts import EMOJI, UNSPACED, WORD
from rearview_server.text.words import STOP_WORDS

MAX_QUERY_LENGTH = 1000
_LONGEST_CACHED = 64
# In CJK characters. A word counts as two, so that one limit serves mixed text too.
_MAX_PHRASE_SIZE = 8
_NOT_NAMES = STOP_WORDS | Rules("terms").words("function_words")

_EMAIL = r"[a-z0-9][-a-z0-9._+]{0,63}+@[a-z0-9][-a-z0-9]*+(?:\.[a-z0-9][-a-z0-9]*+)+"
_LANGUAGE_SIGN = r"\++(?![a-z])|(?<=[a-z])#(?![a-z\d])"
_CHARACTER = re.compile(f"[{UNSPACED}{EMOJI}]")
# What a key is made of. Everything between the units is layout, and is left out.
_UNIT = re.compile(
    rf"{_CHARACTER.pattern}|{_EMAIL}|{WORD}(?:(?<=\d)\.(?=\d){WORD})*(?:{_LANGUAGE_SIGN})?"
)
_PLAIN_WORDS = re.compile(r"[-a-z ,;:!?]*+\.?")
# A possessive, any other apostrophe, the stops of "U.S." and the v of "v1.2".
_NOISE = re.compile(r"'(?<=\w')(?:s\b)?|\.(?<=\b[a-z]\.)(?=[a-z]\.)|v(?<!\wv)(?=\d+\.\d)", re.ASCII)


def entity_key(name: str) -> str:
    """The key that all spellings of a name share, whatever their case, width and punctuation."""
    return _cached_key(name) if len(name) <= _LONGEST_CACHED else _key(name)


def _key(name: str) -> str:
    folded = fold(name)
    if folded.isascii() and folded.isalnum():
        return folded
    if units := _units(folded):
        return "".join([units[0], *map(_joined, units, units[1:])])
    return "".join(folded.split()) or name.strip()


_cached_key = lru_cache(maxsize=4096)(_key)


def phrase_keys(text: str, limit: int) -> list[str]:
    """The keys of the short phrases in a text. Beyond `limit`, the longest are left out."""
    folded = fold(text)[:MAX_QUERY_LENGTH]
    if _PLAIN_WORDS.fullmatch(folded):
        return _keys_of_words(letter_runs(folded))[:limit]
    units = _units(folded)
    tails = list(map(_joined, units, units[1:]))
    unit_sizes = [1 if _CHARACTER.match(unit) else 2 for unit in units]
    keys = dict.fromkeys(unit for unit in units if unit not in _NOT_NAMES)
    phrases, sizes = units, unit_sizes
    for added in range(1, _MAX_PHRASE_SIZE):
        phrases = list(map(add, phrases, tails[added - 1 :]))
        sizes = list(map(add, sizes, unit_sizes[added:]))
        short = [key for key, size in zip(phrases, sizes, strict=True) if size <= _MAX_PHRASE_SIZE]
        if not short or len(keys) >= limit:
            break
        keys.update(dict.fromkeys(short))
    return list(keys)[:limit]


def _keys_of_words(words: list[str]) -> list[str]:
    """The same, for the usual question of plain words alone."""
    keys = [word for word in words if word not in _NOT_NAMES]
    phrases, tails = words, [" " + word for word in words]
    for added in range(1, _MAX_PHRASE_SIZE // 2):
        phrases = list(map(add, phrases, tails[added:]))
        keys += phrases
    return list(dict.fromkeys(keys))


def _units(folded: str) -> list[str]:
    return _UNIT.findall(_NOISE.sub("", folded))


def _joined(previous: str, unit: str) -> str:
    """A unit as it follows another.

    A space stays only where leaving it out would run two words or two numbers together:
    "Gate 31" is "gate31", but "a lice" is not "Alice", nor 1-12 11-2.
    """
    if previous[-1].isdigit() != unit[0].isdigit():
        return unit
    if not unit.isascii() or not previous.isascii():
        return unit if _CHARACTER.match(unit) or _CHARACTER.match(previous) else " " + unit
    return " " + unit
