"""All that MCP needs of a server, whether it is this process or another."""

from typing import Any, Protocol

from google.protobuf.message import Message


class Call(Protocol):
    async def __call__(
        self, rpc: str, request: Message, seconds_left: float | None = None, /
    ) -> Any:
        """Makes a unary RPC, such as "Write", and gives its reply. Raises CallError."""
