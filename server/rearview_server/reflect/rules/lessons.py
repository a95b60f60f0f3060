"""Reads the tasks in a session, and what each one taught."""

from collections import Counter

from rearview.v1.memory_pb2 import Experience, Memory
from rearview_server.reflect.reflector import Lesson
from rearview_server.reflect.rules.story import Story, shortened, story_of
from rearview_server.reflect.rules.tasks import Task, split_tasks
from rearview_server.text.folding import fold
from rearview_server.text.scripts import is_chinese
from rearview_server.text.token_count import estimate_tokens
from rearview_server.text.topics import PRODUCTS, TOPICS
from rearview_server.text.troubleshooting import ERROR_NAME
from rearview_server.write.experiences import Factors, obscurity_of, recurrence_of

_MOST_SOURCES = 200
_STEPS_OF_A_GLANCE = 3
_MOST_TOPICS, _MOST_NAMES = 3, 3
# In tokens. With their labels they come to about 400.
_PROBLEM, _SYMPTOMS, _DECISIONS, _CAUSE, _REMEDY, _PITFALLS = 55, 50, 45, 65, 70, 95
_LEAST_ITEM_TOKENS = 12
_FIRST_ITEM_SHARE = 0.75


def find_lessons(turns: list[Memory]) -> list[Lesson]:
    return [lesson for task in split_tasks(turns) if (lesson := _lesson_of(task))]


def _lesson_of(task: Task) -> Lesson | None:
    if not (task.has_tools or (task.is_fault and task.has_attempt)):
        return None
    story = story_of(task)
    if not story.problem or not (task.has_tools or _is_troubleshooting(story)):
        return None
    experience, factors = _experience(story), _factors(story)
    ids = [turn.id for turn, _ in task.turns[: story.turn_count]]
    half = _MOST_SOURCES // 2
    return Lesson(
        experience=experience,
        tags=_tags(experience),
        importance=factors.importance,
        reasons=factors.reasons,
        is_solved=story.is_solved,
        source_ids=[*ids[:half], *ids[half:][-half:]],
    )


def _is_troubleshooting(story: Story) -> bool:
    """People also chat of what went wrong, and of what they tried."""
    trouble = fold(" ".join([*story.problem, *story.symptoms, *story.cause]))
    is_technical = story.is_of_a_thing or TOPICS.found_in(trouble) or PRODUCTS.found_in(trouble)
    return bool(is_technical and (story.is_solved or story.dead_ends))


def _experience(story: Story) -> Experience:
    cause, remedy = _joined(story.cause, _CAUSE), _joined(story.remedy, _REMEDY)
    if cause and remedy and not fold(remedy).startswith(("fix:", "修复:")):
        remedy = ("修复：" if is_chinese(cause + remedy) else "Fix: ") + remedy
    return Experience(
        problem=_joined(story.problem, _PROBLEM),
        symptoms=_within(story.symptoms, _SYMPTOMS),
        decisions=_within(story.decisions, _DECISIONS),
        solution=f"{cause} {remedy}".strip(),
        pitfalls=_within([*story.dead_ends, *story.warnings], _PITFALLS),
    )


def _factors(story: Story) -> Factors:
    # An error that took some digging to see does not make its cause obvious.
    seen = story.symptoms[:1] if story.step_count <= _STEPS_OF_A_GLANCE else []
    trouble = " ".join([*story.problem, *seen])
    dead_ends = len(story.dead_ends)
    return Factors(
        is_fault=story.is_fault,
        is_solved=story.is_solved,
        steps=story.step_count,
        dead_ends=dead_ends,
        obscurity=obscurity_of(trouble, " ".join(story.cause), story.marks, story.step_count),
        recurrence=recurrence_of(story.marks, story.is_fault, dead_ends),
    )


def _tags(experience: Experience) -> list[str]:
    """A dead end shows what the task was not about, so pitfalls give no topic."""
    told = " ".join([experience.problem, *experience.symptoms, experience.solution])
    topics = Counter(TOPICS.found_in(fold(told))).most_common(_MOST_TOPICS)
    products = PRODUCTS.found_in(fold(" ".join([told, *experience.decisions])))
    names = Counter([*products, *map(str.lower, ERROR_NAME.findall(told))])
    return list(dict([*topics, *names.most_common(_MOST_NAMES)]))


def _joined(sentences: list[str], budget: int) -> str:
    return " ".join(_within(sentences, budget))


def _within(items: list[str], budget: int) -> list[str]:
    """The first items that fit. No one of them crowds out all the rest."""
    kept: list[str] = []
    longest = budget if len(items) == 1 else int(budget * _FIRST_ITEM_SHARE)
    for item in dict.fromkeys(items):
        if budget < min(_LEAST_ITEM_TOKENS, estimate_tokens(item)):
            break
        kept.append(shortened(item, min(budget, longest)))
        budget -= estimate_tokens(kept[-1]) + 1
    return kept
