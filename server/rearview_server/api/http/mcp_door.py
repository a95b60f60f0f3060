"""Starts the MCP app when it is first asked for, as its SDK takes a second to import."""

import asyncio
import importlib

from starlette.types import ASGIApp, Receive, Scope, Send

from rearview_server.api.http.json_replies import error_response
from rearview_server.api.operations import Operations
from rearview_server.errors import server_stopping
from rearview_server.settings import Settings

MCP_PATHS = ("/mcp", "/mcp/{rest:path}", "/sse", "/sse/{rest:path}", "/messages/{rest:path}")


class McpDoor:
    def __init__(self, operations: Operations, settings: Settings) -> None:
        self._operations, self._settings = operations, settings
        self._closing = asyncio.Event()
        self._app: asyncio.Future[ASGIApp] = asyncio.get_running_loop().create_future()
        self._life: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._closing.is_set():
            await error_response(server_stopping())(scope, receive, send)
            return
        if self._life is None:
            self._life = asyncio.create_task(self._live())
        app = await asyncio.shield(self._app)
        await app(scope, receive, send)

    async def close(self) -> None:
        self._closing.set()
        if self._life is not None:
            await self._life

    async def _live(self) -> None:
        """One task must both enter and leave the SDK's task groups."""
        try:
            mcp = await asyncio.to_thread(importlib.import_module, "rearview_server.api.mcp.http")
            async with mcp.serving(self._operations.call, self._settings) as app:
                self._app.set_result(app)
                await self._closing.wait()
        except Exception as error:
            if self._app.done():
                raise
            self._app.set_exception(error)
