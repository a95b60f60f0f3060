"""What to look for: sub-queries and filters."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import Any, TypeAlias

from rearview._enums import Kind, Op
from rearview._memory import Strings, Vector


@dataclass(frozen=True)
class VectorQuery:
    """Matches by meaning. Give a text, or an embedding of your own."""

    query: str | Vector
    _: KW_ONLY
    weight: float = 1.0


@dataclass(frozen=True)
class KeywordQuery:
    """Matches by words, with BM25."""

    text: str
    _: KW_ONLY
    weight: float = 1.0


@dataclass(frozen=True)
class EntityQuery:
    """Matches by entities. Give the name of one, or `text=` for the server to find them in.

    `hops` also matches the entities that claims relate to these, up to so many steps away.
    """

    entity: str | None = None
    _: KW_ONLY
    text: str | None = None
    hops: int = 0
    weight: float = 1.0


SubQuery: TypeAlias = VectorQuery | KeywordQuery | EntityQuery


@dataclass(frozen=True)
class Condition:
    """Compares one metadata value, as in Condition("order.total", ">=", 100)."""

    key: str
    op: Op | str
    value: Any


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Chooses memories. Every condition that is set must hold.

    `metadata` takes conditions, or a dict of the values that keys must equal. `start_time` is
    inclusive and `end_time` is not.
    """

    kinds: Kind | str | Iterable[Kind | str] | None = None
    session_id: str | None = None
    tags_any: Strings | None = None
    tags_all: Strings | None = None
    tags_none: Strings | None = None
    entities_all: Strings | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None
    metadata: Mapping[str, Any] | Condition | Iterable[Condition] | None = None
    include_archived: bool = False
    include_superseded: bool = False
    include_expired: bool = False


@dataclass(frozen=True)
class Search:
    """One search of a `batch_search`. Its fields are the arguments of `search`."""

    query: str | SubQuery | Iterable[SubQuery]
    _: KW_ONLY
    filter: Filter | None = None
    limit: int | None = None
    max_tokens: int | None = None
    shared_namespaces: Strings | None = None
    reference_time: datetime | None = None
    time_zone: str | None = None
    as_of: datetime | None = None
    rewrite: bool = False
    session_id: str | None = None
    rerank: bool = False
    peek: bool = False
    allow_stale: bool = False
    explain: bool = False
    include_vectors: bool = False
    namespace: str | None = None
