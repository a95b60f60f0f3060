"""Reflect, GetJob and ListJobs: accepting a job, and reporting on it."""

from rearview.v1 import errors_pb2
from rearview.v1.admin_service_pb2 import ListJobsRequest, ListJobsResponse
from rearview.v1.job_pb2 import JOB_STATE_PENDING, JOB_STATE_RUNNING, Job, JobState
from rearview.v1.memory_pb2 import KIND_TURN
from rearview.v1.memory_service_pb2 import GetJobRequest, ReflectRequest, ReflectResponse
from rearview_server.clock import micros_of
from rearview_server.errors import CallError, invalid, namespace_not_found, quote
from rearview_server.reflect.runner import JobRunner
from rearview_server.replies import ReplyBudget
from rearview_server.resources import Resources
from rearview_server.storage.keys import pack
from rearview_server.storage.records_pb2 import JobRecord
from rearview_server.validation.fields import check_enum, check_name, check_optional_name
from rearview_server.validation.page_tokens import Pager
from rearview_server.write.idempotency import Attempt
from rearview_server.write.intake import Intake
from rearview_server.write.jobs import start_job
from rearview_server.write.transaction import changing, new_id


def reflect(resources: Resources, request: ReflectRequest) -> ReflectResponse:
    """Stores the turns and the job together. The reply's job has only its id."""
    check_name("namespace", request.namespace)
    check_optional_name("session_id", request.session_id)
    attempt = Attempt.of(request, request.idempotency_key)
    session_id = _adopt_turns(request)
    intake = Intake(resources, "turns", request.turns, request.time_zone)
    intake.prepare(request.namespace, attempt)
    with intake.giving_way(), changing(resources.namespaces, request.namespace) as transaction:
        if not (transaction.existed or request.turns):
            raise namespace_not_found(request.namespace)
        if earlier := attempt.earlier_reply(transaction.stored, ReflectResponse):
            return earlier
        intake.store(transaction, request.force)
        job_id = start_job(transaction, session_id, force=request.force)
        reply = ReflectResponse(job=Job(id=job_id), warnings=intake.warnings)
        transaction.remember(attempt, reply)
        return reply


def get_job(resources: Resources, request: GetJobRequest, runner: JobRunner) -> Job:
    check_name("namespace", request.namespace)
    check_name("id", request.id)
    with resources.namespaces.reading(request.namespace) as view:
        record = view.stored.job(request.id) if view else None
        if view is None or record is None:
            raise CallError(
                errors_pb2.ERROR_REASON_JOB_NOT_FOUND,
                f"namespace {quote(request.namespace)} has no job {quote(request.id)}",
            )
        job, budget = record.job, ReplyBudget()
        budget.admits(job)
        for made in filter(None, map(view.stored.record_by_id, record.memory_ids)):
            if not budget.admits(made.memory):
                job.truncated = True
                break
            job.memories.append(made.memory)
    if job.HasField("finish_time"):
        resources.namespaces.database.sync()  # To report a job as done is to acknowledge it.
    return _as_it_stands(request.namespace, record, runner)


def list_jobs(
    resources: Resources, request: ListJobsRequest, runner: JobRunner
) -> ListJobsResponse:
    check_name("namespace", request.namespace)
    check_optional_name("session_id", request.session_id)
    check_enum("state", request.state, JobState)
    pager = Pager(request)
    with resources.namespaces.reading(request.namespace) as view:
        records = view.stored.jobs() if view else ()  # One scan needs no lock to agree with itself.
    jobs = {
        pack(micros_of(job.create_time)) + job.id.encode(): job
        for job in (_as_it_stands(request.namespace, it, runner) for it in records)
        if request.session_id in ("", job.session_id) and request.state in (0, job.state)
    }
    resources.namespaces.database.sync()
    page, token = pager.page(jobs.items(), lambda job: job, descending=True)
    return ListJobsResponse(jobs=page, next_page_token=token, total_size=len(jobs))


def _as_it_stands(namespace: str, record: JobRecord, runner: JobRunner) -> Job:
    job = record.job
    has_begun = record.commit_count or runner.is_running(namespace, job.id)
    if job.state == JOB_STATE_PENDING and has_begun:
        job.state = JOB_STATE_RUNNING
    return job


def _adopt_turns(request: ReflectRequest) -> str:
    """Puts the inline turns in one session, and returns the session to reflect on."""
    if not request.turns:
        return request.session_id
    named = (turn.session_id for turn in request.turns if turn.session_id)
    session_id = request.session_id or next(named, "") or f"session-{new_id()}"
    for position, turn in enumerate(request.turns):
        if turn.session_id not in ("", session_id):
            raise invalid(
                f"turns[{position}].session_id",
                f"is {quote(turn.session_id)}, but this call reflects on {quote(session_id)}",
            )
        turn.session_id = session_id
        turn.kind = turn.kind or KIND_TURN
    return session_id
