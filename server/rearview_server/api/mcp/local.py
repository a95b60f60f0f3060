"""Makes MCP's calls to the server in this process."""

from typing import Any

from google.protobuf.message import Message

from rearview_server.api.reception import Reception


class LocalCall:
    """For one use of a tool. It may take several RPCs, and a rate limit refuses only the first."""

    def __init__(self, reception: Reception, authorization: str) -> None:
        self._reception, self._authorization = reception, authorization
        self._has_begun = False

    async def __call__(self, rpc: str, request: Message, seconds_left: float | None = None) -> Any:
        receiving = self._reception.receiving("mcp", rpc, self._authorization, self._has_begun)
        async with receiving as visit:
            self._has_begun = True
            return await visit.call(request, request.ByteSize(), seconds_left)
