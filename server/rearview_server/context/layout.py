"""Shares a budget among the sections."""

from collections.abc import Sequence
from dataclasses import dataclass

from rearview.v1 import context_pb2 as pb
from rearview_server.context.fence import CLOSING, OPENING
from rearview_server.context.items import cost_of
from rearview_server.context.repeats import Shown
from rearview_server.context.sections import Section
from rearview_server.text.token_count import QUARTERS

_TURNS_PERCENT = 60
_LEAST_TURNS_PERCENT = 25
_MOST_RESERVED = 70 * QUARTERS
_FENCE_COST = cost_of(f"\n{OPENING}{CLOSING}")
_WEIGHTS = {
    pb.SECTION_KIND_MEMORIES: 3,
    pb.SECTION_KIND_EXPERIENCES: 2,
    pb.SECTION_KIND_ENTITIES: 2,
    pb.SECTION_KIND_SUMMARY: 3,
}


def room_for_turns(max_tokens: int) -> int:
    return max_tokens * _TURNS_PERCENT // 100 * QUARTERS


@dataclass(frozen=True, slots=True)
class Layout:
    max_tokens: int
    core: Section
    summary: Section
    turns: Section
    entities: Section
    memories: Section
    experiences: Section

    @property
    def in_text_order(self) -> list[Section]:
        return [self.core, self.summary, self.turns, self.entities, self.memories, self.experiences]

    @property
    def _by_precedence(self) -> list[Section]:
        """What two sections could both say goes in the earlier."""
        return [self.core, self.turns, self.memories, self.experiences, self.entities, self.summary]

    def fit(self) -> None:
        self._place_core()
        self._place_turns()
        self._place_recalled()
        # What one section leaves goes to the others.
        for section in self._by_precedence[1:]:
            room = section.cost + self._free()
            is_turns = section is self.turns
            self._fill(section, min(room, room_for_turns(self.max_tokens)) if is_turns else room)
        if any(line.is_cut for line in self.core.lines):
            has_data = any(section.lines for section in self._by_precedence[1:])
            self._fill(self.core, self.core.cost + self._free() + _FENCE_COST * (not has_data))

    def shown(self, before: Section | None = None) -> Shown:
        """What the sections that take precedence hold. A summary's lines displace nothing."""
        sections = self._by_precedence
        earlier = sections[: sections.index(before or self.summary)]
        return Shown(line for section in earlier for line in section.lines)

    def _free(self) -> int:
        used = sum(section.cost for section in self._by_precedence)
        return self.max_tokens * QUARTERS - _FENCE_COST - used

    def _fill(self, section: Section, room: int) -> None:
        section.fill(room, self.shown(section))

    def _place_core(self) -> None:
        """One that must be cut anyway leaves half of what it could take to the rest."""
        self._fill(self.core, self.max_tokens * QUARTERS)
        cut = sum(line.cost for line in self.core.lines if line.is_cut)
        if cut // 2 > 2 * _FENCE_COST:
            self._fill(self.core, self.core.cost - cut // 2)

    def _place_turns(self) -> None:
        room = self._free()
        self._fill(self.turns, min(room, room_for_turns(self.max_tokens)))
        if self._holds_every_turn():
            return
        # Turns are being dropped, so what stands in for them needs room.
        most, least = room * _TURNS_PERCENT // 100, room * _LEAST_TURNS_PERCENT // 100
        if least < (last := self.turns.cost_of(it.cost for it in self.turns.items[:1])) <= most:
            least = last
        self._fill(self.turns, least)
        shown = self.shown(self.memories)
        reserved = sum(_reserve(section, shown) for section in self._by_precedence[2:])
        self._fill(self.turns, min(max(room - reserved, least), most))

    def _holds_every_turn(self) -> bool:
        lines = self.turns.lines
        return not self.turns.omitted(Shown())[0] and not any(line.is_cut for line in lines)

    def _place_recalled(self) -> None:
        shown, room = self.shown(self.memories), self._free()
        if self._holds_every_turn():
            claimants = [self.experiences, self.memories, self.entities]
        else:
            claimants = [self.entities, self.experiences, self.memories, self.summary]
        shares = _shares(claimants, shown, room)
        spare = 0
        for section in self._by_precedence:
            if section in shares:
                self._fill(section, shares[section] + spare)
                spare += shares[section] - section.cost


def _reserve(section: Section, shown: Shown) -> int:
    """Room for its best item, or for the start of it."""
    return min(section.cost_of(item.cost for item in section.wanted(shown)[:1]), _MOST_RESERVED)


def _shares(sections: Sequence[Section], shown: Shown, room: int) -> dict[Section, int]:
    """Each in turn gets room for its best item. The rest goes by weight, up to what each needs."""
    shares, needs = {}, {}
    for section in sections:
        shares[section] = max(min(_reserve(section, shown), room), 0)
        room -= shares[section]
        whole = section.cost_of(item.cost for item in section.wanted(shown))
        needs[section] = whole - shares[section]
    weight = sum(_WEIGHTS[section.kind] for section in sections)
    for section in sorted(sections, key=lambda each: needs[each] / _WEIGHTS[each.kind]):
        more = min(needs[section], max(room, 0) * _WEIGHTS[section.kind] // weight)
        shares[section] += more
        room -= more
        weight -= _WEIGHTS[section.kind]
    return shares
