"""The exception tree: one class for each gRPC status that a caller can act on."""

from collections.abc import Iterable
from typing import Any, ClassVar

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped, unused-ignore]


class RearviewError(Exception):
    """The base of every error that the client raises.

    Attributes:
        message: What went wrong, in words for a person.
        status: The name of the gRPC status, such as "NOT_FOUND".
        reason: The server's reason, such as "MEMORY_NOT_FOUND", if it gave one.
        field: The path of the field to blame, such as "memories[2].text", if there is one.
        idempotency_key: The key of the change that failed. Repeating it under this key is safe.
    """

    _status: ClassVar[str] = "UNKNOWN"

    def __init__(
        self, message: str, *, reason: str | None = None, field: str | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.status = self._status
        self.reason = reason
        self.field = field
        self.idempotency_key: str | None = None


class InvalidArgumentError(RearviewError, ValueError):
    """The client or the server refused a value. Nothing was changed."""

    _status = "INVALID_ARGUMENT"


class NotFoundError(RearviewError):
    """There is no such memory, job or namespace."""

    _status = "NOT_FOUND"


class AlreadyExistsError(RearviewError):
    """The idempotency key was used for a different request."""

    _status = "ALREADY_EXISTS"


class AbortedError(RearviewError):
    """The memory changed since it was read. Read it again, and retry."""

    _status = "ABORTED"


class FailedPreconditionError(RearviewError):
    """The server, the namespace or the client is in no state for this call."""

    _status = "FAILED_PRECONDITION"


class ResourceExhaustedError(RearviewError):
    """The request is more than the server accepts, or the day's LLM tokens are spent."""

    _status = "RESOURCE_EXHAUSTED"


class UnavailableError(RearviewError):
    """The server could not be reached, or cannot serve the call for now."""

    _status = "UNAVAILABLE"


class DeadlineExceededError(RearviewError):
    """No reply came in time. A change may or may not be stored."""

    _status = "DEADLINE_EXCEEDED"


class InternalError(RearviewError):
    """A fault in the server. A change may or may not be stored."""

    _status = "INTERNAL"


_BY_STATUS = {error._status: error for error in RearviewError.__subclasses__()}


def invalid(field: str, problem: str) -> InvalidArgumentError:
    """A refusal by the client, in the same shape as one by the server."""
    return InvalidArgumentError(f"{field} {problem}", reason="INVALID_FIELD", field=field)


def from_rpc(failure: grpc.RpcError, address: str) -> RearviewError:
    code = failure.code()
    message = failure.details() or code.name
    reason, field = _reason_and_field(failure.trailing_metadata() or ())
    # With no reason, the failure is gRPC's own, and its words mean little to a user.
    if reason is None and code is grpc.StatusCode.UNAVAILABLE:
        message = (
            f"Cannot reach a Rearview server at {address}. "
            "Start one with `rearview serve`, or check the address."
        )
    elif reason is None and code is grpc.StatusCode.DEADLINE_EXCEEDED:
        message = f"The Rearview server at {address} did not reply before the timeout."
    error = _BY_STATUS.get(code.name, RearviewError)(message, reason=reason, field=field)
    error.status = code.name
    return error


def _reason_and_field(trailers: Iterable[Any]) -> tuple[str | None, str | None]:
    info, request = error_details_pb2.ErrorInfo(), error_details_pb2.BadRequest()
    for key, value in trailers:
        if key == "grpc-status-details-bin" and isinstance(value, bytes):
            try:
                for detail in status_pb2.Status.FromString(value).details:
                    detail.Unpack(info if detail.Is(info.DESCRIPTOR) else request)
            except DecodeError:
                return None, None
    field = request.field_violations[0].field if request.field_violations else None
    return info.reason or None, field or None
