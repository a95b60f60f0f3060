"""Finds in a task's steps the dead ends, the cause and the remedy. Each is given by position."""

from dataclasses import dataclass
from itertools import takewhile

from rearview_server.reflect.rules.steps import Step, Voice
from rearview_server.text import cues
from rearview_server.text.troubleshooting import Mark

_ATTEMPT_REACH = 8
_TERSE_RESULT = 30  # An "ok" is the same after any change.
_MOST_REMEDY_SENTENCES = _MOST_REMEDY_CALLS = 2
_NO_FINDING = Mark.QUESTION | Mark.GUESS | Mark.SUCCESS | Mark.DEAD_END | Mark.PLAN | Mark.WARNING


@dataclass(frozen=True, slots=True)
class Diagnosis:
    dead_ends: list[tuple[int, ...]]
    """Each is an attempt, and then what came of it."""
    cause: list[int]
    remedy: list[int]


@dataclass(slots=True)
class _Attempt:
    steps: list[int]
    outcome: int | None = None
    has_failed: bool = False


def diagnose(work: list[Step], is_trouble: bool) -> Diagnosis:
    attempts = _attempts(work)
    failed = [it for it in attempts if it.has_failed]
    cause = _cause(work, _positions(failed))
    if is_trouble and cause:
        # Nobody says that these failed, but the search went on after them.
        failed = [it for it in attempts if it.has_failed or _was_left(work, it, min(cause))]
    dead_ends = [(*it.steps, *([] if it.outcome is None else [it.outcome])) for it in failed]
    return Diagnosis(dead_ends, cause, _remedy(work, _positions(failed), cause))


def _positions(attempts: list[_Attempt]) -> set[int]:
    return {n for it in attempts for n in (*it.steps, it.outcome) if n is not None}


def _attempts(work: list[Step]) -> list[_Attempt]:
    attempts: list[_Attempt] = []
    current: _Attempt | None = None
    for index, step in enumerate(work):
        if current and index - current.steps[-1] > _ATTEMPT_REACH:
            current = None
        if step.is_prose and step.has(Mark.DEAD_END) and not step.has(Mark.SURRENDER):
            attempts += _judge(work, index, current)
            current = None
        elif step.voice is Voice.RESULT:
            if current and not current.has_failed:
                _observe(work, index, current)
        elif step.is_prose and step.has(Mark.SUCCESS):
            current = None
        elif step.has(Mark.ACTION | Mark.GUESS) and not step.has(Mark.WARNING):
            if current and current.outcome is None and _carries_on(work, index, current):
                current.steps += [index] if step.is_prose else []
            else:
                attempts.append(current := _Attempt([index]))
    return attempts


def _carries_on(work: list[Step], index: int, attempt: _Attempt) -> bool:
    """A guess leads to a change, and a change that was announced leads to its call."""
    last = attempt.steps[-1]
    is_next = index - last == 1 and work[last].is_prose
    return is_next and not (work[index].is_prose and work[last].has(Mark.ACTION))


def _observe(work: list[Step], index: int, attempt: _Attempt) -> None:
    result = work[index]
    is_change = any(work[it].has(Mark.ACTION) for it in attempt.steps)
    is_as_before = not result.marks and len(result.text) > _TERSE_RESULT and result in work[:index]
    is_bad = result.has(Mark.FAULT) or is_as_before
    attempt.has_failed = result.has(Mark.DEAD_END) or (is_change and is_bad)
    if attempt.outcome is None or attempt.has_failed:
        attempt.outcome = index


def _judge(work: list[Step], verdict: int, attempt: _Attempt | None) -> list[_Attempt]:
    """Fails the attempt in hand, or else gives the one that the verdict is about."""
    is_whole = work[verdict].has(Mark.ACTION) and work[verdict].is_full
    if attempt and (not is_whole or attempt.outcome is not None):
        # "No luck" says less than the error did.
        if not attempt.has_failed or work[verdict].is_full:
            attempt.outcome = verdict
        attempt.has_failed = True
        return []
    if is_whole or work[verdict].is_full:
        return [_Attempt([verdict], has_failed=True)]
    before = range(verdict - 1, max(verdict - _ATTEMPT_REACH, 0) - 1, -1)
    moves = (n for n in before if work[n].voice not in (Voice.USER, Voice.RESULT))
    return [_Attempt([move], verdict, True)] if (move := next(moves, None)) is not None else []


