"""What a sentence does in the course of a task: report a fault, try something, explain, confirm."""

import re
from enum import Flag, auto

from rearview_server.text import cues
from rearview_server.text.folding import fold
from rearview_server.text.phrases import Phrases

RULES = Phrases("troubleshooting")
ERROR_NAME = re.compile(
    r"\b(?:[A-Z][a-z]+){1,5}(?:Error|Exception|BackOff)\b|\bE(?:CONN|ADDR|NO)[A-Z]{2,10}\b"
)


class Mark(Flag):
    NONE = 0
    FAULT = auto()
    THING = auto()
    ACTION = auto()
    FIX = auto()
    CAUSE = auto()
    ROOT_CAUSE = auto()
    SUCCESS = auto()
    DEAD_END = auto()
    SURRENDER = auto()
    WARNING = auto()
    PLAN = auto()
    LOOK = auto()
    CHOICE = auto()
    GUESS = auto()
    SURPRISE = auto()
    RECURRENCE = auto()
    ONE_OFF = auto()
    TRIFLE = auto()
    NEW_TOPIC = auto()
    RELAPSE = auto()
    QUESTION = auto()
    # These two depend on the turns before, so `marks_of` never gives them.
    ADVICE = auto()
    WITHDRAWAL = auto()


_PLAN_START = RULES.finder("plan_starts").pattern
_GERUND = rf"(?!{RULES.pattern('not_gerunds')})[a-z]{{2,}}ing "
_PLAIN_MARKS = {
    Mark.THING: RULES.finder("things"),
    Mark.ACTION: RULES.finder("actions"),
    Mark.FIX: RULES.finder("fixes"),
    Mark.CAUSE: RULES.finder("causes"),
    Mark.ROOT_CAUSE: RULES.finder("root_causes"),
    Mark.DEAD_END: RULES.finder("dead_ends"),
    Mark.SURRENDER: RULES.finder("surrenders"),
    Mark.WARNING: RULES.finder("warnings"),
    Mark.LOOK: RULES.finder("looks"),
    Mark.PLAN: re.compile(rf"^(?:{_PLAN_START}|{_GERUND})|{RULES.finder('plans').pattern}"),
    Mark.CHOICE: RULES.finder("choices"),
    Mark.GUESS: RULES.finder("guesses"),
    Mark.SURPRISE: RULES.finder("surprises"),
    Mark.RECURRENCE: RULES.finder("recurrences"),
    Mark.ONE_OFF: RULES.finder("one_offs"),
    Mark.TRIFLE: RULES.finder("trifles"),
    Mark.NEW_TOPIC: RULES.finder("new_topics"),
    Mark.RELAPSE: RULES.finder("relapses"),
}
_STATUS = rf"(?:http/\S+|{RULES.pattern('before_status')})\W{{0,3}}"
_FAULT = re.compile(
    rf"{RULES.finder('faults').pattern}|[a-z](?:error|exception)\b|\berr[_!]"
    rf"|{_STATUS}(?:an? )?[45]\d\d(?!\d)|(?<![\d.])50[234]s?(?![\d.]| ?m)"
    r"|exit(?:ed with)?[ _](?:code|status)\W{1,3}[1-9]"
)
_SUCCESS = re.compile(rf"{RULES.finder('successes').pattern}|{_STATUS}20[014](?!\d)")
_ABSENCE = re.compile(rf"(?:{RULES.finder('absences').pattern})(?: \w+){{0,2}} ?[^ -~]{{0,4}}$")
# As in `"error": null` and `failures=0`.
_EMPTY_FIELD = (
    r"(?:errors?|failures|failed|exception)\\?[\"']?\s?[:=]\s?"
    r"(?:(?:null|none|nil|false|0)(?![\w.]| [a-z]+ )|\[\]|\{\}|\"\"|'')"
)
_IN_SOURCE = r"(?:raise|except|throw new) [\w.]{0,40}(?:error|exception)"
_NO_FAULT = re.compile(rf"{RULES.finder('not_faults').pattern}|{_EMPTY_FIELD}|{_IN_SOURCE}")
_RETURN = re.compile(r"(?:^| )(\S+) (?:is|are) back\b(?! to normal| to zero)")
_TROUBLES = RULES.words("troubles")
_ENDING = RULES.finder("endings")
_DENIAL = re.compile(rf"(?:n't|{RULES.finder('denials').pattern})(?: \w+){{0,2}} ?[^ -~]{{0,2}}$")
_HOPE = RULES.finder("hopes")
_PERSISTENCE = RULES.finder("persistence")
_PROHIBITION = RULES.finder("prohibitions")
_NOT_THE_FAULT = re.compile(r"不是.{1,16}(?:问题|原因|导致|引起)|^(?:也|并|都)?不是(?:这个)?$")
_CLAUSE_END = re.compile(r"[,;:] |[,;。]| but | and | so | - |但")
_ENDING_REACH = 24


def marks_of(sentence: str) -> Mark:
    folded = _NO_FAULT.sub(" ", fold(sentence))
    marks = Mark.NONE
    for mark, finder in _PLAIN_MARKS.items():
        if finder.search(folded):
            marks |= mark
    for clause in _CLAUSE_END.split(folded):
        marks |= _outcome(clause.strip())
    if cues.asks_question(sentence):
        return marks & ~(Mark.SUCCESS | Mark.CAUSE | Mark.ROOT_CAUSE) | Mark.QUESTION
    return marks


def _outcome(clause: str) -> Mark:
    marks = Mark.WARNING if _PROHIBITION.match(clause) else Mark.NONE
    if _NOT_THE_FAULT.search(clause):
        marks |= Mark.DEAD_END
    back = _RETURN.search(clause) if " back" in clause else None
    if back and (back[1] in _TROUBLES or _FAULT.search(back[1])):
        return marks if _HOPE.search(clause) else marks | Mark.FAULT | Mark.RELAPSE
    if fault := _FAULT.search(clause):
        is_over = _ABSENCE.search(clause, 0, fault.start()) or _ENDING.search(
            clause, fault.end(), fault.end() + _ENDING_REACH
        )
        if is_over:
            marks |= Mark.NONE if _HOPE.search(clause, 0, fault.start()) else Mark.SUCCESS
        else:
            marks |= Mark.FAULT | (Mark.DEAD_END if _PERSISTENCE.search(clause) else Mark.NONE)
    if success := _SUCCESS.search(clause):
        if _DENIAL.search(clause, 0, success.start()):
            marks |= Mark.FAULT | (Mark.DEAD_END if _PERSISTENCE.search(clause) else Mark.NONE)
        elif not _HOPE.search(clause, 0, success.start()):
            marks |= Mark.SUCCESS
    return marks
