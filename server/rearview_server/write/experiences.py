"""The text and the importance of an experience."""

from dataclasses import dataclass

from rearview.v1.memory_pb2 import Experience
from rearview_server.text.scripts import is_chinese
from rearview_server.text.terms import query_terms
from rearview_server.text.troubleshooting import Mark, marks_of

_LABELS = {
    "problem": ("Problem: ", "问题："),
    "symptoms": ("Symptoms: ", "现象："),
    "decisions": ("Key decisions: ", "关键决策："),
    "solution": ("Solution: ", "解决方案："),
    "pitfalls": ("Pitfalls: ", "避坑："),
}
_LONGEST_PART_READ = 2000

_FAULT_BASE, _CHORE_BASE = 0.3, 0.1
_COMPLEXITY_WEIGHT = 0.15
# Either a dead end or a hidden cause makes a task worth telling. Both add only a little more.
_INSIGHT_WEIGHT, _SECOND_INSIGHT_WEIGHT = 0.3, 0.1
_RECURRENCE_WEIGHT = 0.15
_UNSOLVED_SHARE = 0.55
_MOST_STEPS = 10
_DEAD_ENDS = (0.0, 0.8, 0.95, 1.0)
_STEPS_OF_A_SEARCH = 3
_PLAIN_CAUSE_SHARE = 0.4


@dataclass(frozen=True, slots=True)
class Factors:
    """What makes an experience worth keeping."""

    is_fault: bool
    is_solved: bool
    steps: int
    dead_ends: int
    obscurity: float
    """How far the cause was from obvious, from 0 to 1."""
    recurrence: float

    @property
    def importance(self) -> float:
        dead_ends = _DEAD_ENDS[min(self.dead_ends, len(_DEAD_ENDS) - 1)]
        lesser, greater = sorted((dead_ends, self.obscurity))
        total = (
            (_FAULT_BASE if self.is_fault else _CHORE_BASE)
            + _COMPLEXITY_WEIGHT * min(self.steps / _MOST_STEPS, 1)
            + _INSIGHT_WEIGHT * greater
            + _SECOND_INSIGHT_WEIGHT * lesser
            + _RECURRENCE_WEIGHT * self.recurrence
        )
        return round(total * (1 if self.is_solved else _UNSOLVED_SHARE), 2)

    @property
    def reasons(self) -> str:
        steps = f"{self.steps} step{'s' * (self.steps != 1)}"
        return (
            f"complexity {_degree(self.steps / _MOST_STEPS)} ({steps}), "
            f"dead ends {self.dead_ends or 'none'}, "
            f"non-obviousness {_degree(self.obscurity)}, "
            f"likely recurrence {_degree(self.recurrence)}"
            f"{'' if self.is_solved else '; the task was not solved'}"
        )


def experience_text(experience: Experience) -> str:
    """Each part has a label in the experience's language, and an empty part is left out."""
    parts = {name: _items(experience, name) for name in _LABELS}
    in_chinese = is_chinese(" ".join(item[:400] for items in parts.values() for item in items))
    return "\n".join(
        _LABELS[name][in_chinese] + items[0]
        if len(items) == 1
        else "\n- ".join([_LABELS[name][in_chinese].rstrip(), *items])
        for name, items in parts.items()
        if items
    )


def experience_factors(experience: Experience) -> Factors:
    """For one that a caller commits, which has no trajectory to judge by."""
    problem, symptoms, decisions, solution, pitfalls = (_items(experience, it) for it in _LABELS)
    trouble, remedy = _start([*problem, *symptoms]), _start([*solution, *decisions])
    seen, found = marks_of(trouble), marks_of(remedy)
    steps = len(solution) + len(decisions) + len(pitfalls) + len(symptoms) // 2
    is_fault = bool(symptoms or pitfalls) or Mark.FAULT in seen or Mark.CAUSE in found
    return Factors(
        is_fault=is_fault,
        is_solved=bool(solution),
        steps=steps,
        dead_ends=len(pitfalls),
        obscurity=obscurity_of(trouble, remedy * (Mark.CAUSE in found), seen | found, steps),
        recurrence=recurrence_of(seen | found, is_fault, len(pitfalls)),
    )


def obscurity_of(trouble: str, cause: str, marks: Mark, steps: int) -> float:
    """A cause is obvious if the trouble itself names it, or if one look found it."""
    if not cause or Mark.TRIFLE in marks:
        return 0.0
    terms, seen = query_terms(cause), query_terms(trouble)
    named = sum(weight for term, weight in terms.items() if term in seen)
    is_plain = named >= _PLAIN_CAUSE_SHARE * sum(terms.values())
    if Mark.SURPRISE in marks:
        return 0.8 if is_plain else 1.0
    return 0.2 if is_plain else 0.8 if steps >= _STEPS_OF_A_SEARCH else 0.4


def recurrence_of(marks: Mark, is_fault: bool, dead_ends: int) -> float:
    if marks & (Mark.TRIFLE | Mark.ONE_OFF) and not dead_ends:
        return 0.0
    return (0.5 if is_fault else 0.2) + 0.4 * bool(marks & (Mark.RECURRENCE | Mark.WARNING))


def _items(experience: Experience, part: str) -> list[str]:
    value = getattr(experience, part)
    return [it.strip() for it in ([value] if isinstance(value, str) else value) if it.strip()]


def _start(items: list[str]) -> str:
    return "; ".join(items)[:_LONGEST_PART_READ]


def _degree(measure: float) -> str:
    return "low" if measure < 0.35 else "medium" if measure < 0.7 else "high"
