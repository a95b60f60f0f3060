"""Translates a CallError into a gRPC status with google.rpc details."""

import logging
import math

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from rearview.v1 import errors_pb2 as reasons
from rearview_server.errors import CallError
from rearview_server.telemetry.arrivals import current_arrival

log = logging.getLogger(__name__)

_DOMAIN = "rearview"

_CODES = {
    reasons.ERROR_REASON_INVALID_FIELD: grpc.StatusCode.INVALID_ARGUMENT,
    reasons.ERROR_REASON_LIMIT_EXCEEDED: grpc.StatusCode.INVALID_ARGUMENT,
    reasons.ERROR_REASON_DIMENSION_MISMATCH: grpc.StatusCode.INVALID_ARGUMENT,
    reasons.ERROR_REASON_EMBEDDER_MISMATCH: grpc.StatusCode.FAILED_PRECONDITION,
    reasons.ERROR_REASON_MEMORY_NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    reasons.ERROR_REASON_NAMESPACE_NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    reasons.ERROR_REASON_JOB_NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    reasons.ERROR_REASON_VERSION_CONFLICT: grpc.StatusCode.ABORTED,
    reasons.ERROR_REASON_IDEMPOTENCY_KEY_REUSED: grpc.StatusCode.ALREADY_EXISTS,
    reasons.ERROR_REASON_NAMESPACE_NOT_EMPTY: grpc.StatusCode.FAILED_PRECONDITION,
    reasons.ERROR_REASON_EMBEDDER_UNAVAILABLE: grpc.StatusCode.UNAVAILABLE,
    reasons.ERROR_REASON_STORAGE_UNAVAILABLE: grpc.StatusCode.UNAVAILABLE,
    reasons.ERROR_REASON_INTERNAL: grpc.StatusCode.INTERNAL,
    reasons.ERROR_REASON_LLM_NOT_CONFIGURED: grpc.StatusCode.FAILED_PRECONDITION,
    reasons.ERROR_REASON_LLM_UNAVAILABLE: grpc.StatusCode.UNAVAILABLE,
    reasons.ERROR_REASON_LLM_BUDGET_SPENT: grpc.StatusCode.RESOURCE_EXHAUSTED,
    reasons.ERROR_REASON_REVISION_TOO_OLD: grpc.StatusCode.OUT_OF_RANGE,
    reasons.ERROR_REASON_REVISION_NOT_REACHED: grpc.StatusCode.OUT_OF_RANGE,
    reasons.ERROR_REASON_OVERLOADED: grpc.StatusCode.RESOURCE_EXHAUSTED,
    reasons.ERROR_REASON_SERVER_STOPPING: grpc.StatusCode.UNAVAILABLE,
    reasons.ERROR_REASON_FOREIGN_HOST: grpc.StatusCode.PERMISSION_DENIED,
    reasons.ERROR_REASON_FOREIGN_ORIGIN: grpc.StatusCode.PERMISSION_DENIED,
    reasons.ERROR_REASON_ROUTE_NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    reasons.ERROR_REASON_KEY_REFUSED: grpc.StatusCode.UNAUTHENTICATED,
    reasons.ERROR_REASON_ACCESS_DENIED: grpc.StatusCode.PERMISSION_DENIED,
    reasons.ERROR_REASON_RATE_LIMITED: grpc.StatusCode.RESOURCE_EXHAUSTED,
    reasons.ERROR_REASON_QUOTA_EXCEEDED: grpc.StatusCode.RESOURCE_EXHAUSTED,
    reasons.ERROR_REASON_KEY_NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    reasons.ERROR_REASON_DATABASE_UNAVAILABLE: grpc.StatusCode.UNAVAILABLE,
}
_OVERLOAD_PAUSE_SECONDS = 0.25


def for_caller(error: Exception, rpc: str) -> CallError:
    """Of a fault, the caller learns only where to look in the log."""
    if isinstance(error, CallError):
        return error.with_traceback(None)  # Its frames hold the request, in a cycle.
    log.error("%s failed", rpc, exc_info=error)
    message = f"{rpc} met a fault in the server, whose log has the details"
    if (arrival := current_arrival.get()) is not None:
        message += f" under the request id {arrival.request_id}"
    return CallError(reasons.ERROR_REASON_INTERNAL, message)


def code_of(error: CallError) -> grpc.StatusCode:
    return _CODES[error.reason]


def retry_seconds_of(error: CallError) -> float | None:
    """Rounded up to a millisecond, so that a caller who waits as told is not early."""
    if error.retry_seconds is not None:
        return math.ceil(error.retry_seconds * 1000) / 1000
    return _OVERLOAD_PAUSE_SECONDS if error.reason == reasons.ERROR_REASON_OVERLOADED else None


def failure_of(error: CallError) -> reasons.Failure:
    code = code_of(error).value[0]
    return reasons.Failure(
        code=code,
        reason=error.reason_name,
        message=str(error),
        field=error.field,
        retry_seconds=retry_seconds_of(error),
    )


def status_of(error: CallError) -> grpc.Status:
    message = str(error)
    status = status_pb2.Status(code=code_of(error).value[0], message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason_name, domain=_DOMAIN))
    if (seconds := retry_seconds_of(error)) is not None:
        retry = error_details_pb2.RetryInfo()
        retry.retry_delay.FromMilliseconds(round(seconds * 1000))
        status.details.add().Pack(retry)
    if error.field:
        bad_request = error_details_pb2.BadRequest()
        bad_request.field_violations.add(field=error.field, description=message)
        status.details.add().Pack(bad_request)
    return rpc_status.to_status(status)
