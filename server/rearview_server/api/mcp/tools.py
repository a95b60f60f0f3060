"""Lists the tools, runs one, and words its failure in terms of its own arguments."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import MCPError, types

from rearview.v1 import errors_pb2
from rearview_server.api.errors import for_caller
from rearview_server.api.mcp import changing, reading
from rearview_server.api.mcp.arguments import Arguments, read_arguments
from rearview_server.api.mcp.calls import Call
from rearview_server.api.mcp.results import Result, as_text
from rearview_server.api.mcp.wording import TOOLS
from rearview_server.errors import CallError, quote

_HANDLERS: dict[str, Callable[[Call, Arguments], Awaitable[Result]]] = {
    "memory_write": changing.write,
    "memory_search": reading.search,
    "memory_commit": changing.commit,
    "memory_context": reading.context,
    "memory_list": reading.list_or_read,
    "memory_delete": changing.delete,
    "memory_feedback": changing.feedback,
}

_ENCLOSING_FIELDS = re.compile(r"^(memories\[0\]\.|filter\.)")
_ARGUMENTS_BY_FIELD = {
    "tags_all": "tags",
    "page_size": "limit",
    "page_token": "cursor",
    "experience": "problem, solution, symptoms, decisions and pitfalls",
}


def list_tools() -> list[types.Tool]:
    return [
        types.Tool(
            name=tool.name,
            title=tool.title,
            description=tool.description,
            input_schema=tool.input_schema,
            annotations=types.ToolAnnotations(
                title=tool.title,
                read_only_hint=tool.read_only,
                destructive_hint=tool.destructive,
                idempotent_hint=True,
                open_world_hint=False,
            ),
        )
        for tool in TOOLS.values()
    ]


async def run_tool(
    call: Call, name: str, given: dict[str, Any], default_namespace: str
) -> types.CallToolResult:
    if name not in TOOLS:
        problem = f"There is no tool {quote(name)}. The tools are: {', '.join(TOOLS)}"
        raise MCPError(types.INVALID_PARAMS, problem)
    try:
        arguments = read_arguments(TOOLS[name], given, default_namespace)
        text, is_error = as_text(await _HANDLERS[name](call, arguments)), False
    except Exception as error:
        text, is_error = _in_tool_terms(for_caller(error, name)), True
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)


def _in_tool_terms(error: CallError) -> str:
    if error.reason == errors_pb2.ERROR_REASON_MEMORY_NOT_FOUND:
        return f"id: {error}"
    field, bracket, position = _ENCLOSING_FIELDS.sub("", error.field).partition("[")
    argument = _ARGUMENTS_BY_FIELD.get(field, field) + bracket + position
    return argument + str(error).removeprefix(error.field)
