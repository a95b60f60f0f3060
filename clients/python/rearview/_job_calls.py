"""The calls on jobs. Each is written once here, and becomes a method of both clients."""

from collections.abc import Iterable

from rearview import _decode as decode
from rearview import _encode as encode
from rearview import _values as values
from rearview._base import BaseClient, Call, key_or_new
from rearview._memory import Memory
from rearview._results import Job
from rearview._zones import zone_of_batch
from rearview.v1 import memory_service_pb2 as pb


def reflect(
    self: BaseClient,
    session_id: str | None = None,
    *,
    turns: str | Memory | Iterable[str | Memory] = (),
    wait: bool = True,
    force: bool = False,
    time_zone: str | None = None,
    idempotency_key: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[Job]:
    """Distil a session into its summary, facts, preferences, patterns and experiences.

    `turns` are stored first. With neither a session nor turns, it takes the whole namespace.
    `force` keeps an experience whatever its importance. A job that fails, or outlasts the timeout,
    is returned as it stands: see `Job.state`.
    """
    batch = encode.batch(turns, "turns")
    messages = encode.memories(batch, "turns")
    time_zone, warnings = (time_zone, []) if time_zone else zone_of_batch(batch)
    request = pb.ReflectRequest(
        namespace=self._namespace_for(namespace),
        session_id=values.text(session_id, "session_id"),
        turns=messages,
        wait=bool(wait),
        force=bool(force),
        idempotency_key=key_or_new(idempotency_key),
        time_zone=values.text(time_zone, "time_zone"),
    )
    return Call(
        "MemoryService/Reflect",
        request,
        pb.ReflectResponse,
        lambda reply: decode.job(reply.job, [*warnings, *reply.warnings]),
        self._timeout_for(timeout, slow=True),
    )


def get_job(
    self: BaseClient,
    id: str,
    *,
    wait: bool = False,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[Job]:
    """Read a job. With `wait`, return when it has ended or the timeout is about to pass."""
    request = pb.GetJobRequest(
        namespace=self._namespace_for(namespace), id=values.text(id, "id"), wait=bool(wait)
    )
    return Call(
        "MemoryService/GetJob",
        request,
        pb.GetJobResponse,
        lambda reply: decode.job(reply.job),
        self._timeout_for(timeout, slow=wait),
    )
