"""The calls on jobs. Each is written once here, and becomes a method of both clients."""

from collections.abc import Iterable

from rearview import _decode as decode
from rearview import _encode as encode
from rearview import _values as values
from rearview._base import BaseClient, Call, key_or_new
from rearview._enums import JobState
from rearview._memory import Memory
from rearview._results import Job, Page
from rearview._zones import zone_of_batch
from rearview.v1 import admin_service_pb2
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


def list_jobs(
    self: BaseClient,
    *,
    session_id: str | None = None,
    state: JobState | str | None = None,
    page_size: int | None = None,
    page_token: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[Page[Job]]:
    """Iterate over a namespace's jobs, the latest first. `timeout` is for each page.

    They come without their `memories` and so without a `summary`, which `get_job` gives.
    """
    request = admin_service_pb2.ListJobsRequest(
        namespace=self._namespace_for(namespace),
        session_id=values.text(session_id, "session_id"),
        state=values.enum_name(state, JobState, "JOB_STATE_", "state"),
        page_size=values.integer(page_size, "page_size"),
        page_token=values.text(page_token, "page_token"),
    )
    return Call(
        "AdminService/ListJobs",
        request,
        admin_service_pb2.ListJobsResponse,
        decode.job_page,
        self._timeout_for(timeout),
    )
