"""Picks from a task's steps those that tell its story: what was wrong, was tried, and worked."""

from dataclasses import dataclass

from rearview_server.reflect.rules.acts import is_order, is_request, without_opener
from rearview_server.reflect.rules.diagnosis import diagnose
from rearview_server.reflect.rules.steps import Step, Voice, marks_in, terms_of
from rearview_server.reflect.rules.tasks import Task
from rearview_server.text import cues
from rearview_server.text.chunks import split_chunks
from rearview_server.text.troubleshooting import Mark

_MOST_STEPS = 600
_OUTCOME_TOKENS = 20
_REPEAT_SHARE = 0.5
_TELLING = Mark.CAUSE | Mark.FIX | Mark.SUCCESS | Mark.DEAD_END | Mark.WARNING | Mark.SURRENDER


@dataclass(frozen=True, slots=True)
class Story:
    problem: list[str]
    symptoms: list[str]
    decisions: list[str]
    cause: list[str]
    remedy: list[str]
    dead_ends: list[str]
    warnings: list[str]
    marks: Mark
    is_of_a_thing: bool
    is_fault: bool
    is_solved: bool
    step_count: int
    turn_count: int
    """Without the chat that followed."""


def story_of(task: Task) -> Story:
    turn_count = _telling_turns(task)
    steps = [step for _, steps in task.turns[:turn_count] for step in steps]
    half = _MOST_STEPS // 2
    steps = steps[:half] + steps[half:][-half:]
    problem = _problem(task.turns[0][1])
    work = [step for step in steps if step not in problem]
    # What is put to an agent, and is no order, is a complaint if it turns out to have a cause.
    is_trouble = task.is_fault or not any(is_order(step.text) for step in problem)
    found = diagnose(work, problem, is_trouble)
    cause, remedy = found.cause, found.remedy
    failed = {index for dead_end in found.dead_ends for index in dead_end}
    is_solved = _is_solved(task, work, remedy)
    if not (is_trouble or cause) or not remedy:
        remedy = sorted({*remedy[-1:], *_last_word(work, cause)})
    remedy = remedy if is_solved else []
    told = {*cause, *remedy, *failed}
    rest = [step for index, step in enumerate(work) if index not in told]
    dead_ends = _distinct([_dead_end([work[it] for it in each]) for each in found.dead_ends])
    return Story(
        problem=[_text(step) for step in problem],
        symptoms=_symptoms(work[: min([*cause, *remedy, len(work)])], failed),
        decisions=_decisions(rest),
        cause=[_text(work[index]) for index in cause] if is_solved else [],
        remedy=[_text(work[index]) for index in remedy],
        dead_ends=dead_ends,
        warnings=[_text(it) for it in rest if it.has(Mark.WARNING) and it.is_full],
        marks=marks_in(step for step in steps if step.is_prose),
        is_of_a_thing=any(step.has(Mark.THING) for step in [*problem, *(work[n] for n in told)]),
        is_fault=task.is_fault or bool(dead_ends) or (is_trouble and bool(cause)),
        is_solved=is_solved,
        step_count=_step_count(task, work),
        turn_count=turn_count,
    )


def _telling_turns(task: Task) -> int:
    """Up to the last turn that tells something, or that answers a tool's result."""
    for count in range(len(task.turns), 1, -1):
        before, steps = task.turns[count - 2][1], task.turns[count - 1][1]
        if not before[-1].is_prose or any(not it.is_prose or it.has(_TELLING) for it in steps):
            return count
    return 1


def _problem(opening: tuple[Step, ...]) -> list[Step]:
    prose = [it for it in opening if it.is_prose and not cues.is_small_talk(it.text)]
    faults = [it for it in prose if it.has(Mark.FAULT)]
    if faults:
        first = prose.index(faults[0])
        # "It fails" needs the sentence before.
        return prose[max(first - 1, 0) if not faults[0].is_full else first : first + 1]
    is_brief = len(prose) <= 2 and opening[0].voice is Voice.USER
    return [it for it in prose if is_brief or is_request(it.text)][:2] or prose[:1] or [opening[0]]


def _dead_end(steps: list[Step]) -> str:
    *attempt, outcome = map(_text, steps)
    if not attempt:
        return outcome
    return f"{' '.join(attempt)} → {shortened(outcome, _OUTCOME_TOKENS)}"


def shortened(text: str, tokens: int) -> str:
    """Cut at a clause, if it has one."""
    start = split_chunks(text, tokens, 0)[0].strip()
    return start if start == text.strip() else f"{start}…"


def _last_word(work: list[Step], cause: list[int]) -> list[int]:
    """What came of a request is what the agent said last."""
    said = [
        n for n, it in enumerate(work) if it.voice is not Voice.USER and it.voice is not Voice.CALL
    ]
    return [] if cause else said[-1:]


def _is_solved(task: Task, work: list[Step], remedy: list[int]) -> bool:
    if task.is_over or not work:
        return task.is_solved
    results = [index for index, step in enumerate(work) if step.voice is Voice.RESULT]
    if not results or any(it.has(Mark.FAULT) for it in work[results[-1] : results[-1] + 1]):
        return False
    closing = work[results[-1] + 1 :]
    if any(it.has(Mark.DEAD_END | Mark.GUESS) or it.voice is Voice.CALL for it in closing):
        return False
    # A change that a tool made without complaint, and that the agent then reported.
    is_changed = bool(remedy) and min(remedy) < results[-1]
    is_reported = bool(closing) and Mark.PLAN | Mark.LOOK not in closing[-1].marks
    return is_reported and (is_changed or not task.is_fault)


def _symptoms(work: list[Step], failed: set[int]) -> list[str]:
    seen = (step for index, step in enumerate(work) if index not in failed)
    return _distinct(
        [_text(it) for it in seen if it.has(Mark.FAULT) and not it.has(Mark.LOOK | Mark.GUESS)]
    )[:3]


def _decisions(steps: list[Step]) -> list[str]:
    own = [it for it in steps if it.is_prose and it.voice is not Voice.USER]
    own = [it for it in own if it.has(Mark.LOOK | Mark.CHOICE) and not it.has(Mark.WARNING)]
    choices = [it for it in own if it.has(Mark.CHOICE)]
    # The last looks are those that found the cause.
    chosen = [*choices, *(it for it in reversed(own) if it not in choices)][:2] or [
        it for it in steps if it.voice is Voice.CALL
    ][-2:]
    return _distinct([_text(step) for step in steps if step in chosen])


def _step_count(task: Task, work: list[Step]) -> int:
    if results := sum(step.voice is Voice.RESULT for step in work):
        return results
    moves = Mark.ACTION | Mark.LOOK | Mark.QUESTION
    moving = [it for it in work if it.voice is Voice.CALL or it.has(moves)]
    return max(sum(it.voice is not Voice.USER for it in moving), 1)


def _text(step: Step) -> str:
    return f"`{step.text}`" if step.voice is Voice.CALL else without_opener(step.text)


def _distinct(texts: list[str]) -> list[str]:
    kept: dict[str, set[str]] = {}
    for text in texts:
        terms = terms_of(text)
        if all(len(terms & it) <= _REPEAT_SHARE * min(len(terms), len(it)) for it in kept.values()):
            kept[text] = terms
    return list(kept)
