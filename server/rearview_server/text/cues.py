"""What a memory's wording is doing: asking, chatting, or telling of the speaker."""

import re

from rearview_server.text.chunks import split_sentences
from rearview_server.text.folding import fold
from rearview_server.text.rules import Rules
from rearview_server.text.terms import index_terms
from rearview_server.text.words import STOP_WORDS, stem

RULES = Rules("cues")


def either_language(section: str) -> re.Pattern[str]:
    """Finds, in folded text, a section's whole English words or those of its Chinese twin."""
    english, chinese = RULES.pattern(section), RULES.pattern(f"{section}_zh")
    return re.compile(rf"(?<![a-z]){english}(?![a-z])|{chinese}")


_SMALL_TALK = frozenset(map(stem, RULES.words("small_talk") | STOP_WORDS))
_SMALL_TALK_ZH = re.compile(RULES.pattern("small_talk_zh"))
_SELF = either_language("self")
_PLEASANTRY = either_language("pleasantries")
_VAGUE_TIME = either_language("vague_times")
_AMOUNT = re.compile(rf"\d|\b{RULES.pattern('amounts')}\b|[两三四五六七八九十百千万]")
_QUESTION = re.compile(rf"(?:\?|{RULES.pattern('question_endings_zh')})\W{{0,4}}$")
_BEFORE_ADDRESSEE = re.compile(rf"(?:[,，]|\b{RULES.pattern('greetings')}) ?$", re.IGNORECASE)
_AFTER_ADDRESSEE = re.compile(r" ?(?:[-,.!?，。！？]|$)")


def asks_question(sentence: str) -> bool:
    return _QUESTION.search(fold(sentence[-8:])) is not None


def question_share(text: str) -> float:
    """The share of the text that is in questions."""
    return sum(len(it) for it in split_sentences(text) if asks_question(it)) / max(len(text), 1)


def speaks_of_self(text: str) -> bool:
    return _SELF.search(fold(text)) is not None


def tells_vague_time(text: str) -> bool:
    return _VAGUE_TIME.search(fold(text)) is not None


def tells_amount(text: str) -> bool:
    return _AMOUNT.search(fold(text)) is not None


def has_pleasantry(sentence: str) -> bool:
    return _PLEASANTRY.search(fold(sentence)) is not None


def is_small_talk(sentence: str) -> bool:
    return _SMALL_TALK.issuperset(index_terms(_SMALL_TALK_ZH.sub(" ", sentence)))


def is_addressee(text: str, name: str) -> bool:
    """Whether the name seems to be whom the text is said to, as in "Thanks, Sam!"."""
    start = text.find(name)
    if start < 0 or not _BEFORE_ADDRESSEE.search(text[max(start - 12, 0) : start]):
        return False
    return _AFTER_ADDRESSEE.match(text, start + len(name)) is not None
