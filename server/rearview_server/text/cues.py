"""What a sentence is doing: asking, chatting, or telling of the speaker."""

import re

from rearview_server.text.folding import fold
from rearview_server.text.rules import Rules
from rearview_server.text.terms import index_terms
from rearview_server.text.words import STOP_WORDS, stem

_RULES = Rules("cues")
_SMALL_TALK = frozenset(map(stem, _RULES.words("small_talk") | STOP_WORDS))
_SMALL_TALK_ZH = re.compile(_RULES.pattern("small_talk_zh"))
_SELF = re.compile(rf"(?<![a-z]){_RULES.pattern('self')}(?![a-z])|{_RULES.pattern('self_zh')}")
_QUESTION = re.compile(rf"(?:\?|{_RULES.pattern('question_endings_zh')})\W{{0,4}}$")


def asks_question(sentence: str) -> bool:
    return _QUESTION.search(fold(sentence[-8:])) is not None


def speaks_of_self(text: str) -> bool:
    return _SELF.search(fold(text)) is not None


def is_small_talk(sentence: str) -> bool:
    return _SMALL_TALK.issuperset(index_terms(_SMALL_TALK_ZH.sub(" ", sentence)))
