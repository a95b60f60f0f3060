"""Tell whether a query asks for a time."""

import re

from rearview_server.text.finder import Finder
from rearview_server.text.folding import fold
from rearview_server.text.rules import Rules

_ENGLISH = Rules("dates_en")
_CHINESE = Rules("dates_zh")

_ENGLISH_QUESTION = Finder(
    rf"(?a)\b(?:{_ENGLISH.pattern('when_questions')})\b", _ENGLISH.words("when_questions"), ()
)
# "When I was young, what did I play?" only sets the scene.
_WHEN = re.compile(
    rf"\bwhen(?:'[sd]\b| {_ENGLISH.pattern('auxiliaries')}\b| to\b| ?\?|\Z)"
    rf"|\b{_ENGLISH.pattern('asking_verbs')} when\b"
    r"|\Awhen\b(?![^,]*,|.*\b(?:what|who|where|why|how|which)\b)",
    re.ASCII,
)
_CHINESE_QUESTION = re.compile(rf"(?<![没不任]){_CHINESE.pattern('when_questions')}")
_CHINESE_AMOUNT = re.compile(
    rf"(?<![前这那好近十去来哪]){_CHINESE.pattern('when_in_questions')}"
    r"(?![以之]?[前后]|建议|线|楼|[^?。,]{0,30}(?:什么|吗|哪|谁|怎))"
)


def asks_when(text: str) -> bool:
    """Whether the text asks for a time or a duration."""
    text = fold(text).strip()
    if _ENGLISH_QUESTION.is_in(text) or ("when" in text and _WHEN.search(text)):
        return True
    if text.isascii():
        return False
    return bool(
        _CHINESE_QUESTION.search(text) or (not text.endswith("。") and _CHINESE_AMOUNT.search(text))
    )
