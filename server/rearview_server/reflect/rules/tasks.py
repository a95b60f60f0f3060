"""Splits a session into tasks. A turn is placed by what came before, so a task's start is fixed."""

from dataclasses import dataclass, field, replace

from rearview.v1.memory_pb2 import ROLE_SYSTEM, Memory
from rearview_server.reflect.rules import replies
from rearview_server.reflect.rules.acts import is_order, is_request
from rearview_server.reflect.rules.steps import (
    Step,
    Voice,
    marks_in,
    reads_source,
    steps_of,
    terms_of,
)
from rearview_server.text import cues
from rearview_server.text.troubleshooting import Mark

_IDLE_TURNS = 6
_IDLE_TURNS_WHEN_OVER = 3
_TURNS_IN_MIND = 8
_TURNS_TO_RELAPSE = 20
_CHARACTERS_IN_MIND = 3000
_LEAST_OWN_TERMS = 3
_KNOWN_SHARE = 0.34
_RETROSPECT = Mark.CAUSE | Mark.FIX | Mark.SUCCESS | Mark.DEAD_END | Mark.WARNING
_PROGRESS = _RETROSPECT | Mark.FAULT | Mark.ACTION | Mark.SURRENDER


@dataclass(slots=True)
class Task:
    turns: list[tuple[Memory, tuple[Step, ...]]] = field(default_factory=list)
    is_fault: bool = False
    has_tools: bool = False
    has_attempt: bool = False
    is_solved: bool = False
    is_given_up: bool = False
    is_answered: bool = False
    """The agent spoke last, and asked nothing."""
    idle_turns: int = 0
    is_about_a_thing: bool = False
    advised_at: int | None = None
    """The turn of the latest advice."""

    @property
    def is_over(self) -> bool:
        return self.is_solved or self.is_given_up

    def in_context(self, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        """The next turn's steps, with the marks that their place gives them."""
        before = self.turns[-1][1]
        if steps[0].voice is Voice.RESULT and reads_source(before[-1]):
            return (replace(steps[0], marks=Mark.NONE),)
        if not (self.is_fault or self.is_about_a_thing) or self.is_over:
            return steps
        if steps[0].voice is Voice.AGENT:
            is_to_user = self.turns[0][1][0].voice is not Voice.AGENT and before[-1].is_prose
            return replies.with_advice(steps) if is_to_user and steps[-1].is_prose else steps
        if steps[0].is_prose and before[-1].voice is Voice.AGENT:
            return replies.as_reply(steps, before)
        return steps

    def add(self, turn: Memory, steps: tuple[Step, ...]) -> None:
        is_first = not self.turns
        if is_first:
            self.is_about_a_thing = replies.is_about_a_thing(steps)
        elif any(it.has(Mark.ADVICE) for it in steps):
            self._take_advice()
        elif self.advised_at is not None and any(it.has(Mark.DEAD_END) for it in steps):
            self.is_fault = True
        self.turns.append((turn, steps))
        is_idle = all(it.is_prose and not it.has(_PROGRESS) for it in steps)
        self.idle_turns = self.idle_turns + 1 if is_idle else 0
        for position, step in enumerate(steps):
            is_opening = is_first and (step.voice is Voice.USER or not position)
            self._follow(step, is_opening)
        last = steps[-1]
        is_reply = not is_first and last.voice in (Voice.AGENT, Voice.NARRATOR)
        self.is_answered = is_reply and not last.has(Mark.QUESTION)

    def _take_advice(self) -> None:
        """New advice shows that the last did not help, if the user's reply left that open."""
        last, self.advised_at = self.advised_at, len(self.turns)
        self.is_fault = self.is_fault or replies.is_complaint(self.turns[0][1])
        if last is None or last + 1 == len(self.turns):
            return
        turn, reply = self.turns[last + 1]
        is_users = reply[0].voice in (Voice.USER, Voice.NARRATOR)
        is_judged = any(marks_in(it) & Mark.DEAD_END for _, it in self.turns[last + 1 :])
        if is_users and not is_judged and replies.leaves_it_unsolved(reply, self.turns[last][1]):
            self.turns[last + 1] = turn, replies.as_failure(reply)

    def _follow(self, step: Step, is_opening: bool) -> None:
        self.has_tools |= not step.is_prose
        # An agent that explains a fault does not meet one.
        if step.has(Mark.FAULT) and (is_opening or step.voice in (Voice.USER, Voice.RESULT)):
            self.is_fault = True
        if is_opening:
            return
        self.has_attempt |= step.has(Mark.ACTION | Mark.FIX)
        if step.has(Mark.SURRENDER):
            self.is_solved, self.is_given_up = False, True
        elif self._is_setback(step):
            self.is_solved = False
        elif step.has(Mark.SUCCESS) and self.has_attempt:
            self.is_solved, self.is_given_up = True, False

    def _is_setback(self, step: Step) -> bool:
        if not step.is_prose:
            return step.has(Mark.FAULT)
        if step.has(Mark.WITHDRAWAL):
            return True
        if step.has(Mark.SUCCESS) and not step.has(Mark.DEAD_END):
            return False
        if self.is_solved and step.voice is not Voice.USER:
            # Looking back on a dead end undoes nothing.
            return Mark.FAULT | Mark.RELAPSE in step.marks and not step.has(
                Mark.WARNING | Mark.ACTION
            )
        return step.has(Mark.DEAD_END) and not step.has(Mark.FIX)


def split_tasks(turns: list[Memory]) -> list[Task]:
    tasks: list[Task] = []
    task: Task | None = None
    mended: Task | None = None
    mended_at = 0
    for position, turn in enumerate(turns):
        if turn.role == ROLE_SYSTEM or not (steps := steps_of(turn)):
            continue
        is_fresh = mended and mended.is_solved and position - mended_at <= _TURNS_TO_RELAPSE
        if mended and is_fresh and replies.withdraws(steps, mended.turns[0][1]):
            task, steps = mended, replies.as_failure(steps, Mark.WITHDRAWAL)
        else:
            task, steps = _placed(task, steps)
        if task is None:
            continue
        if not task.turns:
            tasks.append(task)
        task.add(turn, steps)
        if task.is_fault or task.has_tools:
            mended, mended_at = task if task.is_fault else None, position
    return tasks


def _placed(task: Task | None, steps: tuple[Step, ...]) -> tuple[Task | None, tuple[Step, ...]]:
    """The task that a turn belongs to, which may be a new one, and its steps as read there."""
    if task and task.idle_turns < (_IDLE_TURNS_WHEN_OVER if task.is_over else _IDLE_TURNS):
        read = task.in_context(steps)
        if not (_could_open(steps) and _leaves(task, read)):
            return task, read
    return Task() if _could_open(steps) else None, steps


def _could_open(steps: tuple[Step, ...]) -> bool:
    return any(
        step.has(Mark.FAULT)
        or step.voice is Voice.CALL
        # Work that follows makes a task of whatever was said.
        or (step.voice in (Voice.USER, Voice.NARRATOR) and not cues.is_small_talk(step.text))
        or (step.is_prose and Mark.NEW_TOPIC in step.marks)
        for step in steps
    )


def _leaves(task: Task, steps: tuple[Step, ...]) -> bool:
    """Whether a turn that could open a task is about something else than the one in hand."""
    voice, marks = steps[0].voice, marks_in(steps)
    if not steps[0].is_prose:
        return False
    is_report = Mark.FAULT in marks and not marks & (_RETROSPECT | Mark.RELAPSE)
    is_asking = voice is not Voice.AGENT and any(is_request(it.text) for it in steps)
    is_announced = steps[0].has(Mark.NEW_TOPIC) and not steps[0].has(_RETROSPECT)
    if is_announced and task.is_over and voice is not Voice.AGENT:
        return True
    if Mark.NEW_TOPIC in marks and (is_report or is_asking):
        return voice is Voice.USER or task.is_over
    if not (task.is_fault or task.has_tools):
        # Advice that was followed, and did not help, makes a task of what was a chat.
        is_setback = task.has_attempt and Mark.DEAD_END in marks
        was_asked = task.turns[-1][1][-1].has(Mark.QUESTION)
        if voice is Voice.USER:
            return not is_setback and (is_report or is_asking or not was_asked)
        is_reply = len(task.turns) == 1 and task.turns[0][1][0].voice is Voice.USER
        is_working = any(it.voice is Voice.CALL or it.has(Mark.PLAN | Mark.GUESS) for it in steps)
        return not (is_setback or is_reply or is_working) and (is_report or is_asking)
    if Mark.DEAD_END in marks:
        return False
    # Had "the printer is jammed again" been this task's fault, it would have withdrawn the fix.
    old_news = _RETROSPECT if task.is_solved and Mark.THING in marks else _RETROSPECT | Mark.RELAPSE
    is_new_fault = voice is Voice.USER and any(
        it.has(Mark.FAULT) and not it.has(old_news) for it in steps
    )
    if task.is_over or (task.is_answered and not task.is_fault):
        is_ordering = is_asking and any(is_order(it.text) for it in steps)
        is_other = is_ordering or (is_asking and _is_unrelated(task, steps))
        is_news = is_report or (voice is Voice.USER and not marks & _RETROSPECT)
        return is_new_fault or is_other or (is_news and _is_unrelated(task, steps))
    is_waiting = task.has_tools and task.is_answered
    return is_waiting and is_new_fault and is_asking and _is_unrelated(task, steps)


def _is_unrelated(task: Task, steps: tuple[Step, ...]) -> bool:
    """A turn with few words of its own, such as "Why was that?", is about what came before."""
    terms = terms_of(" ".join(step.text for step in steps))
    recent = (step for _, said in (task.turns[0], *task.turns[-_TURNS_IN_MIND:]) for step in said)
    known = terms & terms_of(" ".join(step.text for step in recent)[:_CHARACTERS_IN_MIND])
    return len(terms) >= _LEAST_OWN_TERMS and len(known) <= _KNOWN_SHARE * len(terms)
