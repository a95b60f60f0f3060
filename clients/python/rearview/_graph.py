"""The graph that claims form, and the conditions that choose from it."""

from dataclasses import KW_ONLY, dataclass
from datetime import datetime

from rearview._memory import Claim, StoredMemory


@dataclass(frozen=True)
class ClaimCondition:
    """Holds for the subject of a claim like this, as in ClaimCondition("city", "Beijing").

    `text` gives words that the claim or its memory must hold. The claim was made or repeated from
    `start_time`, and before `end_time`. With `absent`, it holds where there is no such claim.
    """

    attribute: str | None = None
    value: str | None = None
    _: KW_ONLY
    text: str | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None
    absent: bool = False


@dataclass(frozen=True, kw_only=True)
class Entity:
    """A node of the graph, `hops` relations from the start."""

    name: str
    aliases: list[str]
    hops: int
    namespace: str


@dataclass(frozen=True, kw_only=True)
class Relation:
    """An edge of the graph, with the memory that states it."""

    claim: Claim
    memory_id: str
    namespace: str
    event_time: datetime


@dataclass(frozen=True, kw_only=True)
class Graph:
    """Part of the graph, the nearest entities first. `conditions` are those that were applied."""

    entities: list[Entity]
    relations: list[Relation]
    memories: list[StoredMemory]
    conditions: list[ClaimCondition]
    truncated: bool
    stale: bool
    warnings: list[str]
