"""The identity of an entity, and the identities that a query may be naming."""

import re
from operator import add

from rearview_server.text.folding import fold
from rearview_server.text.scripts import EMOJI, UNSPACED, WORD
from rearview_server.text.words import STOP_WORDS

_MAX_CHARACTERS = 8
_MAX_PHRASE_KEYS = 400
_MAX_QUERY_LENGTH = 2000

_EMAIL = r"[a-z0-9][-a-z0-9._+]{0,63}+@[a-z0-9][-a-z0-9]*+(?:\.[a-z0-9][-a-z0-9]*+)+"
_LANGUAGE_SIGN = r"\++(?![a-z])|(?<=[a-z])#(?![a-z\d])"
# What a key is made of. Everything between the units is layout, and is left out.
_UNIT = re.compile(
    rf"{_EMAIL}|{WORD}(?:(?<=\d)\.(?=\d){WORD})*(?:{_LANGUAGE_SIGN})?|[{UNSPACED}{EMOJI}]"
)


def entity_key(name: str) -> str:
    """The key that all spellings of a name share, whatever their case, width and spacing."""
    folded = fold(name)
    key = ""
    if units := _UNIT.findall(folded):
        key = "".join([units[0], *map(_joined, units, units[1:])])
    return key or "".join(folded.split()) or name.strip()


def phrase_keys(text: str) -> list[str]:
    """The keys of the short phrases in a text. If there are too many, the longest are left out."""
    units = _UNIT.findall(fold(text[:_MAX_QUERY_LENGTH]))
    tails = list(map(_joined, units, units[1:]))
    # A word takes the room of two characters, so one limit serves mixed text too.
    sizes = [1 if len(unit) == 1 and unit >= "\u0e00" else 2 for unit in units]
    keys = dict.fromkeys(unit for unit in units if unit not in STOP_WORDS)
    phrases, lengths = units, sizes
    for extra in range(1, _MAX_CHARACTERS):
        if len(keys) >= _MAX_PHRASE_KEYS:
            break
        phrases = list(map(add, phrases, tails[extra - 1 :]))
        lengths = list(map(add, lengths, sizes[extra:]))
        fitting = [
            key for key, size in zip(phrases, lengths, strict=True) if size <= _MAX_CHARACTERS
        ]
        if not fitting:
            break
        keys.update(dict.fromkeys(fitting))
    return list(keys)[:_MAX_PHRASE_KEYS]


def _joined(previous: str, unit: str) -> str:
    """A unit as it follows another: numbers are kept apart, since 1-12 is not 11-2."""
    return "-" + unit if previous[-1].isdigit() and unit[0].isdigit() else unit
