"""How the protos' names are spelled over HTTP."""

import re
from functools import cache

from google.protobuf.descriptor import EnumDescriptor, MethodDescriptor

from rearview_server.api.services import SERVICES


def operation_id(method: MethodDescriptor) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", method.name).lower()


def path_of(method: MethodDescriptor) -> str:
    return f"/v1/{operation_id(method)}"


def _streams(method: MethodDescriptor) -> bool:
    return bool(method.client_streaming or method.server_streaming)


UNARY_METHODS = [it for service in SERVICES for it in service.methods if not _streams(it)]
STREAMING_METHODS = [it for service in SERVICES for it in service.methods if _streams(it)]


@cache
def short_names(enum: EnumDescriptor) -> dict[str, int]:
    """Such as "turn" for KIND_TURN. The first value, which means unset, has none."""
    prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
    return {value.name.removeprefix(prefix).lower(): value.number for value in enum.values[1:]}
