"""The things that compete for a place in a context. Costs are in quarters of a token, which add."""

from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property

from rearview.v1.memory_pb2 import KIND_SUMMARY, ROLE_ASSISTANT, ROLE_TOOL, Memory, Role
from rearview_server.clock import local_day, micros_of
from rearview_server.context.fence import as_data, as_name
from rearview_server.context.wording import OUTDATED, PARTLY_OUTDATED, TAGS
from rearview_server.index.traits import is_by_assistant, is_by_user
from rearview_server.text.token_count import character_costs

# A context numbers a few hundred items at most.
_WIDEST_NUMBER = "[999] "


def cost_of(text: str) -> int:
    return sum(character_costs(text))


def wording_of(text: str) -> str:
    """What is left of a text without its case, spaces and final stop."""
    return "".join(text.casefold().split()).rstrip(".!。")


@dataclass(frozen=True, eq=False)
class Item:
    label: str
    """Escaped already. It stands before the text, on its first line."""
    text: str
    memory: Memory | None = None
    namespace: str = ""
    is_numbered: bool = True
    is_excerpt: bool = False
    """The text is only part of the memory."""
    confidence: float = 0
    names: tuple[str, ...] = ()
    """The entities that it tells of."""
    order: tuple[int, int] = (0, 0)
    """When it happened, and its place in the order of writing."""

    @cached_property
    def body(self) -> str:
        return as_data(self.text)

    @cached_property
    def overhead(self) -> int:
        return cost_of(f"{_WIDEST_NUMBER * self.is_numbered}{self.label}\n")

    @cached_property
    def cost(self) -> int:
        return self.overhead + cost_of(self.body)

    @cached_property
    def whole(self) -> "Line":
        return Line(self, self.body)

    @property
    def key(self) -> tuple[str, str]:
        return self.namespace, self.memory.id if self.memory else ""


@dataclass(frozen=True, eq=False)
class Line:
    """An item, as much of it as has a place."""

    item: Item
    body: str
    is_cut: bool = False

    @cached_property
    def cost(self) -> int:
        return self.item.overhead + cost_of(self.body)

    @cached_property
    def wording(self) -> str:
        return wording_of(self.body)

    def written(self, number: int) -> str:
        return f"{f'[{number}] ' if number else ''}{self.item.label}{self.body}\n"


def _role_of(memory: Memory) -> str:
    """With no role, a speaker such as "assistant" or "tool" says which it is."""
    if is_by_user(memory):
        return TAGS["ROLE_USER"]
    return TAGS[
        Role.Name(memory.role or (ROLE_ASSISTANT if is_by_assistant(memory) else ROLE_TOOL))
    ]


def _voice(role: str, speaker: str) -> str:
    return role if speaker.casefold() == role else f"{role} {as_name(speaker)}".strip()


def turn_item(turn: Memory, namespace: str) -> Item:
    label = f"[{_voice(_role_of(turn), turn.speaker)}] "
    return Item(label, turn.text, turn, namespace, is_numbered=False)


def outdated_remark(memory: Memory) -> str:
    return PARTLY_OUTDATED if memory.kind == KIND_SUMMARY else OUTDATED


def provenance(memory: Memory, zone: tzinfo, *remarks: str) -> str:
    """When it was said and by whom, as in "(2025-03-04, Ann) "."""
    role = "" if is_by_user(memory) else _role_of(memory)
    said = max(map(micros_of, [memory.event_time, *(it.event_time for it in memory.evidence)]))
    parts = [str(local_day(said, zone)), _voice(role, memory.speaker), *remarks]
    return f"({', '.join(filter(None, parts))}) "
