"""Reads a turn of a trajectory as steps: sentences, tool calls and tool results."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache, reduce
from operator import or_

from rearview.v1.memory_pb2 import Memory
from rearview_server.index.traits import is_by_assistant, is_by_user
from rearview_server.precedence import let_searches_pass
from rearview_server.reflect.rules.tool_json import read_message, read_result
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
    r"|(?:Calling|Running|Invoking|Called|调用|执行) ?"
    r"(?=[a-z]+[_.][a-z_.]+(?: with |\(|[，：]| \{))"
)
_CHANGING = RULES.finder("commands")
_READING = RULES.finder("readers")
_CHAINED = re.compile(r"&&|; |xargs|-delete|-exec| > ")
_SOURCE_FILE = re.compile(
    r"\.(?:py|[jt]sx?|go|rs|java|kt|rb|php|cs|cpp|[ch]|sh|sql|tf|ya?ml|conf|md)\b"
)
_WORD_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FENCE = re.compile(r"\s*```")
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)、])\s+")

_HEAD, _TAIL = 3000, 1000
_LONGEST_CACHED_TURN = 2000
_LONGEST_STEP = 600
_MOST_STEPS = 40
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
        # A Flag's own operators are slow, and this is the innermost call.
        return self.marks._value_ & marks._value_ != 0


def steps_of(turn: Memory) -> tuple[Step, ...]:
    text = turn.text
    if len(text) <= _LONGEST_CACHED_TURN:
        return _cached_steps(text, _voice_of(turn))
    return _steps(text, _voice_of(turn))


def marks_in(steps: Iterable[Step]) -> Mark:
    return reduce(or_, (step.marks for step in steps), Mark.NONE)


def reads_source(step: Step) -> bool:
    """Whether it is a call that shows code, where an error is only a word."""
    if step.voice is not Voice.CALL or step.has(Mark.ACTION):
        return False
    return bool(_READING.match(_words(step.text)) and _SOURCE_FILE.search(step.text))


def terms_of(text: str) -> set[str]:
    """Whole words, and pairs of Chinese characters."""
    return {term for term, weight in query_terms(text).items() if weight == 1}


def _voice_of(turn: Memory) -> Voice:
    if is_by_user(turn):
        return Voice.USER if turn.role else Voice.NARRATOR
    return Voice.AGENT if is_by_assistant(turn) else Voice.RESULT


def _steps(text: str, voice: Voice) -> tuple[Step, ...]:
    let_searches_pass()
    text = text.strip()
    label = _RESULT_LABEL.match(text) if voice in (Voice.NARRATOR, Voice.RESULT) else None
    if label or voice is Voice.RESULT:
        return (_result(text[label.end() :] if label else text),)
    as_json = [] if voice is Voice.USER else _json_steps(text, voice)
    steps = tuple(as_json or _said_and_run(_ends(text), voice))
    half = _MOST_STEPS // 2
    return steps if len(steps) <= _MOST_STEPS else steps[:half] + steps[-half:]


_cached_steps = lru_cache(maxsize=1024)(_steps)


def _ends(text: str) -> str:
    """A log tells how it went at its end."""
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"


def _json_steps(text: str, voice: Voice) -> list[Step]:
    if not text.startswith(("{", "[{")):
        return []
    if (message := read_message(text)) is None:
        return [_call(text)]
    return [*_sentences(_ends(message.prose), voice), *map(_call, message.calls)]


def _sentences(text: str, voice: Voice) -> Iterator[Step]:
    for sentence in split_sentences(text):
        yield Step(voice, sentence[:_LONGEST_STEP], marks_of(sentence[:_LONGEST_STEP]))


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
            yield from _json_steps(call, voice) or [_call(call)]
        else:
            bullet = _BULLET.match(line)
            yield from _sentences(line[bullet.end() :] if bullet else line, voice)


def _call_in(line: str, is_fenced: bool) -> str:
    if start := _CALL.match(line):
        line = line[start.end() :]
    return line if start or is_fenced or line.startswith(("{", "[{")) else ""


def _words(call: str) -> str:
    return fold(_WORD_JOINT.sub(" ", call))


def _call(text: str) -> Step:
    text = text[:_LONGEST_STEP]
    words = _words(text)
    is_look = _READING.match(words) and not _CHAINED.search(words)
    is_change = not is_look and _CHANGING.search(words)
    return Step(Voice.CALL, text, Mark.ACTION if is_change else Mark.NONE)


def _result(text: str) -> Step:
    result = read_result(text)
    step = _telling_line(_ends(result.text if result else text))
    if result and result.has_failed and not step.has(Mark.FAULT):
        return Step(Voice.RESULT, step.text, Mark.FAULT)
    return step


def _telling_line(text: str) -> Step:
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
