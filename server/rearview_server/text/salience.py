"""How much a text seems to matter, from its wording. Each measure is from 0 to 1."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from math import prod

from rearview_server.text import cues
from rearview_server.text.folding import fold
from rearview_server.text.phrases import Classes, Phrases, quick_finder_of
from rearview_server.text.statements.mood import is_asserted
from rearview_server.text.statements.own_words import own_words

_RULES = Phrases("salience")
_IMPACTS = Classes(_RULES, "impacts")
_EMOTIONS = Classes(_RULES, "emotions")
_IMPACT_WEIGHTS = {name: int(it) / 100 for name, it in _RULES.table("impact_percent").items()}
_EMOTION_WEIGHTS = {name: int(it) / 100 for name, it in _RULES.table("emotion_percent").items()}
_VITAL = quick_finder_of(_RULES.words("vital"))
_IDIOM = _RULES.finder("vital_idioms")
_DENIAL = _RULES.finder("denials")
_LATE_DENIAL = _RULES.finder("late_denials")
_TOPICAL = _RULES.finder("topical")

_HEAD, _TAIL = 3000, 1000
_VITAL_HEAD = 32_000
_MOST_VITAL_MENTIONS = 16
_SENTENCE_REACH = 300
_LONGEST_SMALL_TALK = 80
_ORDINARY = 0.15
_CHATTER = 0.03
_QUESTION_SHARE = 0.5

_FIGURES = re.compile(
    rf"(?P<money>[$€£¥] ?\d|\d ?{_RULES.pattern('currencies')}(?![a-z]))"
    r"|(?P<identifier>[a-z]-?\d{2}|\d{5}|#\d|\w@\w|://|\d\.\d++\.\d)|(?P<number>\d)"
)
# Each of those has one of these among its first three characters.
_FIGURE_SIGN = re.compile(r"[\d@/]")
_DOSE_UNIT = re.compile(r"\d ?(?:mg|mcg|iu|毫克)(?![a-z])")
_DOSE = re.compile(rf"{_RULES.pattern('taking')}.{{0,40}}?{_DOSE_UNIT.pattern}")
_SENTENCE_END = re.compile(r"[!?;。\n]|\.(?!\w)")
_QUESTION_AFTER = re.compile(r",(?:[ -~]{16,}|[^ -~].{4,})[?吗]")
_CLAUSE_END = re.compile(r",|\b(?:but|and|because|since|as|so|that|forget)\b|但|不过|因为|忘")


def impact_of(text: str) -> float:
    """How far it bears on later decisions."""
    folded = _folded(text, _HEAD)
    kinds = {*_IMPACTS.found_in(folded), *_figures_in(folded)}
    weights = [_IMPACT_WEIGHTS[kind] for kind in kinds if kind in _IMPACT_WEIGHTS]
    if not weights and len(text) <= _LONGEST_SMALL_TALK:
        if cues.is_small_talk(folded):
            return 0.0
        if "chatter" in kinds:
            return _CHATTER
    return _any_of([_ORDINARY, *weights]) * (_QUESTION_SHARE if _only_asks(folded) else 1)


def emotion_of(text: str) -> float:
    """How strongly it is felt, whether gladly or not."""
    kinds = _EMOTIONS.found_in(_folded(text, _HEAD))
    if not kinds:
        return 0.0
    felt = [kind for kind in kinds if kind in ("strong", "mild")][:3]
    if felt and (text.rstrip().endswith(("!", "！")) or "stress" in kinds):
        felt.append("stress")
    return _any_of(_EMOTION_WEIGHTS[kind] for kind in felt)


def is_vital(text: str) -> bool:
    """Whether it states a matter of health or safety, such as an allergy."""
    folded = _folded(text, _VITAL_HEAD)
    if not (_VITAL.is_in(folded) or (_DOSE_UNIT.search(folded) and _DOSE.search(folded))):
        return False
    said = _IDIOM.sub(" ", own_words(folded))
    mentions = [
        *islice(_VITAL.regex.finditer(said), _MOST_VITAL_MENTIONS),
        *islice(_DOSE.finditer(said), _MOST_VITAL_MENTIONS),
    ]
    return any(_is_stated(said, *mention.span()) for mention in mentions)


def _figures_in(folded: str) -> Iterator[str | None]:
    """The sorts of those that `_FIGURES.finditer` gives, looked for only near their signs."""
    position = 0
    while sign := _FIGURE_SIGN.search(folded, position):
        for start in range(max(sign.start() - 2, position), sign.end()):
            if figure := _FIGURES.match(folded, start):
                yield figure.lastgroup
                position = figure.end()
                break
        else:
            position = sign.end()


def _is_stated(text: str, start: int, end: int) -> bool:
    before = _SENTENCE_END.split(text[max(start - _SENTENCE_REACH, 0) : start])[-1]
    after = text[end : end + _SENTENCE_REACH]
    if stop := _SENTENCE_END.search(after):
        after = after[: stop.end()]
    lead, rest = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
    if _DENIAL.search(lead) or _TOPICAL.search(lead) or _LATE_DENIAL.search(rest):
        return False
    # What follows its clause may be a question: "Mia has asthma, is the room dusty?"
    is_followed = _QUESTION_AFTER.fullmatch(after, len(rest)) is not None
    # "In case of emergency" supposes nothing.
    mention = text[start:end].removeprefix("in case of ")
    return is_asserted(before + mention + (rest if is_followed else after))


def _folded(text: str, head: int) -> str:
    """Of a long text, only the start and the end are read."""
    return fold(text if len(text) <= head + _TAIL else f"{text[:head]}\n{text[-_TAIL:]}")


def _only_asks(folded: str) -> bool:
    return cues.asks_question(folded) and not re.search(r"[,.;!。]\s?\w", folded)


def _any_of(weights: Iterable[float]) -> float:
    """Each cue closes its share of the distance to 1."""
    return 1.0 - prod(1 - weight for weight in weights)
