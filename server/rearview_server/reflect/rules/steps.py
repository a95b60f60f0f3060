"""Reads a turn of a trajectory as steps: sentences, tool calls and tool results."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache, reduce
from operator import or_

from rearview.v1.memory_pb2 import Memory
from rearview_server.index.traits import is_by_assistant, is_by_user
from rearview_server.text.chunks import split_sentences
from rearview_server.text.folding import fold
from rearview_server.text.terms import query_terms
from rearview_server.text.troubleshooting import RULES, Mark, marks_of

_RESULT_LABEL = re.compile(
    rf"\[?{RULES.pattern('result_labels')}(?:\]|[:：])[:：]?\s*".replace(r"\ ", "[ _]"),
    re.IGNORECASE,
)
_CALL = re.compile(
    rf"(?:\$ |\[?(?i:{RULES.pattern('call_labels')})(?:\]|[:：])[:：]? ?)".replace(r"\ ", "[ _]")
    + rf"(?=[!-~])|(?={RULES.pattern('programs')} (?!is |was |[^ -~])|[a-z_.]{{3,40}}\("
    r"|[a-z][\w.-]*+ (?:[\w./-]++ )?--?[a-z]|(?:SELECT|EXPLAIN|SHOW|ALTER|CREATE) [!-~])"
)
_CHANGING = RULES.finder("commands")
_FENCE = re.compile(r"\s*```")
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)、])\s+")

_HEAD, _TAIL = 3000, 1000
_LONGEST_CACHED_TURN = 2000
_LONGEST_STEP = 600
_MOST_STEPS = 40
_MOST_ARGUMENTS = 8
_DEEPEST_ARGUMENT = 4
_LEAST_TERMS = 3
_TELLING_LENGTH = 80
_OUTCOMES = Mark.FAULT | Mark.SUCCESS | Mark.DEAD_END


class Voice(Enum):
    USER = auto()
    AGENT = auto()
    NARRATOR = auto()
    """Of a turn with no role, which may be either."""
    CALL = auto()
    RESULT = auto()


@dataclass(frozen=True, slots=True)
class Step:
    voice: Voice
    text: str
    marks: Mark

    @property
    def is_prose(self) -> bool:
        return self.voice not in (Voice.CALL, Voice.RESULT)

    @property
    def is_full(self) -> bool:
        """Whether it is a sentence that can stand alone."""
        return self.is_prose and len(terms_of(self.text)) >= _LEAST_TERMS

    def has(self, marks: Mark) -> bool:
        """Any of them."""
        return bool(self.marks & marks)


def steps_of(turn: Memory) -> tuple[Step, ...]:
    text = turn.text
    if len(text) <= _LONGEST_CACHED_TURN:
        return _cached_steps(text, _voice_of(turn))
    # A log tells how it went at its end.
    ends = text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"
    return _steps(ends, _voice_of(turn))


def marks_in(steps: Iterable[Step]) -> Mark:
    return reduce(or_, (step.marks for step in steps), Mark.NONE)


def terms_of(text: str) -> set[str]:
    """Whole words, and pairs of Chinese characters."""
    return {term for term, weight in query_terms(text).items() if weight == 1}


def _voice_of(turn: Memory) -> Voice:
    if is_by_user(turn):
        return Voice.USER if turn.role else Voice.NARRATOR
    return Voice.AGENT if is_by_assistant(turn) else Voice.RESULT


def _steps(text: str, voice: Voice) -> tuple[Step, ...]:
    text = text.strip()
    label = _RESULT_LABEL.match(text) if voice in (Voice.NARRATOR, Voice.RESULT) else None
    if label or voice is Voice.RESULT:
        return (_result(text[label.end() :] if label else text),)
    if voice is not Voice.USER and (call := _json_call(text)):
        return (_call(call),)
    steps = tuple(_said_and_run(text, voice))
    half = _MOST_STEPS // 2
    return steps if len(steps) <= _MOST_STEPS else steps[:half] + steps[-half:]


_cached_steps = lru_cache(maxsize=1024)(_steps)


def _said_and_run(text: str, voice: Voice) -> Iterator[Step]:
    is_fenced = False
    for line in text.splitlines():
        line = line.strip()
        if _FENCE.match(line):
            is_fenced = not is_fenced
        elif not line:
            continue
        elif voice is Voice.USER and is_fenced:
            yield _result(line)
        elif voice is not Voice.USER and (call := _call_in(line, is_fenced)):
            yield _call(call)
        else:
            bullet = _BULLET.match(line)
            for sentence in split_sentences(line[bullet.end() :] if bullet else line):
                yield Step(voice, sentence[:_LONGEST_STEP], marks_of(sentence[:_LONGEST_STEP]))


def _call_in(line: str, is_fenced: bool) -> str:
    if start := _CALL.match(line):
        line = line[start.end() :]
    return _json_call(line) or (line if start or is_fenced else "")


def _call(text: str) -> Step:
    text = text[:_LONGEST_STEP]
    return Step(Voice.CALL, text, Mark.ACTION if _CHANGING.search(fold(text)) else Mark.NONE)


def _result(text: str) -> Step:
    """One line stands for the whole: a late one that reports a fault, or else a success."""
    lines = [it.strip()[:_LONGEST_STEP] for it in text.splitlines() if it.strip()] or [""]
    half = _MOST_STEPS // 2
    read = [(it, marks_of(it) & _OUTCOMES) for it in (*lines[:half], *lines[half:][-half:])]
    for outcome in (Mark.DEAD_END, Mark.FAULT, Mark.SUCCESS):
        if telling := [line for line, marks in read if outcome in marks]:
            line = max(telling[-3:], key=lambda it: min(len(it), _TELLING_LENGTH))
            return Step(
                Voice.RESULT, line, outcome | Mark.FAULT if outcome is Mark.DEAD_END else outcome
            )
    return Step(Voice.RESULT, lines[0], Mark.NONE)


def _json_call(text: str) -> str:
    """The name and arguments of a call that is written as JSON."""
    if not text.startswith(("{", "[{")):
        return ""
    try:
        return " ".join(list(_values(json.loads(text), 0))[:_MOST_ARGUMENTS]) or text
    except (ValueError, RecursionError):
        return text


def _values(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if key not in ("id", "type")]
    if not isinstance(value, list):
        # An escaped half of a surrogate pair could not be stored.
        yield " ".join(str(value).encode(errors="replace").decode().split())
    elif depth < _DEEPEST_ARGUMENT:
        for inner in value:
            yield from _values(inner, depth + 1)
