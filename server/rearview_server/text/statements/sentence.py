"""A sentence in the forms that the rules read, all with the same positions."""

import re
from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase

from rearview_server.text.folding import narrow
from rearview_server.text.statements.lexicon import sections

Span = tuple[int, int]

_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_SIMPLIFIED = str.maketrans(dict(map(tuple, sections("statements_mood")["simplified"].split())))
_QUOTATION = re.compile(
    r'"[^"]{1,1000}+"|“[^“”]{1,1000}+”|「[^「」]{1,1000}+」|『[^『』]{1,1000}+』|«[^«»]{1,1000}+»'
    r"|'(?<!\w')(?:[^'\n]|(?<=\w)'(?=\w)){1,1000}+'(?!\w)"
)
_SPEECH = re.compile(r"(?i:\b(?:i|my|we|our|is)\b)|我|[,.!?，。！？].|.{40}")
_MASK = "\ufffc"


@dataclass(frozen=True, slots=True)
class Sentence:
    written: str
    plain: str
    """Narrowed, and with quoted speech blotted out."""
    low: str
    start: int = 0
    """Where it begins in its text."""


def plain_form(text: str) -> str:
    return _QUOTATION.sub(_without_speech, narrow(text))


def lower(text: str) -> str:
    """In lower case, and with the Chinese characters that the rules use in simplified form."""
    low = text.lower()
    if low.isascii():
        return low
    return (low if len(low) == len(text) else text.translate(_ASCII_LOWER)).translate(_SIMPLIFIED)


def _without_speech(quotation: re.Match[str]) -> str:
    """Quotation marks also set off names, and those stay."""
    inside = quotation[0][1:-1]
    return _MASK * len(quotation[0]) if _SPEECH.search(inside.rstrip(".,。")) else quotation[0]
