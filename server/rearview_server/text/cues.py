"""What a memory's wording is doing: asking, chatting, or telling of the speaker."""

import re

from rearview_server.text.chunks import split_sentences
from rearview_server.text.finder import Finder, words_in
from rearview_server.text.folding import fold
from rearview_server.text.rules import Rules, any_of
from rearview_server.text.terms import index_terms
from rearview_server.text.words import STOP_WORDS, stem

RULES = Rules("cues")


def either_language(section: str) -> Finder:
    """Finds, in folded text, a section's whole English words or those of its Chinese twin."""
    english, chinese = RULES.words(section), RULES.words(f"{section}_zh")
    return Finder(rf"(?<![a-z]){any_of(english)}(?![a-z])|{any_of(chinese)}", english, chinese)


_SMALL_TALK = frozenset(map(stem, RULES.words("small_talk") | STOP_WORDS))
_SMALL_TALK_ZH = re.compile(RULES.pattern("small_talk_zh"))
_SELF = either_language("self")
_PLEASANTRY = either_language("pleasantries")
_VAGUE_TIME = either_language("vague_times")
_NUMERAL = re.compile(r"[\d两三四五六七八九十百千万]")
_AMOUNTS = RULES.words("amounts")
_AMOUNT = re.compile(rf"\b{any_of(_AMOUNTS)}\b")
_QUESTION = re.compile(rf"(?:\?|{RULES.pattern('question_endings_zh')})\W{{0,4}}$")
_BEFORE_ADDRESSEE = re.compile(rf"(?:[,，]|\b{RULES.pattern('greetings')}) ?$", re.IGNORECASE)
_AFTER_ADDRESSEE = re.compile(r" ?(?:[-,.!?，。！？]|$)")


def asks_question(sentence: str) -> bool:
    return _QUESTION.search(fold(sentence[-8:])) is not None


def question_share(text: str) -> float:
    """The share of the text that is in questions."""
    if text.isascii() and "?" not in text:
        return 0.0
    return sum(len(it) for it in split_sentences(text) if asks_question(it)) / max(len(text), 1)


def speaks_of_self(text: str) -> bool:
    return _SELF.is_in(fold(text))


def tells_vague_time(text: str) -> bool:
    return _VAGUE_TIME.is_in(fold(text))


def tells_amount(text: str) -> bool:
    folded = fold(text)
    if _NUMERAL.search(folded):
        return True
    return not _AMOUNTS.isdisjoint(words_in(folded)) and _AMOUNT.search(folded) is not None


def has_pleasantry(sentence: str) -> bool:
    return _PLEASANTRY.is_in(fold(sentence))


def is_small_talk(sentence: str) -> bool:
    return _SMALL_TALK.issuperset(index_terms(_SMALL_TALK_ZH.sub(" ", sentence)))


def is_addressee(text: str, name: str) -> bool:
    """Whether the name seems to be whom the text is said to, as in "Thanks, Sam!"."""
    start = text.find(name)
    if start < 0 or not _BEFORE_ADDRESSEE.search(text[max(start - 12, 0) : start]):
        return False
    return _AFTER_ADDRESSEE.match(text, start + len(name)) is not None
