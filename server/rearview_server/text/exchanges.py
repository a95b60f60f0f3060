"""What one turn says about another: that it is played, handed over, taken back or mistaken."""

import re

from rearview_server.text.folding import fold, narrow
from rearview_server.text.phrases import Phrases

_RULES = Phrases("exchanges")
_ROLE_PLAY, _ENDING, _TEXT_WORK, _INVITATION, _RETRACTION = map(
    _RULES.finder, ("role_plays", "endings", "text_work", "invitations", "retractions")
)
_CORRECTION = re.compile(
    rf"(?:{_RULES.finder('corrections').pattern})[\s,，:]*(?:不是(?P<first>[^,，。]{{1,40}}?)[,，\s]*而?是|是)?"
    r"(?P<right>[^,，.。!！?？]{1,40}?)"
    r"(?:[,，\s]*(?:\bnot |而?不是)(?P<second>[^,，.。!！?？]{1,40}))?[\s.。!！]*$",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r" (?!lol|haha|about)[a-z]")
_OPENING, _SHORT = 300, 120


def begins_role_play(text: str) -> bool:
    return _ROLE_PLAY.search(fold(text[:_OPENING])) is not None


def ends_role_play(text: str) -> bool:
    return _ENDING.search(fold(text[:_SHORT])) is not None


def awaits_text(request: str, reply: str) -> bool:
    """Whether the user's next turn will be a text to work on."""
    if len(request) > _SHORT or len(reply) > _SHORT:
        return False
    return bool(_TEXT_WORK.search(fold(request)) and _INVITATION.search(fold(reply)))


def takes_back(text: str) -> bool:
    """Whether it opens by withdrawing what was said before."""
    folded = fold(text[:_SHORT])
    found = _RETRACTION.search(folded)
    if found is None or found.start() > (12 if text.isascii() else 5):
        return False
    return not _GOES_ON.match(folded, found.end())  # As in "Don't forget that I'm vegan".


def correction_in(text: str) -> tuple[str, str] | None:
    """The right value, and the wrong one if it is named, from "I meant Tuesday, not Monday"."""
    if len(text) > _SHORT or not (found := _CORRECTION.search(narrow(text))):
        return None
    wrong = found["first"] or found["second"] or ""
    return text[slice(*found.span("right"))].strip(), wrong.strip()
