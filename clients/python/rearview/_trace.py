"""The record of what a namespace has stored, merged, passed over and retrieved."""

from dataclasses import dataclass
from datetime import datetime

from rearview._enums import Action, Effect, Kind, Role


@dataclass(frozen=True, kw_only=True)
class TraceItem:
    """What became of one memory. `memory_id` is None if it was passed over, or is now deleted.

    `excerpt` is the start of its text as it then stood, while `use_count` runs up to now.
    `namespace` is set only for a memory from a shared namespace.
    """

    effect: Effect
    reason: str | None
    memory_id: str | None
    kind: Kind | None
    excerpt: str | None
    speaker: str | None
    role: Role | None
    score: float | None
    importance: float | None
    use_count: int
    deleted: bool
    namespace: str | None
    related_ids: list[str]


@dataclass(frozen=True, kw_only=True)
class TraceEvent:
    """What one call, or one step of a job, did.

    `omitted_count` is how many more memories a retrieval returned than `items` lists.
    """

    time: datetime
    action: Action
    session_id: str | None
    query: str | None
    job_id: str | None
    items: list[TraceItem]
    omitted_count: int
