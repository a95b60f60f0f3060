"""A LlamaIndex message as the role and text of a turn."""

import json
from typing import Any

from llama_index.core.base.llms.types import (
    AudioBlock,
    ChatMessage,
    CitableBlock,
    CitationBlock,
    DocumentBlock,
    ImageBlock,
    MessageRole,
    TextBlock,
    ToolCallBlock,
    VideoBlock,
)

from rearview import Role
from rearview.adapters.llamaindex._template import without_injected

_ROLES = {
    MessageRole.USER: Role.USER,
    MessageRole.SYSTEM: Role.SYSTEM,
    MessageRole.DEVELOPER: Role.SYSTEM,
    MessageRole.TOOL: Role.TOOL,
    MessageRole.FUNCTION: Role.TOOL,
}


def role_of(message: ChatMessage) -> Role:
    return _ROLES.get(message.role, Role.ASSISTANT)


def text_of(message: ChatMessage, block_name: str) -> str:
    """Empty if it has nothing to remember."""
    lines = [without_injected(_described(block), block_name) for block in message.blocks]
    # Some integrations give tool calls only in OpenAI's form, and some in both.
    if not any(isinstance(block, ToolCallBlock) for block in message.blocks):
        lines += map(_openai_call, message.additional_kwargs.get("tool_calls") or ())
    return "\n".join(line for line in lines if line.strip())


def _described(block: object) -> str:
    """Thinking and cache points are no part of what was said."""
    match block:
        case TextBlock():
            return block.text
        case ToolCallBlock():
            return _call(block.tool_name, block.tool_kwargs)
        case CitableBlock():
            return "\n".join(map(_described, block.content))
        case CitationBlock():
            return _described(block.cited_content)
        case ImageBlock() | AudioBlock() | VideoBlock() | DocumentBlock():
            source = str(getattr(block, "title", None) or block.url or block.path or "")
            is_named = source and not source.startswith("data:")
            return f"[{block.block_type}: {source}]" if is_named else f"[{block.block_type}]"
    return ""


def _openai_call(call: Any) -> str:
    function = _field(call, "function") or call
    name, arguments = _field(function, "name"), _field(function, "arguments")
    return _call(name, arguments) if name and arguments is not None else _call("a tool", call)


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, dict) else getattr(holder, name, None)


def _call(name: str, arguments: Any) -> str:
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str)
    return f"Called {name} with {arguments}"
