"""What the calls return."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar, overload

from rearview._enums import JobState, Kind, Outcome, VectorSource
from rearview._memory import DateRange, StoredMemory

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class WriteItem:
    """What became of one memory. For a duplicate, `id` is that of the memory it repeats."""

    id: str
    outcome: Outcome
    version: int


@dataclass(frozen=True, kw_only=True)
class WriteResult:
    """What was stored, in the order in which it was given."""

    results: list[WriteItem]
    revision: int
    warnings: list[str]
    job_ids: list[str]

    @property
    def ids(self) -> list[str]:
        return [item.id for item in self.results]


@dataclass(frozen=True, kw_only=True)
class UpdateResult:
    """The memory as it stands after a change."""

    memory: StoredMemory
    revision: int
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class DeleteResult:
    """How many memories were removed, and how many more because they were derived from those."""

    deleted_count: int
    derived_deleted_count: int
    revision: int


@dataclass(frozen=True, kw_only=True)
class DeleteNamespaceResult:
    """How many memories the namespace held."""

    deleted_count: int


@dataclass(frozen=True, kw_only=True)
class Signal:
    """One part of a score. `raw_score` is before scaling, and `query_index` names a sub-query."""

    name: str
    share: float
    query_index: int | None
    raw_score: float


@dataclass(frozen=True, kw_only=True)
class Hit:
    """One memory that was found. Scores are comparable within one search only."""

    memory: StoredMemory
    score: float
    signals: list[Signal]
    namespace: str
    tokens: int

    @property
    def id(self) -> str:
        return self.memory.id

    @property
    def text(self) -> str:
        return self.memory.text


@dataclass(frozen=True, kw_only=True)
class Conflict:
    """Memories that disagree, newest first."""

    description: str
    memories: list[StoredMemory]


@dataclass(frozen=True, kw_only=True)
class SearchResult(Sequence[Hit]):
    """A sequence of hits, the best first."""

    hits: list[Hit]
    conflicts: list[Conflict]
    warnings: list[str]
    truncated: bool
    revision: int
    query_dates: list[DateRange]

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        return self.hits[index]

    def __len__(self) -> int:
        return len(self.hits)


@dataclass(frozen=True, kw_only=True)
class PassedOver:
    """Something that a job made nothing from, and why."""

    session_id: str | None
    source_ids: list[str]
    reason: str


@dataclass(frozen=True, kw_only=True)
class Job:
    """A piece of background work. `warnings` are those of the call that returned it."""

    id: str
    state: JobState
    session_id: str | None
    memories: list[StoredMemory]
    passed_over: list[PassedOver]
    error: str | None
    tokens_used: int
    create_time: datetime
    finish_time: datetime | None
    truncated: bool
    warnings: list[str]

    @property
    def done(self) -> bool:
        """Whether it has ended, well or badly."""
        return self.finish_time is not None or self.state in (JobState.SUCCEEDED, JobState.FAILED)

    @property
    def summary(self) -> StoredMemory | None:
        """The first summary that it made or changed."""
        return next((memory for memory in self.memories if memory.kind is Kind.SUMMARY), None)


@dataclass(frozen=True, kw_only=True)
class NamespaceSettings:
    """A namespace's settings, with defaults filled in."""

    time_zone: str | None
    summary_max_tokens: int
    vector_source: VectorSource | None


@dataclass(frozen=True, kw_only=True)
class Namespace:
    """A body of memories that is stored, indexed and removed as one."""

    name: str
    settings: NamespaceSettings
    embedder: str | None
    dimension: int
    memory_count: int
    pending_vector_count: int
    revision: int
    create_time: datetime
    update_time: datetime


@dataclass(frozen=True, kw_only=True)
class Page(Generic[T]):
    """One page of a listing. `total_size` counts all pages, where the server reports it."""

    items: list[T]
    next_page_token: str | None
    total_size: int | None
