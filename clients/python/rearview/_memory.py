"""A memory, as it is written and as it is read back."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import date, datetime
from typing import Any, SupportsFloat, TypeAlias

from rearview._enums import Kind, Reflector, Role, State

# One string counts as a list of one.
Strings: TypeAlias = str | Iterable[str]
# A list of numbers, or an array of numpy, torch or the like.
Vector: TypeAlias = Iterable[SupportsFloat]


@dataclass(frozen=True)
class Claim:
    """An assertion, such as Claim("alice", "city", "Beijing").

    An `additive` value joins the attribute's other values, and neither supersedes nor rivals them.
    """

    subject: str
    attribute: str
    value: str
    _: KW_ONLY
    additive: bool = False


@dataclass(frozen=True, kw_only=True)
class Experience:
    """A solved task, in a form that another agent can reuse."""

    problem: str = ""
    symptoms: Strings = field(default_factory=list)
    decisions: Strings = field(default_factory=list)
    solution: str = ""
    pitfalls: Strings = field(default_factory=list)


@dataclass(frozen=True)
class DateRange:
    """A run of calendar days, both ends included."""

    first_day: date
    last_day: date


@dataclass(frozen=True, kw_only=True)
class EntityLink:
    """An entity, and the ids of the memories that mention it."""

    entity: str
    source_ids: list[str]


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """One time that a memory was written or said. `text` is its wording, if that differed."""

    event_time: datetime
    source_id: str | None
    text: str | None


@dataclass(frozen=True, kw_only=True)
class Track:
    """A memory's record of being useful, by the feedback on it."""

    helpful_count: int
    unhelpful_count: int
    success_rate: float


@dataclass(frozen=True, kw_only=True)
class SummaryParts:
    """The lines of a session's summary, by part."""

    requests: list[str]
    facts: list[str]
    open_items: list[str]
    preferences: list[str]


@dataclass(frozen=True, kw_only=True)
class Usage:
    """How a memory has been used. `weight` falls from 1 with disuse, until `archive_time`."""

    use_count: int
    last_use_time: datetime | None
    weight: float
    archive_time: datetime | None


@dataclass(frozen=True)
class Memory:
    """Something to remember. It needs a text, a claim or an experience, and nothing else."""

    text: str = ""
    _: KW_ONLY
    id: str | None = None
    kind: Kind | str | None = None
    session_id: str | None = None
    speaker: str | None = None
    role: Role | str | None = None
    event_time: datetime | None = None
    expire_time: datetime | None = None
    tags: Strings | None = None
    entities: Strings | None = None
    metadata: Mapping[str, Any] | None = None
    claim: Claim | None = None
    experience: Experience | None = None
    source_ids: Strings | None = None
    importance: float | None = None
    state: State | str | None = None
    pinned: bool | None = None
    vector: Vector | None = field(default=None, repr=False)


Memories: TypeAlias = str | Memory | Iterable[str | Memory]


@dataclass(frozen=True)
class Batch:
    """One write of a write stream, with the options that `write` has for the whole request."""

    memories: Memories = ()
    _: KW_ONLY
    namespace: str | None = None
    idempotency_key: str | None = None
    session_id: str | None = None
    time_zone: str | None = None
    force: bool = False
    judge_experiences: bool = False
    end_session: bool = False
    defer_reflection: bool = False


@dataclass(frozen=True, kw_only=True)
class StoredMemory(Memory):
    """A memory as the server holds it. Its times are in UTC. It can be written again as it is.

    `vector`, `sources` and `history` are filled only on request, and `usage` only by get().
    `truncated` says that some sources or history did not fit in the reply. `stale` says that get()
    or list() had it from a node's own copy, as `allow_stale` permits. Other calls mark their whole
    result instead.
    """

    # A bare field() drops the default that Memory gives: these are always present.
    id: str = field()
    kind: Kind = field()
    role: Role | None = None
    event_time: datetime = field()
    tags: list[str] = field()
    entities: list[str] = field()
    metadata: dict[str, Any] = field()
    source_ids: list[str] = field()
    state: State = field()
    pinned: bool = field()
    vector: list[float] | None = field(default=None, repr=False)

    create_time: datetime
    update_time: datetime
    version: int
    time_zone: str | None
    dates: list[DateRange]
    entity_links: list[EntityLink]
    reflector: Reflector | None
    evidence_count: int
    evidence: list[Evidence]
    superseded_by: str | None
    supersede_time: datetime | None
    track: Track | None
    summary_parts: SummaryParts | None

    usage: Usage | None = field(default=None, repr=False, compare=False)
    sources: list["StoredMemory"] = field(default_factory=list, repr=False, compare=False)
    history: list["StoredMemory"] = field(default_factory=list, repr=False, compare=False)
    truncated: bool = field(default=False, repr=False, compare=False)
    stale: bool = field(default=False, repr=False, compare=False)
