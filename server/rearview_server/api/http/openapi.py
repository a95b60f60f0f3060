"""The OpenAPI documents: the whole API, and the three calls that make a Dify custom tool."""

from collections.abc import Iterable
from importlib.metadata import version

from google.protobuf.descriptor import Descriptor, FieldDescriptor, MethodDescriptor

from rearview.v1.errors_pb2 import Failure
from rearview_server.api.http.json_requests import is_repeated
from rearview_server.api.http.naming import UNARY_METHODS, operation_id, path_of, short_names
from rearview_server.api.http.schemas import Components, Schema, comment_on, describe, plain_type_of
from rearview_server.api.services import SERVICES

# What a tool offers of each message. The fields' types and words still come from the protos.
_TOOL_FIELDS = {
    "WriteRequest": ("namespace", "memories", "session_id", "time_zone"),
    "Memory": ("text", "kind", "role", "speaker", "tags"),
    "SearchRequest": ("namespace", "query", "limit", "session_id"),
    "ChatRequest": ("namespace", "text", "session_id"),
}
_REQUIRED_BY_A_TOOL = ("namespace", "memories", "text", "query")


def full_document(server_url: str) -> Schema:
    components = Components()
    failure = _json("Why the call failed.", components.reference(Failure.DESCRIPTOR))
    operations = {}
    for method in UNARY_METHODS:
        reply = _json(
            comment_on(method.output_type.full_name), components.reference(method.output_type)
        )
        operations[method] = {
            **_operation(method, components.reference(method.input_type)),
            "tags": [method.containing_service.name],
            "responses": {"200": reply, "default": failure},
        }
    return {
        **_document(server_url, operations.items()),
        "tags": [{"name": it.name, "description": comment_on(it.full_name)} for it in SERVICES],
        "components": {"schemas": components.schemas},
    }


def tool_document(server_url: str) -> Schema:
    """It has no references, as Dify follows only some, and leaves the replies undescribed."""
    operations = []
    for method in (it for it in UNARY_METHODS if it.input_type.name in _TOOL_FIELDS):
        reply = _json(comment_on(method.output_type.full_name), {"type": "object"})
        operation = _operation(method, _tool_object(method.input_type))
        operations.append((method, {**operation, "responses": {"200": reply}}))
    return _document(server_url, operations)


def _document(server_url: str, operations: Iterable[tuple[MethodDescriptor, Schema]]) -> Schema:
    return {
        "openapi": "3.0.3",
        "info": {
            "title": "Rearview",
            "description": "Long-term memory for LLM agents.",
            "version": version("rearview-server"),
        },
        "servers": [{"url": server_url}],
        "paths": {path_of(method): {"post": operation} for method, operation in operations},
    }


def _operation(method: MethodDescriptor, request: Schema) -> Schema:
    comment = comment_on(method.full_name)
    return {
        "operationId": operation_id(method),
        "summary": comment.partition(". ")[0].removesuffix("."),
        "description": comment,
        "requestBody": {
            **_json(comment_on(method.input_type.full_name), request),
            "required": True,
        },
    }


def _json(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _tool_object(message: Descriptor) -> Schema:
    names = _TOOL_FIELDS[message.name]
    return {
        "type": "object",
        "required": [name for name in names if name in _REQUIRED_BY_A_TOOL],
        "properties": {name: _tool_field(message.fields_by_name[name]) for name in names},
    }


def _tool_field(field: FieldDescriptor) -> Schema:
    description, schema = describe(field), plain_type_of(field)
    if field.enum_type is not None:
        schema = {"type": "string", "enum": list(short_names(field.enum_type))}
    elif schema is None:
        assert field.message_type is not None
        schema = _tool_object(field.message_type)
        # Dify shows its model the description of a list, and not the schema of the items.
        keys = ", ".join(f'"{name}"' for name in schema["properties"])
        description += f" Each is a JSON object, of whose keys only the first is needed: {keys}."
    if is_repeated(field):
        schema = {"type": "array", "items": schema}
    return {**schema, "description": description}
