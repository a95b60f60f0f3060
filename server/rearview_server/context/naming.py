"""Finds the sentences of a turn that name things."""

import re

from rearview_server.context.wording import read_data
from rearview_server.text.chunks import split_sentences
from rearview_server.text.cues import question_share
from rearview_server.text.rules import any_of
from rearview_server.text.terms import query_terms

COINS, STRESSES = 2, 1

_PHRASES: dict[str, list[str]] = read_data("naming")
_CUES = {
    strength: re.compile(rf"(?<![a-z]){any_of(phrases)}(?![a-z])|{any_of(chinese)}")
    for strength, phrases in ((COINS, _PHRASES["coins"]), (STRESSES, _PHRASES["stresses"]))
    for chinese in [[phrase for phrase in phrases if not phrase.isascii()]]
}
COINING_TERMS = [
    [term for term, weight in query_terms(phrase).items() if weight == 1]
    for phrase in _PHRASES["coins"]
]
"""For each phrase, the index terms of a turn that has it."""

_LONGEST_SENTENCE = 160
_MOST_READ = 20_000


def naming_strength(sentence: str) -> int:
    lowered = _lowered(sentence)
    strength = next((strength for strength, cue in _CUES.items() if cue.search(lowered)), 0)
    return strength if strength and question_share(sentence[:_MOST_READ]) < 1 else 0


def coining_sentence(text: str) -> str:
    """The first that gives something a name, or nothing."""
    match = _CUES[COINS].search(_lowered(text))
    sentence = _sentence_at(text, *match.span()) if match else ""
    return sentence if naming_strength(sentence) == COINS else ""


def sentence_naming(text: str, name: str) -> str:
    """A caller may give an entity that the text does not spell out, which gets its opening."""
    start = text.find(name)
    return _sentence_at(text, start, start + len(name)) if start >= 0 else _sentence_at(text, 0, 1)


def _lowered(text: str) -> str:
    return text[:_MOST_READ].replace("İ", "I").lower().replace("’", "'")


def _sentence_at(text: str, start: int, end: int) -> str:
    """Of a long sentence, only the words around the place."""
    first, last = max(start - _LONGEST_SENTENCE, 0), end + _LONGEST_SENTENCE
    for sentence in split_sentences(text[first:last]):
        begins = text.index(sentence, first)
        first = begins + len(sentence)
        if first >= end:
            begins = min(begins, start)
            if first - begins <= _LONGEST_SENTENCE:
                return text[begins:first]
            reach = _LONGEST_SENTENCE // (2 if sentence.isascii() else 5)
            left, right = max(begins, start - reach), min(first, end + reach)
            return "…" * (left > begins) + text[left:right] + "…" * (right < first)
    return text[start:last].strip()
