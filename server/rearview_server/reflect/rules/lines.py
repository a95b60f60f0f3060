"""The lines that a summary could have: each remark, in the part where the session has left it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from rearview.v1.memory_pb2 import ROLE_ASSISTANT, ROLE_TOOL, ROLE_USER, Memory, Role
from rearview_server.clock import micros_of
from rearview_server.index.traits import is_by_assistant, is_by_user
from rearview_server.reflect.rules.acts import RULES, Act, is_order
from rearview_server.reflect.rules.remarks import Remark, remark_of, remarks_of
from rearview_server.reflect.rules.steps import marks_in, steps_of
from rearview_server.text import cues
from rearview_server.text.chunks import split_sentences
from rearview_server.text.folding import fold
from rearview_server.text.statements import Nature, Statement
from rearview_server.text.statements.attributes import read_attribute, value_key
from rearview_server.text.troubleshooting import Mark

Part = Literal["requests", "facts", "open_items", "preferences"]

_PARTS: dict[Act, Part] = {
    Act.TELLS: "facts",
    Act.PREFERS: "preferences",
    Act.ASKS: "requests",
    Act.PROMISES: "open_items",
}
_DEFERRAL, _CHANGE = RULES.finder("deferrals"), RULES.finder("changes")
_CODE = re.compile(r"(?<![A-Za-z])([A-Z]{1,3})-?(\d{2,})")
_LINES_TO_AMEND = 20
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
    lines = _without_replaced(_read(turns))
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
            Line(
                turn,
                position,
                role,
                remark,
                _part(remark, role, question),
                "" if order else question,
            )
            for order, remark in enumerate(remarks_of(turn.text[:longest], role, question))
        )
    return lines


def _part(remark: Remark, role: Role.ValueType, question: str) -> Part | None:
    """An assistant's answer that names nothing is its opinion, and confirms nothing."""
    is_answer = role == ROLE_ASSISTANT and remark.act is Act.TELLS and bool(question)
    is_vague = not (remark.named or remark.is_personal)
    return None if is_answer and is_vague and not is_order(question) else _PARTS.get(remark.act)


def _question_before(turn: Memory, before: Memory) -> str:
    is_reply = (turn.role, turn.speaker) != (before.role, before.speaker)
    if not is_reply or not cues.asks_question(before.text.rstrip()):
        return ""
    return split_sentences(before.text[-_LONGEST_QUESTION:])[-1]


def _without_replaced(lines: list[Line]) -> list[Line]:
    """A changed booking replaces the old one, and the assistant's report a tool's raw data."""
    replaced: set[int] = set()
    raw: list[int] = []
    for index, line in enumerate(lines):
        if line.role == ROLE_TOOL and line.turn.text.startswith(("{", "[")):
            raw.append(index)
        elif line.role == ROLE_ASSISTANT and line.remark.act is Act.TELLS:
            replaced.update(raw, _recoded(lines, index))
            raw = []
    return [replace(it, part=None) if n in replaced else it for n, it in enumerate(lines)]


def _recoded(lines: list[Line], index: int) -> list[int]:
    """The assistant's lines with the code that this one changes, if only one can be meant."""
    text = lines[index].remark.text
    new = dict(_CODE.findall(text))
    if not new or not _CHANGE.search(fold(text)):
        return []
    old = [
        (n, code)
        for n in range(max(index - _LINES_TO_AMEND, 0), index)
        if lines[n].role == ROLE_ASSISTANT and lines[n].position < lines[index].position
        for code in _CODE.findall(lines[n].remark.text)
        if new.get(code[0], code[1]) != code[1]
    ]
    return [n for n, _ in old] if len({code for _, code in old}) == 1 else []


def _with_settled(lines: list[Line]) -> list[Line]:
    """A request is open until it is answered, and a promise until it is reported kept."""
    stalled = {it.position for it in lines if it.remark.act in (Act.STALLS, Act.PROMISES)}
    stalled -= {it.position for it in lines if it.remark.act is Act.TELLS}
    is_dialogue = len({line.party for line in lines}) > 1
    waiting: list[int] = []
    settled: dict[int, Role.ValueType] = {}
    carried_out: set[int] = set()
    for index, line in enumerate(lines):
        is_reply = line.position not in stalled or line.role == ROLE_USER
        settled.update(
            (it, line.role)
            for it in waiting
            if _settles(line, lines[it], is_reply, it == waiting[-1])
        )
        if line.role == ROLE_TOOL or line.remark.resolves:
            done = (it for it in waiting if it not in settled and _carries_out(line, lines[it]))
            carried_out.update(done)
        waiting = [
            it for it in waiting[-_MOST_WAITING:] if not (it in settled or it in carried_out)
        ]
        if line.remark.act in (Act.ASKS, Act.PROMISES):
            waiting.append(index)

    def placed(index: int, line: Line) -> Line:
        if line.remark.act is Act.PROMISES and index in settled:
            # "I need to change my address" was a request, if the assistant saw to it.
            was_asked = (line.role, settled[index]) == (ROLE_USER, ROLE_ASSISTANT)
            return replace(line, part="requests" if was_asked else None)
        if index in carried_out:
            # Nothing else tells which setting or amount it was.
            return replace(line, part="facts" if line.remark.named else None)
        # With one side of the talk unrecorded, nothing shows that a request went unanswered.
        if line.remark.act is Act.ASKS and index not in settled and is_dialogue:
            return replace(line, part="open_items")
        return line

    return [placed(index, line) for index, line in enumerate(lines)]


def _carries_out(later: Line, item: Line) -> bool:
    """Work that the assistant announced is done once a tool has done it, or the trouble is over."""
    is_tool = later.role == ROLE_TOOL and later.position - item.position <= 2
    if item.role != ROLE_ASSISTANT or item.remark.act is not Act.PROMISES:
        return False
    if later.position == item.position or not (is_tool or later.remark.resolves):
        return False
    if _DEFERRAL.search(fold(item.remark.text)):
        return False
    return not is_tool or Mark.FAULT not in marks_in(steps_of(later.turn))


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
