"""Whether a sentence asserts anything, and of what time."""

import re
from collections.abc import Iterable
from enum import Enum
from functools import cache

from rearview_server.text.finder import Finder
from rearview_server.text.folding import fold
from rearview_server.text.statements.lexicon import Lexicon
from rearview_server.text.statements.sentence import lower, plain_form

_WORDS = Lexicon("statements_mood")
_MAX_SENTENCE_LENGTH = 4000

_PART_END = re.compile(r"[,;](?!\d)|[，；—(]| - | (?=(?:but|so|because|and i|and my)\b)")
_SELF = re.compile(r"\b(?:i|my|we|our|user)\b\W+\w+\W+\w|(?:我|用户)\w{3}")
_QUESTION_MARK = re.compile(r"[?？]\W*$")
_BARE_BEFORE = re.compile(r"\bbefore(?:\W*$| (?-i:[A-Z]))", re.IGNORECASE)
_DEADLINE = re.compile(r"[\d点号日天周月年午][之以]前")
_EDGES = " .,!?~;:()-—…，。！？；"


class Mood(Enum):
    ASSERTED = "asserted"
    ASKED = "asked"
    """A question or a wish, which may still be a request."""
    UNREAL = "unreal"


def is_asserted(sentence: str) -> bool:
    """False for a question, a wish, a supposition, a joke or a role that is played.

    "I'm vegan, so what can I eat?" is asserted, since a clause of it tells of the speaker.
    """
    low = lower(plain_form(sentence[:_MAX_SENTENCE_LENGTH]))
    if frame_start(low) is not None or retracts(low):
        return False
    parts = moods(low)
    told = [low[start:end] for start, end, mood in parts if mood is Mood.ASSERTED]
    if len(told) == len(parts) and "\ufffc" not in low:
        return True
    return any(_SELF.search(part) and "\ufffc" not in part for part in told)


def speaks_of_change(text: str) -> bool:
    """Whether it says that something is no longer as it was."""
    return _finder("changes").is_in(fold(text))


def asks_about_past(query: str) -> bool:
    """Whether it asks how things used to be, and not how they are."""
    # "Before Friday" and 周五之前 bound a date, and ask for no earlier state.
    if _finder("past").is_in(_DEADLINE.sub(" ", fold(query))):
        return True
    before = _BARE_BEFORE.search(query) if "before" in query.lower() else None
    return before is not None and not _either("calendar").match(fold(query[before.end() - 1 :]))


def frame_start(low: str) -> int | None:
    """Where a game, a fiction or a text to be worked on begins."""
    if low.isascii() and not _finder("frames").is_in(low):
        return None
    errands = {it.start() for it in _errand().finditer(low)}
    frame = next((it for it in _either("frames").finditer(low) if it.start() not in errands), None)
    frames = (frame, None if low.isascii() else _editing().search(low))
    return min((it.start() for it in frames if it), default=None)


def retracts(low: str) -> bool:
    return _finder("retractions").is_in(low) or low.strip(_EDGES) == "not"


def is_specimen(low: str) -> bool:
    """Whether the sentence asks about its own words, as in 我住在北京，用英语怎么说."""
    return not low.isascii() and _chinese("specimens").search(low) is not None


def moods(low: str, breaks: Iterable[int] = ()) -> list[tuple[int, int, Mood]]:
    """The start, end and mood of each part of a sentence. `breaks` are ends with no punctuation."""
    low = _either("harmless", "polite").sub(lambda phrase: "_" * len(phrase[0]), low)
    ends = [*sorted({*breaks, *(mark.end() for mark in _PART_END.finditer(low))}), len(low)]
    parts: list[tuple[int, int, Mood]] = []
    supposing = False
    for start, end in zip([0, *ends], ends, strict=False):
        part = low[start:end].strip(_EDGES)
        is_marked = end == len(low) and _QUESTION_MARK.search(low[-8:]) is not None
        supposing = supposing or _either("suppositions").search(part) is not None
        if supposing or _either("doubts").search(part):
            mood = Mood.UNREAL
        elif is_marked or _asks().search(part) or _either("wishes").search(part):
            mood = Mood.ASKED
        else:
            mood = Mood.ASSERTED
        if _either("doubts").fullmatch(part.removeprefix("but ").removeprefix("i'm ")):
            parts = [(*it[:2], Mood.UNREAL) for it in parts]
        elif mood is Mood.ASKED and _either("tags").fullmatch(part):
            parts = [(*it[:2], Mood.ASKED) for it in parts]
        parts.append((start, end, mood))
    return parts


@cache
def _either(*names: str) -> re.Pattern[str]:
    english = _WORDS.pattern(*names)
    chinese = _WORDS.pattern(*(f"{name}_zh" for name in names))
    return re.compile(rf"(?<![a-z]){english}(?:(?![a-z])|(?<![a-z]))|{chinese}")


@cache
def _finder(name: str) -> Finder:
    return Finder(_either(name).pattern, _WORDS[name], _WORDS[f"{name}_zh"])


@cache
def _chinese(name: str) -> re.Pattern[str]:
    return re.compile(_WORDS.pattern(f"{name}_zh"))


@cache
def _errand() -> re.Pattern[str]:
    plan, plan_zh = _WORDS.pattern("plans"), _WORDS.pattern("plans_zh")
    return re.compile(rf"(?:write|draft) (?:[\w-]++ ){{1,4}}?{plan}\b|写[^,，。:]{{1,8}}?{plan_zh}")


@cache
def _editing() -> re.Pattern[str]:
    verb, writing, record = (_chinese(it).pattern for it in ("editing", "writings", "records"))
    between = rf"(?:(?!{record})[^,，。:]){{0,14}}?"
    return re.compile(
        rf"{verb}{between}(?:{writing}|:)|{writing}{between}{verb}{between}(?:[:。]|$)"
    )


@cache
def _asks() -> re.Pattern[str]:
    verb, subject = _WORDS.pattern("question_verbs"), _WORDS.pattern("question_subjects")
    return re.compile(
        rf"^(?:(?:and|but|so) )?(?:(?!which [iw]|where i\b){_WORDS.pattern('question_words')}"
        rf"|(?!have the|do the){verb} {subject})\b"
        rf"|{_WORDS.pattern('questions_zh')}(?<!不怎么)(?<!没什么)(?<!不咋)"
        rf"|(?:{_WORDS.pattern('question_endings_zh')}(?<![酒网]吧)|(?<=[你那我])呢)$"
    )
