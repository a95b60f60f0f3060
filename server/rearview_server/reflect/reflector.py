"""The interface of the two reflectors. A reflector reads, and stores nothing."""

from dataclasses import dataclass, field
from typing import Protocol

from rearview.v1.job_pb2 import PassedOver
from rearview.v1.memory_pb2 import DateRange, Experience, Memory, SummaryParts
from rearview_server.text.statements import Statement


@dataclass(frozen=True, slots=True)
class Window:
    """A stretch of one session. It never holds a system prompt."""

    turns: list[Memory]
    """In order. Those that are not unread give context, or are the summary's sources."""
    unread: frozenset[str]
    """The ids of the turns to learn from. It may be empty."""
    summary: Memory | None
    """The summary so far, to roll on."""
    summary_aim: int
    """In tokens: a fifth of the session so far."""
    summary_limit: int
    """In tokens. 0 if no summary and no lesson is wanted, as for notes that have no session."""


@dataclass(frozen=True, slots=True)
class Finding:
    statement: Statement
    source: Memory
    """The unread turn or note that says it."""


@dataclass(frozen=True, slots=True)
class Summary:
    parts: SummaryParts
    source_ids: list[str]
    """The turns of the window that it draws on."""
    dates: list[DateRange] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Lesson:
    """What one task taught, whether or not that is worth keeping."""

    experience: Experience
    tags: list[str]
    importance: float
    reasons: str
    """What the importance came from, in words for a person."""
    is_solved: bool
    source_ids: list[str]
    """The task's turns, in order."""


@dataclass(frozen=True, slots=True)
class Reflection:
    summary: Summary | None = None
    findings: list[Finding] = field(default_factory=list)
    lessons: list[Lesson] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    """Its reasons quote none of the turns, since a job outlives a Delete."""


class Reflector(Protocol):
    def reflect(self, window: Window) -> Reflection:
        """Raises LlmError if it fails. A failure is never an empty Reflection."""
