"""The lines that a summary could have: each remark, in the part where the session has left it."""

from dataclasses import dataclass, replace
from typing import Literal

from rearview.v1.memory_pb2 import ROLE_ASSISTANT, ROLE_TOOL, ROLE_USER, Memory, Role
from rearview_server.clock import micros_of
from rearview_server.index.traits import is_by_assistant, is_by_user
from rearview_server.reflect.rules.remarks import Act, Remark, remark_of, remarks_of
from rearview_server.text import cues
from rearview_server.text.chunks import split_sentences
from rearview_server.text.statements import Nature, Statement
from rearview_server.text.statements.attributes import read_attribute, value_key

Part = Literal["requests", "facts", "open_items", "preferences"]

_PARTS: dict[Act, Part] = {
    Act.TELLS: "facts",
    Act.PREFERS: "preferences",
    Act.ASKS: "requests",
    Act.PROMISES: "open_items",
}
# In characters. The more turns a window has, the less is read of a long one.
_MOST_READ, _LEAST_READ_OF_TURN = 600_000, 1500
_LONGEST_QUESTION = 200
_MOST_WAITING = 64
_SETTLING_SHARE = 0.4
_SETTLING_TERMS = 2.5
_LEAST_TERM_WEIGHT = 0.8
_BARE_TERMS = 1


@dataclass(frozen=True, slots=True)
class Line:
    turn: Memory
    position: int
    """Of the turn."""
    role: Role.ValueType
    remark: Remark
    part: Part | None
    question: str
    """What another speaker had just asked."""

    @property
    def party(self) -> tuple[Role.ValueType, str]:
        return self.role, self.turn.speaker


def lines_of(turns: list[Memory]) -> list[Line]:
    lines = _read(turns)
    return [line for line in _without_outdated(_with_settled(lines)) if line.part]


def _role_of(turn: Memory) -> Role.ValueType:
    if is_by_user(turn):
        return ROLE_USER
    return ROLE_ASSISTANT if is_by_assistant(turn) else ROLE_TOOL


def _read(turns: list[Memory]) -> list[Line]:
    lines: list[Line] = []
    longest = max(_LEAST_READ_OF_TURN, _MOST_READ // max(len(turns), 1))
    for position, turn in enumerate(turns):
        role = _role_of(turn)
        question = _question_before(turn, turns[position - 1]) if position else ""
        lines += (
            Line(turn, position, role, remark, _PARTS.get(remark.act), "" if order else question)
            for order, remark in enumerate(remarks_of(turn.text[:longest], role, question))
        )
    return lines


def _question_before(turn: Memory, before: Memory) -> str:
    is_reply = (turn.role, turn.speaker) != (before.role, before.speaker)
    if not is_reply or not cues.asks_question(before.text.rstrip()):
        return ""
    return split_sentences(before.text[-_LONGEST_QUESTION:])[-1]


def _with_settled(lines: list[Line]) -> list[Line]:
    """A request is open until it is answered, and a promise until it is reported kept."""
    stalled = {it.position for it in lines if it.remark.act in (Act.STALLS, Act.PROMISES)}
    stalled -= {it.position for it in lines if it.remark.act is Act.TELLS}
    is_dialogue = len({line.party for line in lines}) > 1
    waiting: list[int] = []
    settled: set[int] = set()
    for index, line in enumerate(lines):
        is_reply = line.position not in stalled or line.role == ROLE_USER
        settled.update(
            it for it in waiting if _settles(line, lines[it], is_reply, it == waiting[-1])
        )
        waiting = [it for it in waiting[-_MOST_WAITING:] if it not in settled]
        if line.remark.act in (Act.ASKS, Act.PROMISES):
            waiting.append(index)

    def placed(index: int, line: Line) -> Line:
        if line.remark.act is Act.PROMISES and index in settled:
            return replace(line, part=None)
        # With one side of the talk unrecorded, nothing shows that a request went unanswered.
        if line.remark.act is Act.ASKS and index not in settled and is_dialogue:
            return replace(line, part="open_items")
        return line

    return [placed(index, line) for index, line in enumerate(lines)]


def _settles(later: Line, item: Line, is_reply: bool, is_latest: bool) -> bool:
    if later.position == item.position:
        return False
    is_other = later.party != item.party and later.role != ROLE_TOOL
    # Once the user has moved on, a reply is to something else.
    is_current = later.position - item.position <= 1 or is_latest
    if item.remark.act is Act.ASKS and is_other and is_reply:
        return is_current or _shares_topic(later, item)
    if not (later.remark.settles or (later.remark.hands_over and not is_other)):
        return False
    is_bare = len(_topic(later.remark)) <= _BARE_TERMS
    return _shares_topic(later, item) or (is_bare and is_latest and not is_other)


def _shares_topic(later: Line, item: Line) -> bool:
    first, second = _topic(item.remark), _topic(later.remark)
    numbers = [{term for term in it if term[-1].isdigit()} for it in (first, second)]
    if all(numbers):
        return bool(numbers[0] & numbers[1])
    shared = len(first & second)
    least = min(_SETTLING_TERMS, _SETTLING_SHARE * min(len(first), len(second)))
    return shared > 0 and shared >= least


def _topic(remark: Remark) -> set[str]:
    return {term for term, weight in remark.terms.items() if weight >= _LEAST_TERM_WEIGHT}


def _without_outdated(lines: list[Line]) -> list[Line]:
    """Of a sentence with an outdated statement, only the clauses that still hold stay."""
    stating = [line for line in lines if line.remark.statements]
    outdated: set[tuple[int, Statement]] = set()
    later: dict[tuple[str, str], dict[tuple[str, bool], tuple[int, bool]]] = {}
    for line in sorted(stating, key=lambda it: (-micros_of(it.turn.event_time), -it.position)):
        for statement in reversed(line.remark.statements):
            if statement.nature is Nature.EVENT:
                continue
            attribute, value = read_attribute(statement.attribute), value_key(statement.value)
            replaces = not (statement.additive or attribute.is_additive or attribute.denies)
            newer = later.setdefault((statement.subject or line.turn.speaker, attribute.key), {})
            is_replaced = replaces and any(
                is_exclusive and other != value and position != line.position
                for (other, _), (position, is_exclusive) in newer.items()
            )
            if is_replaced or (value, not attribute.denies) in newer:
                outdated.add((line.position, statement))
            else:
                newer[value, attribute.denies] = line.position, replaces
    return [kept for line in lines for kept in _still_holding(line, outdated)]


def _still_holding(line: Line, outdated: set[tuple[int, Statement]]) -> list[Line]:
    statements = line.remark.statements
    stale = [it for it in statements if (line.position, it) in outdated]
    if not stale:
        return [line]
    clauses = dict.fromkeys(
        it.text for it in statements if not any(old.value in it.text for old in stale)
    )
    remarks = (
        remark_of(clause, line.role, tuple(it for it in statements if it.text == clause))
        for clause in clauses
    )
    return [replace(line, remark=it, part=_PARTS.get(it.act)) for it in remarks]
