"""The entity table: what a session names, and what is known of each, the most telling first."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo

from rearview.v1.memory_pb2 import Memory
from rearview_server.clock import micros_of
from rearview_server.context import naming
from rearview_server.context.claims import ends_of, is_alias
from rearview_server.context.fence import as_name
from rearview_server.context.items import Item, provenance, wording_of
from rearview_server.context.wording import ALSO, OUTDATED
from rearview_server.index.traits import is_by_user
from rearview_server.limits import MAX_NAME_BYTES
from rearview_server.storage.records_pb2 import MemoryRecord
from rearview_server.text.cues import is_addressee, speaks_of_self
from rearview_server.text.entities import entity_key
from rearview_server.text.statements import USER, find_statements
from rearview_server.text.statements.attributes import read_attribute

_MOST_ENTITIES, _MOST_READ = 500, 2000
_MOST_TURNS, _MOST_NAMES_A_TURN, _MOST_ALIASES = 2000, 32, 3
_NAMING_WORTH = {0: 0.0, naming.STRESSES: 2.0, naming.COINS: 6.0}
_SELF_WORTH, _CLAIM_WORTH, _VITAL_WORTH = 1.0, 1.5, 3.0


@dataclass(slots=True)
class Entity:
    name: str
    first: MemoryRecord
    """The turn that first named it."""
    is_stressed: bool
    mentions: int = 0
    by_user: bool = False

    @property
    def is_addressee(self) -> bool:
        """A greeting tells nothing of whom it greets."""
        return is_addressee(self.first.memory.text[:_MOST_READ], self.name)

    @property
    def worth(self) -> float:
        return self.by_user + min(math.log2(self.mentions), 3) / 3


class EntityTable:
    def __init__(self, turns: Sequence[MemoryRecord], namespace: str, zone: tzinfo) -> None:
        half = _MOST_TURNS // 2
        self._turns = turns if len(turns) <= _MOST_TURNS else [*turns[:half], *turns[-half:]]
        self._namespace = namespace
        self._zone = zone
        self._entities = _entities_of(self._turns)

    @property
    def turn_ids(self) -> list[str]:
        return [record.memory.id for record in self._turns]

    def keys(self, asking: Memory | None) -> set[str]:
        """Of the entities and the speakers, with those of a turn that is being answered."""
        turns = [record.memory for record in self._turns] + ([asking] if asking else [])
        names = {turn.speaker or USER for turn in turns if turn.speaker or is_by_user(turn)}
        names.update(asking.entities if asking else ())
        return {*self._entities, *map(entity_key, names or [USER])}

    def rows(self, claims: Sequence[MemoryRecord], outdated: Collection[str]) -> list[Item]:
        """`outdated` has the ids of the memories that later statements have overtaken."""
        claims = [record for record in claims if record.memory.id not in outdated]
        claimed = {key for record in claims for key in ends_of(record.memory.claim)}
        rows = [*self._claim_rows(claims), *self._sentence_rows(claimed, outdated)]
        return [item for _, item in sorted(rows, key=lambda row: -row[0])]

    def _claim_rows(self, claims: Sequence[MemoryRecord]) -> Iterator[tuple[float, Item]]:
        aliases = defaultdict(list)
        for claim in filter(is_alias, (record.memory.claim for record in claims)):
            aliases[ends_of(claim)[0]].append(claim.value[:MAX_NAME_BYTES])
        for record in claims:
            memory, ends = record.memory, ends_of(record.memory.claim)
            entities = [self._entities[key] for key in ends if key in self._entities]
            is_vital = read_attribute(memory.claim.attribute[:MAX_NAME_BYTES]).is_vital
            worth = _CLAIM_WORTH + max((entity.worth for entity in entities), default=0)
            worth += _NAMING_WORTH[naming.naming_strength(memory.text)] + memory.importance
            worth += _VITAL_WORTH * (is_vital or memory.pinned)
            title = as_name(memory.claim.subject[:MAX_NAME_BYTES])
            if others := aliases[ends[0]][:_MOST_ALIASES]:
                title += f", {ALSO} {', '.join(map(as_name, others))}"
            names = [entity.name for entity in entities]
            yield worth, self._item(record, title, _claim_text(memory), names)

    def _sentence_rows(
        self, claimed: Collection[str], outdated: Collection[str]
    ) -> Iterator[tuple[float, Item]]:
        """One for each turn: its sentences that coin a name, or name what no claim tells of."""
        first_named = defaultdict(list)
        for key, entity in self._entities.items():
            if entity.is_stressed or not (key in claimed or entity.is_addressee):
                first_named[entity.first.sequence].append(entity)
        for record in self._turns:
            if row := self._sentence_row(record, first_named[record.sequence], outdated):
                yield row

    def _sentence_row(
        self, record: MemoryRecord, entities: Sequence[Entity], outdated: Collection[str]
    ) -> tuple[float, Item] | None:
        turn, by_user = record.memory, is_by_user(record.memory)
        coining = naming.coining_sentence(turn.text) if by_user else ""
        text = coining or _naming_sentences(turn, entities)
        # What else an outdated turn says may still hold.
        is_stale = turn.id in outdated and (text == turn.text or bool(find_statements(text)))
        if not text or (is_stale and not coining):
            return None
        worth = max((entity.worth for entity in entities), default=1) + turn.importance / 2
        worth += _NAMING_WORTH[naming.naming_strength(text)] / (1 if by_user else 2)
        worth += _SELF_WORTH * (by_user and speaks_of_self(text))
        names = [it.name for it in entities if it.name in text or turn.id not in outdated]
        title = next((name for name in names if name in text or not coining), "")
        return worth, self._item(record, as_name(title), text, names, OUTDATED * is_stale)

    def _item(
        self, record: MemoryRecord, title: str, text: str, names: list[str], remark: str = ""
    ) -> Item:
        memory = record.memory
        if title == as_name(memory.speaker):
            title = ""
        return Item(
            f"{title} {provenance(memory, self._zone, remark)}".lstrip(),
            text,
            memory,
            self._namespace,
            is_excerpt=memory.text.strip() not in text,
            names=tuple(names),
            order=(micros_of(memory.event_time), record.sequence),
        )


def _entities_of(turns: Sequence[MemoryRecord]) -> dict[str, Entity]:
    entities: dict[str, Entity] = {}
    for record in turns:
        turn = record.memory
        is_stressed = bool(turn.entities) and naming.naming_strength(turn.text) > 0
        for name in turn.entities[:_MOST_NAMES_A_TURN]:
            entity = entities.setdefault(entity_key(name), Entity(name, record, is_stressed))
            entity.mentions += 1
            entity.by_user |= is_by_user(turn)
    best = sorted(entities.items(), key=lambda it: (not it[1].is_stressed, -it[1].worth))
    return dict(best[:_MOST_ENTITIES])


def _naming_sentences(turn: Memory, entities: Sequence[Entity]) -> str:
    sentences = dict.fromkeys(naming.sentence_naming(turn.text, it.name) for it in entities[:4])
    return " ".join(list(sentences)[:2])


def _claim_text(memory: Memory) -> str:
    claim = memory.claim
    if wording_of(claim.value) in wording_of(memory.text):
        return memory.text
    return f"{memory.text} ({claim.attribute}: {claim.value})"
