"""Writes a layout out as text, and says what it holds and what it lacks."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

from rearview.v1 import context_pb2 as pb
from rearview_server.context.fence import fenced
from rearview_server.context.items import Line
from rearview_server.context.layout import Layout
from rearview_server.context.sections import Section
from rearview_server.index.tracer import Retrieval
from rearview_server.resources import Resources
from rearview_server.search.use import note_use
from rearview_server.text.token_count import estimate_tokens

_WARNING_PERCENT = 70
_NOUNS = {
    pb.SECTION_KIND_CORE: "Core memory",
    pb.SECTION_KIND_SUMMARY: "The summary",
    pb.SECTION_KIND_TURNS: "The session's turns",
    pb.SECTION_KIND_ENTITIES: "The entity table",
    pb.SECTION_KIND_MEMORIES: "Relevant memories",
    pb.SECTION_KIND_EXPERIENCES: "Reference cases",
}


@dataclass(frozen=True, slots=True)
class Placed:
    line: Line
    section: pb.SectionKind.ValueType
    number: int

    def message(self) -> pb.ContextMemory:
        item = self.line.item
        return pb.ContextMemory(
            memory=item.memory,
            namespace=item.namespace,
            section=self.section,
            number=self.number,
            confidence=item.confidence,
            cut=self.line.is_cut or item.is_excerpt,
        )


@dataclass(slots=True)
class Written:
    sections: list[pb.ContextSection] = field(default_factory=list)
    memories: list[Placed] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """They hold counts, and none of a user's words."""

    @property
    def core(self) -> str:
        return "".join(it.text for it in self.sections if it.kind == pb.SECTION_KIND_CORE)

    def data(self, with_turns: bool = True) -> str:
        apart = (pb.SECTION_KIND_CORE, None if with_turns else pb.SECTION_KIND_TURNS)
        return fenced("".join(it.text for it in self.sections if it.kind not in apart))

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [self.core, self.data()]))


def write_out(layout: Layout) -> Written:
    written, numbers, shown = Written(), count(1), layout.shown()
    for section in layout.in_text_order:
        placed = [
            Placed(line, section.kind, next(numbers) if line.item.is_numbered else 0)
            for line in section.lines
        ]
        omitted_count, omitted_ids = section.omitted(shown)
        if not placed and not omitted_count:
            continue
        text = section.heading * bool(placed) + "".join(it.line.written(it.number) for it in placed)
        written.sections.append(
            pb.ContextSection(
                kind=section.kind,
                text=text,
                tokens=estimate_tokens(text),
                omitted_count=omitted_count,
                omitted_ids=omitted_ids,
            )
        )
        written.memories += [each for each in placed if each.line.item.memory is not None]
        written.warnings += _losses(section, omitted_count)
    written.warnings += _use(estimate_tokens(written.text), layout.max_tokens)
    return written


def count_as_used(resources: Resources, retrieval: Retrieval, memories: Iterable[Placed]) -> None:
    """To be among the latest turns is not to be recalled."""
    recalled = [each.line.item.key for each in memories if each.section != pb.SECTION_KIND_TURNS]
    note_use(resources, retrieval, recalled)


def _losses(section: Section, omitted_count: int) -> list[str]:
    counts = {"left out": omitted_count, "cut short": sum(line.is_cut for line in section.lines)}
    losses = " and ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    return [f"{_NOUNS[section.kind]}: {losses}, for want of room."] if losses else []


def _use(tokens: int, max_tokens: int) -> list[str]:
    percent = 100 * tokens // max_tokens
    if percent < _WARNING_PERCENT:
        return []
    return [
        f"The context uses {percent}% of its budget ({tokens:,} of {max_tokens:,} tokens), which"
        f" is {_WARNING_PERCENT}% or more."
    ]
