"""How each section fills the room that it is given."""

from collections.abc import Iterable, Mapping, Sequence

from rearview.v1 import context_pb2 as pb
from rearview_server.context import cutting
from rearview_server.context.fence import as_name
from rearview_server.context.items import Item, Line, cost_of
from rearview_server.context.repeats import Shown
from rearview_server.context.wording import HEADINGS, TAGS
from rearview_server.index.traits import is_by_assistant
from rearview_server.text.token_count import QUARTERS

# An item this short is shown whole or not at all.
_SHORT = 40 * QUARTERS
_LEAST_EXCERPT = 30 * QUARTERS
_MOST_IDS, _MOST_NAMES = 100, 200


class Section:
    """Its items come best first. `fill` may be called again, with other room."""

    def __init__(
        self,
        kind: pb.SectionKind.ValueType,
        items: Sequence[Item],
        terms: Mapping[str, float] | None = None,
        unread_count: int = 0,
    ) -> None:
        self.kind = kind
        self.heading = HEADINGS.get(kind, "")
        self.items = items
        self.lines: list[Line] = []
        self._terms = terms or {}
        self._unread_count = unread_count

    @property
    def cost(self) -> int:
        return self.cost_of(line.cost for line in self.lines)

    def cost_of(self, costs: Iterable[int]) -> int:
        total = sum(costs)
        return total and total + cost_of(self.heading)

    def wanted(self, shown: Shown) -> list[Item]:
        """Its items, less those that repeat what is shown, or each other."""
        own, items = Shown(), []
        for item in self.items:
            if not (shown.repeats(item.whole) or own.repeats(item.whole)):
                own.add(item.whole)
                items.append(item)
        return items

    def fill(self, room: int, shown: Shown) -> None:
        self.lines = self._fitting(self.wanted(shown), room - cost_of(self.heading))

    def omitted(self, shown: Shown) -> tuple[int, list[str]]:
        """How many items the whole context lacks, and the ids of the first of them."""
        placed = {line.item for line in self.lines}
        items = [item for item in self.wanted(shown) if item not in placed]
        return len(items) + self._unread_count, _ids(items)

    def _fitting(self, items: Sequence[Item], room: int) -> list[Line]:
        lines: list[Line] = []
        later = sum(item.cost for item in items)
        for item in items:
            later -= item.cost
            # A long item leaves half of the room to those after it, if they need that much.
            share = min(room, max(room - later, room // 2, 2 * _SHORT))
            line = item.whole if item.cost <= share else None
            if line is None and item.cost > _SHORT and (not lines or share >= _LEAST_EXCERPT):
                line = cutting.cut_to_match(item, share, self._terms)
            if line is not None:
                lines.append(line)
                room -= line.cost
        return lines


class Core(Section):
    """All that fit are whole. Only then are the others cut."""

    def fill(self, room: int, shown: Shown) -> None:
        wanted, lines = self.wanted(shown), {}
        for item in wanted:
            if item.cost <= room:
                lines[item] = item.whole
                room -= item.cost
        too_long = [item for item in wanted if item not in lines]
        for place, item in enumerate(too_long):
            share = max(room // (len(too_long) - place), min(room, _LEAST_EXCERPT))
            if line := cutting.cut_to_head(item, share):
                lines[item] = line
                room -= line.cost
        self.lines = [lines[item] for item in wanted if item in lines]


class Turns(Section):
    """Its items are the latest first, and its lines an unbroken run up to the last turn."""

    opens_with_user = False
    """Many chat templates refuse a conversation that the assistant begins."""

    def wanted(self, shown: Shown) -> list[Item]:
        return list(self.items)

    def fill(self, room: int, shown: Shown) -> None:
        room -= cost_of(self.heading)
        lines: list[Line] = []
        for item in self.items:
            if item.cost > room:
                # A turn that could never be whole should not hide behind a brief "thanks".
                is_huge = item.cost > 2 * room and room >= 6 * _SHORT
                if (is_huge or not lines) and (line := cutting.cut_to_ends(item, room)):
                    lines.append(line)
                break
            lines.append(item.whole)
            room -= item.cost
        if self.opens_with_user and len(lines) < len(self.items):
            while len(lines) > 1 and _is_assistants(lines[-1].item):
                lines.pop()
        self.lines = lines[::-1]


class Summary(Section):
    def wanted(self, shown: Shown) -> list[Item]:
        return list(self.items)

    def fill(self, room: int, shown: Shown) -> None:
        room -= cost_of(self.heading)
        lines = [
            item.whole if item.cost <= room else cutting.cut_summary(item, room, shown.says)
            for item in self.items
        ]
        self.lines = [line for line in lines if line]


class Entities(Section):
    """Rows for the best, and one line of bare names for the rest."""

    def fill(self, room: int, shown: Shown) -> None:
        room -= cost_of(self.heading)
        wanted = self.wanted(shown)
        names = list(dict.fromkeys(name for item in self.items for name in item.names))
        unseen = [name for name in names[:_MOST_NAMES] if not shown.says(name)]
        rows = self._fitting(wanted, room)
        if bare := _names_line(unseen, rows, room // 3):
            # The best row comes before the names, unless one of them is better still.
            best = wanted[0].cost if wanted and wanted[0] is self.items[0] else 0
            rows = self._fitting(wanted, max(room - bare[0].cost, min(room, best)))
        bare = _names_line([*unseen, *names], rows, room - sum(row.cost for row in rows))
        # In order of time, so that a change reads as one.
        self.lines = [*sorted(rows, key=lambda row: row.item.order), *bare]


def _names_line(names: Sequence[str], rows: Sequence[Line], room: int) -> list[Line]:
    label = f"[{TAGS['names']}] "
    in_rows = "\n".join(row.item.label + row.body for row in rows)
    kept: list[str] = []
    room -= cost_of(label)
    for name in dict.fromkeys(names):
        if cost_of(name) < room and name not in in_rows:
            shown = as_name(name)
            if (cost := cost_of(f"{shown}, ")) <= room:
                kept.append(shown)
                room -= cost
    text = ", ".join(kept)
    return [Line(Item(label, text, is_numbered=False), text)] if kept else []


def _is_assistants(item: Item) -> bool:
    return item.memory is not None and is_by_assistant(item.memory)


def _ids(items: Sequence[Item]) -> list[str]:
    return list(dict.fromkeys(item.memory.id for item in items if item.memory))[:_MOST_IDS]
