"""The failures that a caller or an operator is told about."""

from rearview.v1 import errors_pb2

_LONGEST_QUOTE = 80


class CallError(Exception):
    """A call failed for a documented reason. Each front door translates it."""

    def __init__(
        self,
        reason: errors_pb2.ErrorReason.ValueType,
        message: str,
        field: str = "",
        retry_seconds: float | None = None,
    ) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.reason = reason
        self.field = field
        self.retry_seconds = retry_seconds
        self._problem = message

    @property
    def reason_name(self) -> str:
        return errors_pb2.ErrorReason.Name(self.reason).removeprefix("ERROR_REASON_")

    def within(self, field: str) -> "CallError":
        """The same error, of a request that is this field of a larger one."""
        inner = self.field and f"{field}.{self.field}"
        return CallError(self.reason, self._problem, inner, self.retry_seconds)


class StartupError(Exception):
    """The server cannot start, for a cause that its operator can mend."""


def invalid(field: str, message: str) -> CallError:
    return CallError(errors_pb2.ERROR_REASON_INVALID_FIELD, message, field)


def quote(text: str) -> str:
    """A caller's text, escaped and short enough for a log line or a gRPC trailer."""
    return repr(text[:_LONGEST_QUOTE]) + ("..." if len(text) > _LONGEST_QUOTE else "")


def memory_not_found(namespace: str, memory_id: str) -> CallError:
    return CallError(
        errors_pb2.ERROR_REASON_MEMORY_NOT_FOUND,
        f"namespace {quote(namespace)} has no memory {quote(memory_id)}",
    )


def namespace_not_found(namespace: str) -> CallError:
    return CallError(
        errors_pb2.ERROR_REASON_NAMESPACE_NOT_FOUND, f"there is no namespace {quote(namespace)}"
    )


def server_stopping() -> CallError:
    return CallError(errors_pb2.ERROR_REASON_SERVER_STOPPING, "the server is stopping: try again")


def database_unavailable(problem: str = "cannot be reached") -> CallError:
    return CallError(
        errors_pb2.ERROR_REASON_DATABASE_UNAVAILABLE, f"the cluster's database {problem}: try again"
    )
