"""What a query asks for, and which side of a conversation it asks about."""

import re
from enum import Enum
from typing import NamedTuple

from rearview_server.text.cues import RULES, either_language
from rearview_server.text.dates import asks_when
from rearview_server.text.folding import fold
from rearview_server.text.terms import index_terms


class Side(Enum):
    USER = "user"
    ASSISTANT = "assistant"


class Intent(NamedTuple):
    asks_when: bool
    asks_name: bool
    asks_amount: bool
    about: Side | None


LIGHT_TERMS = frozenset(
    term for word in RULES.words("light_words") for term in index_terms(word)
) | RULES.words("light_terms_zh")

_ASKS_NAME = either_language("asks_name")
_ASKS_WHICH = re.compile(
    rf"wh(?<!\wwh)(?:ich|at) (?:\S+ ){{0,2}}{RULES.pattern('named_things')}(?:e?s)?\b"
)
_ASKS_AMOUNT = either_language("asks_amount")
_ASKS_WHETHER = re.compile(
    rf"^\W*{RULES.pattern('asks_whether')}\b|{RULES.pattern('asks_whether_zh')}"
)
_ADVICE = either_language("advice")
_FROM_NOW = either_language("from_now")
_ABOUT_USER = either_language("about_user")
_ABOUT_BOTH = either_language("about_both")
_NOT_RECALLING = rf"(?!{RULES.pattern('recalling')})"
_ABOUT_ASSISTANT = re.compile(
    rf"\b{RULES.pattern('auxiliaries')} you\b(?! {RULES.pattern('recalling')})"
    rf"|\byou (?:had |have |\w{{1,20}}ly )?{_NOT_RECALLING}"
    rf"(?:\w{{1,20}}[^e]ed|{RULES.pattern('irregular_past')})\b"
    rf"|(?<!{RULES.pattern('objects_follow_zh')})你(?!{RULES.pattern('recalling_zh')})"
    rf"|{either_language('about_assistant').regex.pattern}"
)
_SIDES_BY_LABEL = {label: side for side in Side for label in RULES.words(f"{side.value}_labels")}


def intent_of(query: str) -> Intent:
    folded = fold(query)
    about = None
    if ("you" in folded or "assistant" in folded or not folded.isascii()) and (
        _ABOUT_ASSISTANT.search(folded)
    ):
        about = Side.ASSISTANT
    elif _ABOUT_USER.is_in(folded) and not _ABOUT_BOTH.is_in(folded):
        about = Side.USER
    return Intent(
        asks_when=asks_when(query),
        asks_name=_ASKS_NAME.is_in(folded) or _ASKS_WHICH.search(folded) is not None,
        asks_amount=_ASKS_AMOUNT.is_in(folded),
        about=about,
    )


def side_of_label(speaker: str) -> Side | None:
    """The side that a speaker's label stands for, if it is no name."""
    return _SIDES_BY_LABEL.get(fold(speaker))


def asks_whether(query: str) -> bool:
    return _ASKS_WHETHER.search(fold(query)) is not None


def seeks_advice(query: str) -> bool:
    return _ADVICE.is_in(fold(query))


def counts_from_now(date_phrase: str) -> bool:
    """Whether it is like "yesterday", which names another day each time that it is said."""
    return _FROM_NOW.is_in(fold(date_phrase))