def _was_left(work: list[Step], attempt: _Attempt, cause: int) -> bool:
    if attempt.outcome is None or attempt.outcome >= cause:
        return False
    # The result that comes just before the cause is what revealed it.
    return any(step.voice is Voice.RESULT for step in work[attempt.outcome + 1 : cause])


def _cause(work: list[Step], failed: set[int]) -> list[int]:
    last_failure = max(failed, default=-1)

    def rank(index: int) -> tuple[bool, ...]:
        step = work[index]
        return step.has(Mark.ROOT_CAUSE), index > last_failure, step.voice is not Voice.USER

    named = [
        told
        for index, step in enumerate(work)
        if step.has(Mark.CAUSE) and not step.has(Mark.GUESS)
        if index not in failed or step.has(Mark.ROOT_CAUSE)
        if (told := _told_at(work, index)) is not None
    ]
    findings = [it for it in range(last_failure + 1, len(work)) if _is_finding(work, it)]
    return list(dict.fromkeys([*([max(named, key=rank)] if named else []), *findings[-1:]]))


def _told_at(work: list[Step], index: int) -> int | None:
    """A bare "Found it." is followed by what was found."""
    if work[index].is_full:
        return index
    following = work[index + 1 : index + 2]
    if following and following[0].is_full and following[0].voice is work[index].voice:
        return index + 1
    return index if work[index].has(Mark.ROOT_CAUSE) else None


def _is_finding(work: list[Step], index: int) -> bool:
    """Whether the agent says here what a result means, and goes on to act on it."""
    step, following = work[index], work[index + 1 : index + 2]
    if step.voice is Voice.USER or not step.is_full or step.has(_NO_FINDING):
        return False
    before = next((it for it in reversed(work[:index]) if it.is_full or not it.is_prose), step)
    is_prompted = before.voice in (Voice.RESULT, Voice.USER) or before.has(Mark.DEAD_END)
    return is_prompted and any(_may_be_remedy(it) for it in following)


def _may_be_remedy(step: Step) -> bool:
    if step.voice in (Voice.USER, Voice.RESULT) or step.has(Mark.QUESTION | Mark.GUESS):
        return False
    if step.has(Mark.FIX) or (step.has(Mark.ACTION) and not step.has(Mark.WARNING)):
        return True
    return step.has(Mark.PLAN) and not step.has(Mark.LOOK | Mark.WARNING | Mark.SUCCESS)


def _remedy(work: list[Step], failed: set[int], cause: list[int]) -> list[int]:
    """The changes that no failure followed. The agent's own account of them comes first."""
    changes = [
        index
        for index, step in enumerate(work)
        if index not in failed and index not in cause and not cues.is_small_talk(step.text)
        if _may_be_remedy(step) or (step.voice is Voice.USER and step.has(Mark.ACTION))
    ]
    successes = [index for index, step in enumerate(work) if step.has(Mark.SUCCESS)]
    # A dead end that is told in hindsight did not come after the fix.
    end = min(max(changes, default=0), max(successes, default=len(work)))
    start = max((it for it in failed if it < end), default=-1)
    changes = [it for it in changes if it > start]
    prompted = {
        it
        for index in cause
        for it in takewhile(lambda n: _may_be_remedy(work[n]), range(index + 1, len(work)))
    }

    def rank(index: int) -> tuple[bool, ...]:
        step, is_late = work[index], index > min(cause, default=len(work))
        return (
            Mark.ACTION | Mark.FIX in step.marks,
            index in prompted,
            step.has(Mark.ACTION),
            is_late,
        )

    # What was changed before the cause was known is no remedy, if anything was changed after.
    if any(it in prompted for it in changes):
        changes = [it for it in changes if it > min(cause)]
    prose = sorted((it for it in changes if work[it].is_prose), key=rank, reverse=True)
    calls = [it for it in changes if not work[it].is_prose]
    return [*sorted(prose[:_MOST_REMEDY_SENTENCES]), *calls[-_MOST_REMEDY_CALLS:]]
