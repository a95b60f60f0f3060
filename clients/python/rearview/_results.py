"""What the calls return."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar, overload

from rearview._enums import JobState, Kind, Outcome
from rearview._memory import DateRange, StoredMemory

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Worth:
    """How much a memory seems to matter. Each part is from 0 to 1, and `score` is their mean."""

    novelty: float
    impact: float
    emotion: float
    recency: float
    score: float


@dataclass(frozen=True, kw_only=True)
class WriteItem:
    """What became of one memory. For a duplicate, `id` is that of the memory it repeats.

    For one below the threshold, `id` is empty and `reason` says why.
    """

    id: str
    outcome: Outcome
    version: int
    worth: Worth | None
    reason: str | None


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
class FeedbackResult:
    """A memory's record, with the report counted."""

    success_rate: float
    helpful_count: int
    unhelpful_count: int
    revision: int


@dataclass(frozen=True, kw_only=True)
class DeleteNamespaceResult:
    """How many memories the namespace held."""

    deleted_count: int


@dataclass(frozen=True, kw_only=True)
class ImportResult:
    """How many memories were new, there already, or overwritten. `kept_ids` were not stored."""

    stored_count: int
    unchanged_count: int
    replaced_count: int
    kept_ids: list[str]
    revision: int
    warnings: list[str]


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
    """A sequence of hits, the best first. `rewritten_query` is set if `rewrite` changed it.

    It is `stale` if a node made it from its own copy, as `allow_stale` permits.
    """

    hits: list[Hit]
    conflicts: list[Conflict]
    warnings: list[str]
    truncated: bool
    stale: bool
    revision: int
    query_dates: list[DateRange]
    rewritten_query: str | None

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
    """Something that a job made nothing from, and why. `importance` is an experience's score."""

    session_id: str | None
    source_ids: list[str]
    reason: str
    importance: float | None


@dataclass(frozen=True, kw_only=True)
class Job:
    """A piece of background work. `warnings` are those of the call that returned it.

    If the LLM failed, `memories` holds what the rules made, and the job is redone at `retry_time`.
    """

    id: str
    state: JobState
    session_id: str | None
    memories: list[StoredMemory]
    passed_over: list[PassedOver]
    error: str | None
    tokens_used: int
    create_time: datetime
    finish_time: datetime | None
    retry_time: datetime | None
    failed_attempts: int
    automatic: bool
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
class Page(Generic[T]):
    """One page of a listing. `total_size` counts all pages, where the server reports it.

    `revision` is the one that a page of memories shows. To keep a copy of a namespace, list it, and
    then watch after the revision of the first page. A trace is `truncated` if it does not reach
    back to the namespace's start. The first page of an export has the namespace's `memory_count`,
    and the `settings` that were configured, as arguments for configure_namespace(). A page of
    memories is `stale` if a node made it from its own copy, as `allow_stale` permits.
    """

    items: list[T]
    next_page_token: str | None
    total_size: int | None
    revision: int | None
    truncated: bool = False
    stale: bool = False
    settings: dict[str, Any] | None = None
    memory_count: int | None = None
