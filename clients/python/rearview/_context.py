"""A prompt's context, and an answer that was made from one."""

from dataclasses import dataclass

from rearview._enums import SectionKind
from rearview._memory import StoredMemory
from rearview._results import Conflict


@dataclass(frozen=True, kw_only=True)
class ContextSection:
    """One part of a context, and what was left out of it for want of room."""

    kind: SectionKind
    text: str
    tokens: int
    omitted_count: int
    omitted_ids: list[str]


@dataclass(frozen=True, kw_only=True)
class ContextMemory:
    """A memory in a context.

    The text marks it by `number`, as in "[3]", and holds only part of it if `cut`. An experience
    has a `confidence`, from 0 to 1.
    """

    memory: StoredMemory
    namespace: str
    section: SectionKind
    number: int | None
    confidence: float | None
    cut: bool

    @property
    def id(self) -> str:
        return self.memory.id

    @property
    def text(self) -> str:
        return self.memory.text


@dataclass(frozen=True, kw_only=True)
class Context:
    """What an agent should have in its prompt. `text`, which str() also gives, is ready for one."""

    text: str
    tokens: int
    max_tokens: int
    sections: list[ContextSection]
    memories: list[ContextMemory]
    warnings: list[str]
    conflicts: list[Conflict]
    truncated: bool
    stale: bool

    def __str__(self) -> str:
        return self.text

    @property
    def experiences(self) -> list[ContextMemory]:
        """The solved tasks that it offers as reference cases."""
        return [item for item in self.memories if item.section is SectionKind.EXPERIENCES]


@dataclass(frozen=True, kw_only=True)
class ChatResult:
    """The assistant's answer, which str() also gives. Its `session_id` goes on with the talk."""

    text: str
    citations: list[ContextMemory]
    session_id: str
    user_turn_id: str
    assistant_turn_id: str
    tokens_used: int
    warnings: list[str]

    def __str__(self) -> str:
        return self.text
