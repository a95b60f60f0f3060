"""Ranges of characters, written to go inside the brackets of a regular expression."""

import re

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA = "\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
_HANGUL = "\u1100-\u11ff\uac00-\ud7a3"
_THAI_LAO_MYANMAR_KHMER = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"

# Scripts in which spaces do not mark off words. Korean has spaces, but glues particles on.
UNSPACED = HAN + _KANA + _HANGUL + _THAI_LAO_MYANMAR_KHMER

# `\w` leaves out combining marks, which would cut Indic words at every vowel sign.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0971-\u0df3"

EMOJI = "\u231a-\u23ff\u2600-\u27bf\u2b05-\u2b55\U0001f000-\U0001faff"
FLAG_LETTERS = "\U0001f1e6-\U0001f1ff"

# A whole pattern: a run of letters and digits in a script that uses spaces.
WORD = f"(?:[^\\W_{UNSPACED}]++|[{_MARKS}]++)++"

_HAN_CHARACTER = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile("[A-Za-z]+")


def is_chinese(text: str) -> bool:
    """Whether it has more Han characters than Latin words, to judge by its start."""
    start = text[:2000]
    return not start.isascii() and len(_HAN_CHARACTER.findall(start)) > len(
        _LATIN_WORD.findall(start)
    )
