"""Keeps a model's account of a task if the turns support it, and scores it."""

from collections.abc import Mapping

from rearview.v1.memory_pb2 import Experience
from rearview_server.reflect.llm.answer import DroppedError, ExperienceItem
from rearview_server.reflect.llm.drops import Drops
from rearview_server.reflect.llm.grounding import Ground, is_placeholder
from rearview_server.reflect.llm.prompt import previous_summary
from rearview_server.reflect.llm.transcript import ShownTurn, turn_of
from rearview_server.reflect.reflector import Lesson, Window
from rearview_server.write.experiences import Factors

_ITEM = "a line of an experience"
_MAX_TAGS = 8
_MAX_TAG_LENGTH = 40


def vetted_lesson(
    item: ExperienceItem, window: Window, turns: Mapping[str, ShownTurn], drops: Drops
) -> Lesson:
    """Raises DroppedError."""
    task = _task_turns(item, turns)
    ground = Ground([previous_summary(window), *(it.text for it in turns.values())])
    ground.check(item.problem)
    solution = "" if is_placeholder(item.solution) else item.solution
    if solution:
        ground.check(solution)
    experience = Experience(
        problem=item.problem,
        symptoms=drops.grounded(_ITEM, item.symptoms, ground),
        decisions=drops.grounded(_ITEM, item.decisions, ground),
        solution=solution,
        pitfalls=drops.grounded(_ITEM, item.pitfalls, ground),
    )
    factors = Factors(
        is_fault=bool(experience.symptoms or experience.pitfalls),
        is_solved=item.solved and bool(solution),
        steps=item.steps,
        dead_ends=item.dead_ends,
        obscurity=item.non_obviousness,
        recurrence=item.recurrence,
    )
    ids, tags = [it.memory.id for it in task], _tags(item.tags)
    return Lesson(experience, tags, factors.importance, factors.reasons, factors.is_solved, ids)


def _task_turns(item: ExperienceItem, turns: Mapping[str, ShownTurn]) -> list[ShownTurn]:
    shown = list(turns.values())
    first = turn_of(item.first_turn, turns) if item.first_turn else shown[0]
    last = turn_of(item.last_turn, turns) if item.last_turn else shown[-1]
    if first is None or last is None:
        raise DroppedError("it cites a turn that was not given")
    start, end = sorted((shown.index(first), shown.index(last)))
    return shown[start : end + 1]


def _tags(tags: list[str]) -> list[str]:
    short = (it.lower() for it in tags if len(it) <= _MAX_TAG_LENGTH and not is_placeholder(it))
    return list(dict.fromkeys(short))[:_MAX_TAGS]
