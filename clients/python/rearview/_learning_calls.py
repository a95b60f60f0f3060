"""The calls that say what is worth keeping. Each becomes a method of both clients."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from rearview import _decode as decode
from rearview import _values as values
from rearview._base import BaseClient, Call, key_or_new
from rearview._enums import Kind, State
from rearview._memory import Experience, Memory, Strings
from rearview._memory_calls import update, write
from rearview._results import FeedbackResult, UpdateResult, WriteResult
from rearview.v1 import memory_service_pb2 as pb


def commit_experience(
    self: BaseClient,
    *,
    problem: str,
    solution: str,
    symptoms: Strings = (),
    decisions: Strings = (),
    pitfalls: Strings = (),
    id: str | None = None,
    session_id: str | None = None,
    source_ids: Strings | None = None,
    event_time: datetime | None = None,
    tags: Strings | None = None,
    metadata: Mapping[str, Any] | None = None,
    importance: float | None = None,
    force: bool = False,
    judge_experiences: bool = False,
    idempotency_key: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[WriteResult]:
    """Store a solved task for other agents to reuse, without reflecting on a trajectory.

    The server writes its text, and scores its importance unless one is given. With
    `judge_experiences`, it is kept only if that reaches the namespace's `experience_threshold`.
    """
    experience = Experience(
        problem=problem,
        symptoms=symptoms,
        decisions=decisions,
        solution=solution,
        pitfalls=pitfalls,
    )
    return write(
        self,
        Memory(experience=experience, source_ids=source_ids, importance=importance),
        id=id,
        kind=Kind.EXPERIENCE,
        session_id=session_id,
        event_time=event_time,
        tags=tags,
        metadata=metadata,
        force=force,
        judge_experiences=judge_experiences,
        idempotency_key=idempotency_key,
        namespace=namespace,
        timeout=timeout,
    )


def feedback(
    self: BaseClient,
    id: str,
    helpful: bool,
    *,
    idempotency_key: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[FeedbackResult]:
    """Report whether a memory helped, which moves its success rate and so its rank.

    For a hit from a shared namespace, pass `namespace=hit.namespace`.
    """
    # By truthiness, "no" would count for the memory and a missing answer against it.
    if helpful not in (True, False):
        raise values.wrong_type("helpful", "True or False", helpful)
    request = pb.FeedbackRequest(
        namespace=self._namespace_for(namespace),
        id=values.text(id, "id"),
        helpful=bool(helpful),
        idempotency_key=key_or_new(idempotency_key),
    )
    return Call(
        "MemoryService/Feedback",
        request,
        pb.FeedbackResponse,
        decode.feedback,
        self._timeout_for(timeout, slow=True),
    )


def archive(
    self: BaseClient,
    id: str,
    *,
    idempotency_key: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[UpdateResult]:
    """Put a memory aside. Only get(), and a filter with `include_archived`, then return it."""
    return update(
        self,
        id,
        state=State.ARCHIVED,
        idempotency_key=idempotency_key,
        namespace=namespace,
        timeout=timeout,
    )


def restore(
    self: BaseClient,
    id: str,
    *,
    idempotency_key: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[UpdateResult]:
    """Bring an archived memory back. A fact that a newer one supersedes stays superseded."""
    return update(
        self,
        id,
        state=State.ACTIVE,
        idempotency_key=idempotency_key,
        namespace=namespace,
        timeout=timeout,
    )
