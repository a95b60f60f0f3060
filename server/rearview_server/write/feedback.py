"""Feedback."""

from rearview.v1.memory_service_pb2 import FeedbackRequest, FeedbackResponse
from rearview.v1.trace_pb2 import ACTION_FEEDBACK
from rearview_server.errors import memory_not_found
from rearview_server.resources import Resources
from rearview_server.validation.fields import check_name
from rearview_server.write.idempotency import Attempt
from rearview_server.write.tracing import trace_changes
from rearview_server.write.transaction import changing


def feedback(resources: Resources, request: FeedbackRequest) -> FeedbackResponse:
    check_name("namespace", request.namespace)
    check_name("id", request.id)
    attempt = Attempt.of(request, request.idempotency_key)
    with changing(resources.namespaces, request.namespace) as transaction:
        if earlier := attempt.earlier_reply(transaction.stored, FeedbackResponse):
            return earlier
        record = transaction.record_by_id(request.id)
        if record is None:
            raise memory_not_found(request.namespace, request.id)
        with transaction.amending(record.sequence, new_version=False) as memory:
            track = memory.track
            track.helpful_count += request.helpful
            track.unhelpful_count += not request.helpful
            reports = track.helpful_count + track.unhelpful_count
            track.success_rate = (track.helpful_count + 1) / (reports + 2)
            if request.helpful:  # To have helped is to have been used.
                memory.update_time.CopyFrom(transaction.now)
        trace_changes(resources.tracer, transaction, ACTION_FEEDBACK)
        reply = FeedbackResponse(
            success_rate=track.success_rate,
            helpful_count=track.helpful_count,
            unhelpful_count=track.unhelpful_count,
            revision=transaction.revision,
        )
        transaction.remember(attempt, reply)
        return reply
