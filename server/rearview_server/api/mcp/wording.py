"""What agents read, as the TOML files here give it."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

Schema = dict[str, Any]


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    title: str
    description: str
    read_only: bool
    destructive: bool
    properties: dict[str, Schema]
    required: list[str]

    @property
    def input_schema(self) -> Schema:
        required = {"required": self.required} if self.required else {}
        return {"type": "object", "properties": self.properties, **required}


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def _read_tools() -> dict[str, ToolSpec]:
    document, tools = _read("tools"), {}
    for name, tool in document["tools"].items():
        arguments = tool.pop("arguments") | {"namespace": document["namespace"]}
        required = [key for key, schema in arguments.items() if schema.pop("required", False)]
        properties = {
            key: (document["shared"][schema.pop("like")] if "like" in schema else {}) | schema
            for key, schema in arguments.items()
        }
        tools[name] = ToolSpec(name, properties=properties, required=required, **tool)
    return tools


_WORDING = _read("wording")

TOOLS = _read_tools()
INSTRUCTIONS: str = _WORDING["instructions"]
PROMPT: dict[str, str] = _WORDING["prompt"]
CORE: dict[str, Any] = _WORDING["core"]
MEMORY: dict[str, Any] = _WORDING["memory"]
NOTES: dict[str, str] = _WORDING["notes"]
