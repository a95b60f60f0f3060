"""Picks from a task's steps those that tell its story: what was wrong, was tried, and worked."""

from dataclasses import dataclass

from rearview_server.reflect.rules.remarks import is_request, without_opener
from rearview_server.reflect.rules.steps import Step, Voice, marks_in, terms_of
from rearview_server.reflect.rules.tasks import Task
from rearview_server.text import cues
from rearview_server.text.troubleshooting import Mark

_MOST_STEPS = 600
_ATTEMPT_REACH = 8
_LEAST_TERMS = 4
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
    failures = _failures(work)
    failed = {index for failure in failures for index in failure}
    cause = _cause(work, failed)
    remedy = _remedy(work, failed, cause)
    is_solved = _is_solved(task, work, remedy)
    cause, remedy = (cause, remedy or _last_word(work, cause)) if is_solved else (cause, [])
    told = {*cause, *remedy, *failed}
    rest = [step for index, step in enumerate(work) if index not in told]
    dead_ends = _distinct([" → ".join(_text(work[it]) for it in each) for each in failures])
    return Story(
        problem=[_text(step) for step in problem],
        symptoms=_symptoms(work[: min([*cause, *remedy, len(work)])], failed),
        decisions=_decisions(rest),
        cause=[_text(work[index]) for index in cause] if is_solved else [],
        remedy=[_text(work[index]) for index in remedy],
        dead_ends=dead_ends,
        warnings=[_text(it) for it in rest if it.has(Mark.WARNING) and _is_full(it)],
        marks=marks_in(step for step in steps if step.is_prose),
        is_of_a_thing=any(step.has(Mark.THING) for step in [*problem, *(work[n] for n in told)]),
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
        return prose[max(first - 1, 0) if not _is_full(faults[0]) else first : first + 1]
    return [it for it in prose if is_request(it.text)][:2] or prose[:1] or [opening[0]]


def _failures(work: list[Step]) -> list[tuple[int, ...]]:
    """Each dead end, as the attempt and what came of it."""
    failures: list[tuple[int, ...]] = []
    attempt: int | None = None
    is_made = False
    for index, step in enumerate(work):
        if attempt is not None and index - attempt > _ATTEMPT_REACH:
            attempt = None
        is_verdict = step.is_prose and step.has(Mark.DEAD_END) and not step.has(Mark.SURRENDER)
        if is_verdict:
            # A verdict on a result that already showed the failure is the better account of it.
            if attempt is None and failures and failures[-1][-1] == index - 1:
                attempt = failures.pop()[0]
            is_whole = step.has(Mark.ACTION) and _is_full(step)
            failures.append((index,) if attempt is None or is_whole else (attempt, index))
            attempt = None
        elif (
            step.voice is Voice.RESULT and step.has(Mark.FAULT) and attempt is not None and is_made
        ):
            failures.append((attempt, index))
            attempt = None
        elif step.has(Mark.SUCCESS) and step.is_prose:
            attempt = None
        elif step.has(Mark.ACTION) and not step.has(Mark.WARNING):
            is_announced = attempt is not None and index - attempt <= 1 and not step.is_prose
            attempt = attempt if is_announced else index
            is_made = not step.is_prose or not step.has(Mark.CAUSE)
    return failures


def _cause(work: list[Step], failed: set[int]) -> list[int]:
    def rank(index: int) -> tuple[bool, ...]:
        step = work[index]
        is_late = index > max(failed, default=-1)
        return not step.has(Mark.GUESS), step.has(Mark.ROOT_CAUSE), is_late, _is_full(step)

    causes = [
        index
        for index, step in enumerate(work)
        if step.has(Mark.CAUSE) and (index not in failed or step.has(Mark.ROOT_CAUSE))
    ]
    if not causes:
        return _finding(work, failed)
    best = max(causes, key=rank)
    # "Found it." is followed by what was found.
    is_lead_in = not _is_full(work[best]) and best + 1 < len(work) and work[best + 1].is_prose
    return [best + 1] if is_lead_in else [best]


def _finding(work: list[Step], failed: set[int]) -> list[int]:
    """With no word for a cause, it is what the agent noted just before its last change."""
    changes = [n for n, it in enumerate(work) if it.has(Mark.ACTION) and n not in failed]
    changes = [n for n in changes if n > max(failed, default=-1)]
    for index in reversed(range(max(failed, default=-1) + 1, changes[0] if changes else 0)):
        step = work[index]
        is_plan = step.has(Mark.QUESTION | Mark.DECISION | Mark.GUESS | Mark.SUCCESS)
        if step.is_prose and step.voice is not Voice.USER and _is_full(step) and not is_plan:
            return [index]
    return []


def _remedy(work: list[Step], failed: set[int], cause: list[int]) -> list[int]:
    """The changes that no failure followed. The agent's own account of them comes first."""
    last_change = max(
        (n for n, it in enumerate(work) if it.voice is Voice.CALL and it.has(Mark.ACTION)),
        default=len(work),
    )
    confirmed = max((n for n, it in enumerate(work) if it.has(Mark.SUCCESS)), default=len(work))
    # A dead end that is told in hindsight did not come after the fix.
    start = max((n for n in failed if n < min(last_change, confirmed)), default=-1)
    changes = [
        index
        for index, step in enumerate(work)
        if index > start
        and index not in failed
        and index not in cause
        and step.has(Mark.ACTION | Mark.FIX)
        and (step.has(Mark.FIX) or not step.has(Mark.WARNING))
    ]
    after_cause = [it for it in changes if cause and it > cause[0]]
    prose = [it for it in changes if work[it].is_prose and not cues.is_small_talk(work[it].text)]
    prose.sort(
        key=lambda it: (
            not work[it].has(Mark.ACTION),
            not work[it].has(Mark.FIX),
            it not in after_cause,
        )
    )
    calls = [it for it in changes if not work[it].is_prose]
    return [*sorted(prose[:2]), *calls[-2:]]


def _last_word(work: list[Step], cause: list[int]) -> list[int]:
    """The answer to a request that changed nothing."""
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
    is_reported = bool(closing) and not closing[-1].has(Mark.DECISION)
    return is_reported and (is_changed or not task.is_fault)


def _symptoms(work: list[Step], failed: set[int]) -> list[str]:
    seen = (step for index, step in enumerate(work) if index not in failed)
    return _distinct(
        [_text(it) for it in seen if it.has(Mark.FAULT) and not it.has(Mark.DECISION | Mark.GUESS)]
    )[:3]


def _decisions(steps: list[Step]) -> list[str]:
    own = [it for it in steps if it.is_prose and it.voice is not Voice.USER and _is_full(it)]
    own = [it for it in own if it.has(Mark.DECISION) and not it.has(Mark.WARNING)]
    choices = [it for it in own if it.has(Mark.CHOICE)]
    # The last looks are those that found the cause.
    chosen = [*choices, *reversed(own)][:2] or [it for it in steps if it.voice is Voice.CALL][-2:]
    return _distinct([_text(step) for step in steps if step in chosen])


def _step_count(task: Task, work: list[Step]) -> int:
    if results := sum(step.voice is Voice.RESULT for step in work):
        return results
    moves = Mark.ACTION | Mark.DECISION | Mark.QUESTION
    moving = [it for it in work if it.voice is Voice.CALL or it.has(moves)]
    return max(sum(it.voice is not Voice.USER for it in moving), 1)


def _text(step: Step) -> str:
    return f"`{step.text}`" if step.voice is Voice.CALL else without_opener(step.text)


def _is_full(step: Step) -> bool:
    return step.is_prose and len(terms_of(step.text)) >= _LEAST_TERMS


def _distinct(texts: list[str]) -> list[str]:
    kept: dict[str, set[str]] = {}
    for text in texts:
        terms = terms_of(text)
        if all(len(terms & it) <= _REPEAT_SHARE * min(len(terms), len(it)) for it in kept.values()):
            kept[text] = terms
    return list(kept)
