"""Finds what was tried in a task, and whether it failed. Steps are given by position."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

from rearview_server.reflect.rules.steps import Step, Voice
from rearview_server.text.folding import fold
from rearview_server.text.troubleshooting import ERROR_NAME, RULES, Mark

_ATTEMPT_REACH = 8
_TERSE_RESULT = 30  # An "ok" is the same after any change.
_EMPTY = RULES.finder("empty_outcomes")
_FIGURE = re.compile(r"\d{3}")


@dataclass(slots=True)
class Attempt:
    steps: list[int]
    outcome: int | None = None
    has_failed: bool = False


def attempts_in(work: list[Step], problem: list[Step]) -> list[Attempt]:
    new_errors = _new_errors(work, problem)
    attempts: list[Attempt] = []
    current: Attempt | None = None
    runs = Counter(it.text for it in work if it.voice is Voice.CALL)
    for index, step in enumerate(work):
        if current and index - current.steps[-1] > _ATTEMPT_REACH:
            current = None
        if step.has(Mark.WITHDRAWAL):
            attempts += _withdraw(work, index, attempts)
            current = None
        elif step.is_prose and step.has(Mark.DEAD_END) and not step.has(Mark.SURRENDER):
            attempts += _judge(work, index, current)
            current = None
        elif step.voice is Voice.RESULT:
            # A change that gets past one error to another has helped.
            is_progress = current and current.outcome is not None and index in new_errors
            if current and not current.has_failed and not is_progress:
                _observe(work, index, current)
        elif step.is_prose and step.has(Mark.SUCCESS):
            current = None
        elif runs[step.text] > 1 and current and not current.has_failed:
            continue  # A command that is run again and again is the test of each change.
        elif step.voice is Voice.USER and current and _is_advice(work, current):
            continue  # The user tells of following the advice.
        elif step.has(Mark.ACTION | Mark.GUESS | Mark.ADVICE) and not step.has(Mark.WARNING):
            if current and current.outcome is None and _carries_on(work, index, current):
                current.steps += [index] if step.is_prose else []
            else:
                attempts.append(current := Attempt(_with_its_question(work, index)))
    _acquit_last(work, attempts)
    return attempts


def _is_advice(work: list[Step], attempt: Attempt) -> bool:
    return work[attempt.steps[-1]].has(Mark.ADVICE)


def _with_its_question(work: list[Step], index: int) -> list[int]:
    """In "Does it start in safe mode? Hold Ctrl.", the question tells what is being tried."""
    before = work[max(index - 1, 0)]
    is_asked = before.voice is Voice.AGENT and before.has(Mark.QUESTION)
    return [index - 1, index] if index and is_asked and work[index].has(Mark.ADVICE) else [index]


def _carries_on(work: list[Step], index: int, attempt: Attempt) -> bool:
    """A guess leads to a change, and a change that was announced leads to its call."""
    last = attempt.steps[-1]
    is_next = index - last == 1 and work[last].is_prose
    if is_next and work[last].has(Mark.ADVICE) and work[index].has(Mark.ADVICE):
        return True
    return is_next and not (work[index].is_prose and work[last].has(Mark.ACTION))


def _observe(work: list[Step], index: int, attempt: Attempt) -> None:
    result = work[index]
    is_change = any(work[it].has(Mark.ACTION) for it in attempt.steps)
    is_bad = result.has(Mark.FAULT) or _is_as_before(work, index)
    attempt.has_failed = result.has(Mark.DEAD_END) or (is_change and is_bad)
    if attempt.outcome is None or attempt.has_failed:
        attempt.outcome = index


def _is_as_before(work: list[Step], index: int) -> bool:
    """Whether a look shows what it showed before. A change may well answer the same each time."""
    result = work[index]
    if result.marks or (len(result.text) <= _TERSE_RESULT and not _FIGURE.search(result.text)):
        return False
    return any(work[n] == result and not (n and work[n - 1].has(Mark.ACTION)) for n in range(index))


def _new_errors(work: list[Step], problem: list[Step]) -> set[int]:
    """The steps that name another error than those before."""
    seen = {name for step in problem for name in ERROR_NAME.findall(step.text)}
    new: set[int] = set()
    for index, step in enumerate(work):
        names = ERROR_NAME.findall(step.text) if step.has(Mark.FAULT) else []
        if names and seen and seen.isdisjoint(names):
            new.add(index)
        seen.update(names)
    return new


def _acquit_last(work: list[Step], attempts: list[Attempt]) -> None:
    """A change that a success followed, with no other in between, only seemed to fail."""
    for attempt in attempts[-2:]:
        end = attempt.outcome
        if end is None or work[end].is_prose or end - attempt.steps[-1] <= 2:
            continue
        later = takewhile(lambda it: it.is_prose or not it.has(Mark.ACTION), work[end + 1 :])
        news = (it for it in later if it.has(Mark.SUCCESS | Mark.ACTION | Mark.FAULT))
        if (first := next(news, None)) and not first.is_prose and first.has(Mark.SUCCESS):
            attempt.has_failed = False


def _withdraw(work: list[Step], verdict: int, attempts: list[Attempt]) -> list[Attempt]:
    """Fails the change that had seemed to work."""
    standing = takewhile(lambda it: not it.has_failed, reversed(attempts))
    changes = [it for it in standing if any(work[n].has(Mark.ACTION) for n in it.steps)]
    if not changes:
        told = [n for n in range(verdict) if work[n].has(Mark.ACTION | Mark.FIX)]
        return [Attempt(told[-1:], verdict, True)]
    own = (it for it in changes if work[it.steps[0]].voice is not Voice.USER)
    fix = next(own, changes[0])
    fix.outcome, fix.has_failed = verdict, True
    return []


def _judge(work: list[Step], verdict: int, attempt: Attempt | None) -> list[Attempt]:
    """Fails the attempt in hand, or else gives the one that the verdict is about."""
    is_whole = work[verdict].has(Mark.ACTION) and work[verdict].is_full
    is_reply = attempt and _is_advice(work, attempt)
    is_reply = is_reply and work[verdict].voice is not Voice.AGENT
    if attempt and (is_reply or not is_whole or attempt.outcome is not None):
        # "No luck" says less than the error did.
        if not attempt.has_failed or work[verdict].is_full:
            attempt.outcome = verdict
        attempt.has_failed = True
        return []
    is_answer = (
        verdict and work[verdict].voice is Voice.USER and work[verdict - 1].has(Mark.QUESTION)
    )
    if is_whole or (work[verdict].is_full and not is_answer):
        return [Attempt([verdict], has_failed=True)]
    before = range(verdict - 1, max(verdict - _ATTEMPT_REACH, 0) - 1, -1)
    moves = [n for n in before if work[n].voice not in (Voice.USER, Voice.RESULT)]
    # The call that checks a step is not the step.
    announced = [n for n in moves[1:2] if not work[moves[0]].is_prose and work[n].has(Mark.PLAN)]
    return [Attempt(announced or moves[:1], verdict, True)] if moves else []


def was_left(work: list[Step], attempt: Attempt, cause: int) -> bool:
    if attempt.outcome is None or attempt.outcome >= cause:
        return False
    between = [it for it in work[attempt.outcome + 1 : cause] if it.voice is Voice.RESULT]
    if not between or any(it.has(Mark.SUCCESS) for it in between):
        return False  # The result that comes just before the cause is what revealed it.
    is_worked_on = any(it.voice is Voice.RESULT for it in work[cause:])
    # With no failure to show, it takes a guess or an empty outcome to make a dead end.
    outcome = work[attempt.outcome]
    is_empty = not outcome.marks and _EMPTY.search(fold(outcome.text))
    return is_worked_on and bool(is_empty or any(work[n].has(Mark.GUESS) for n in attempt.steps))
