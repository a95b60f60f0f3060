"""Write."""

from rearview.v1.memory_service_pb2 import WriteRequest, WriteResponse
from rearview_server.errors import invalid
from rearview_server.resources import Resources
from rearview_server.validation.fields import check_name, check_optional_name
from rearview_server.write.idempotency import Attempt
from rearview_server.write.intake import Intake
from rearview_server.write.jobs import start_due_jobs, start_job
from rearview_server.write.transaction import changing


def write(resources: Resources, request: WriteRequest) -> WriteResponse:
    check_name("namespace", request.namespace)
    check_optional_name("session_id", request.session_id)
    attempt = Attempt.of(request, request.idempotency_key)
    for memory in request.memories:
        memory.session_id = memory.session_id or request.session_id
    ending = _ending_sessions(request)
    if not request.memories and not ending:
        raise invalid("memories", "must hold at least one memory")

    intake = Intake(resources, "memories", request.memories, request.time_zone)
    intake.prepare(request.namespace, attempt)
    with changing(resources.namespaces, request.namespace) as transaction:
        if earlier := attempt.earlier_reply(transaction.stored, WriteResponse):
            return earlier
        results = intake.store(transaction, request.force, request.judge_experiences)
        reply = WriteResponse(results=results)
        reply.warnings.extend(intake.warnings)
        reply.job_ids.extend(start_job(transaction, session_id) for session_id in ending)
        reply.job_ids.extend(
            start_due_jobs(transaction, resources.policy(transaction.info), ending)
        )
        reply.revision = transaction.revision
        transaction.remember(attempt, reply)
        return reply


def _ending_sessions(request: WriteRequest) -> list[str]:
    if not request.end_session:
        return []
    named = [request.session_id, *(memory.session_id for memory in request.memories)]
    if not any(named):
        raise invalid("end_session", "needs a session_id, on the request or on a memory")
    return list(dict.fromkeys(filter(None, named)))
