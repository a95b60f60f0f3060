"""Finds in a task's steps the dead ends, the cause and the remedy. Each is given by position."""

from dataclasses import dataclass
from itertools import takewhile

from rearview_server.reflect.rules.attempts import Attempt, attempts_in, was_left
from rearview_server.reflect.rules.steps import Step, Voice
from rearview_server.text import cues
from rearview_server.text.troubleshooting import Mark

_MOST_REMEDY_SENTENCES = _MOST_REMEDY_CALLS = 2
_NO_FINDING = (
    Mark.QUESTION
    | Mark.GUESS
    | Mark.SUCCESS
    | Mark.DEAD_END
    | Mark.PLAN
    | Mark.WARNING
    | Mark.ADVICE
)


@dataclass(frozen=True, slots=True)
class Diagnosis:
    dead_ends: list[tuple[int, ...]]
    """Each is an attempt, and then what came of it."""
    cause: list[int]
    remedy: list[int]


def diagnose(work: list[Step], problem: list[Step], is_trouble: bool) -> Diagnosis:
    attempts = attempts_in(work, problem)
    failed = [it for it in attempts if it.has_failed]
    cause = _cause(work, _positions(failed))
    if is_trouble and cause:
        # Nobody says that these failed, but the search went on after them.
        failed = [it for it in attempts if it.has_failed or was_left(work, it, min(cause))]
    dead_ends = [(*it.steps, *([] if it.outcome is None else [it.outcome])) for it in failed]
    return Diagnosis(dead_ends, cause, _remedy(work, _positions(failed), cause))


def _positions(attempts: list[Attempt]) -> set[int]:
    return {n for it in attempts for n in (*it.steps, it.outcome) if n is not None}


def _cause(work: list[Step], failed: set[int]) -> list[int]:
    last_failure = max(failed, default=-1)
    # An explanation falls with the fix that it led to.
    withdrawn = max((n for n, it in enumerate(work) if it.has(Mark.WITHDRAWAL)), default=-1)

    def rank(index: int) -> tuple[bool, ...]:
        step = work[index]
        return step.has(Mark.ROOT_CAUSE), index > last_failure, step.voice is not Voice.USER

    named = [
        told
        for index, step in enumerate(work)
        if index > withdrawn and step.has(Mark.CAUSE) and not step.has(Mark.GUESS)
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
    earlier = reversed(work[:index])
    before = next(
        (it for it in earlier if it.is_full or not it.is_prose or it.has(Mark.DEAD_END)), step
    )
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
    # A cause that is told after the last call explains the calls before it.
    if any(it in prompted for it in changes):
        is_hindsight = all(it.is_prose for it in work[min(cause) :])
        changes = [
            it for it in changes if it > min(cause) or (is_hindsight and not work[it].is_prose)
        ]
    prose = sorted((it for it in changes if work[it].is_prose), key=rank, reverse=True)
    calls = [it for it in changes if not work[it].is_prose]
    return [*sorted(prose[:_MOST_REMEDY_SENTENCES]), *calls[-_MOST_REMEDY_CALLS:]]
