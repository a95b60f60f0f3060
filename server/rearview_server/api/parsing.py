"""Reads a request from its bytes. gRPC itself would answer a malformed one with INTERNAL."""

from google.protobuf.message import DecodeError, Message

from rearview.v1 import errors_pb2
from rearview_server.errors import CallError, invalid
from rearview_server.limits import KIB, Limits
from rearview_server.storage.wire import read_varint
from rearview_server.validation.fields import check_at_most

_SMALL_REQUEST_BYTES = 64 * KIB
_MOST_SINGLE_FIELDS = 64
_VARINT, _LENGTH_DELIMITED = 0, 2


def check_request_size(size: int, limits: Limits) -> None:
    check_at_most("request", size, limits.max_request_bytes, "bytes")


def most_items(limits: Limits) -> int:
    """Loose, so that a request just past a limit gets the error that names that limit."""
    return 10 * limits.max_memories + limits.max_sub_queries + limits.max_shared_namespaces


def parse_request(request_type: type[Message], data: bytes, limits: Limits) -> Message:
    check_request_size(len(data), limits)
    # Two bytes on the wire can be an empty memory of hundreds, so items are counted first.
    most = most_items(limits)
    if len(data) > _SMALL_REQUEST_BYTES and _has_more_fields(data, most + _MOST_SINGLE_FIELDS):
        raise CallError(
            errors_pb2.ERROR_REASON_LIMIT_EXCEEDED,
            f"holds over {most:,} items, where the limit is {limits.max_memories:,} memories",
            "request",
        )
    try:
        request = request_type.FromString(data)
    except DecodeError:
        raise invalid(
            "request",
            f"is not a valid {request_type.DESCRIPTOR.name}: look for a string that is not UTF-8,"
            " such as a lone surrogate, or for metadata nested too deeply",
        ) from None
    # Unknown fields would be stored and served without ever having been checked.
    request.DiscardUnknownFields()
    return request


def _has_more_fields(data: bytes, count: int) -> bool:
    """Counts the outermost fields only. What it cannot follow is left for the parser to judge."""
    position = 0
    for _ in range(count):
        tag, position = read_varint(data, position)
        value, position = read_varint(data, position)
        if tag & 7 == _LENGTH_DELIMITED:
            position += value
        if position >= len(data) or tag & 7 not in (_VARINT, _LENGTH_DELIMITED):
            return False
    return True
