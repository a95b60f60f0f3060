"""Starts the MCP app when it is first asked for, as its SDK takes a second to import."""

import asyncio
import importlib
from contextvars import Context

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from rearview_server.api.http.json_replies import error_response
from rearview_server.api.reception import Reception
from rearview_server.errors import CallError, server_stopping
from rearview_server.settings import Settings

MCP_PATHS = ("/mcp", "/mcp/{rest:path}", "/sse", "/sse/{rest:path}", "/messages/{rest:path}")
CALLER = "rearview.caller"
"""Where in a request's scope the MCP app finds its Caller."""


class McpDoor:
    def __init__(self, reception: Reception, settings: Settings) -> None:
        self._reception, self._settings = reception, settings
        self._closing = asyncio.Event()
        self._app: asyncio.Future[ASGIApp] = asyncio.get_running_loop().create_future()
        self._life: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if self._closing.is_set():
                raise server_stopping()
            caller = await self._reception.identify(Headers(scope=scope).get("authorization", ""))
        except CallError as error:
            self._reception.note_refusal("mcp", error)
            await error_response(error)(scope, receive, send)
            return
        if self._life is None:
            # It outlives this request, and must not log under its id.
            self._life = asyncio.create_task(self._live(), context=Context())
        app = await asyncio.shield(self._app)
        await app({**scope, CALLER: caller}, receive, send)

    async def close(self) -> None:
        self._closing.set()
        if self._life is not None:
            await self._life

    async def _live(self) -> None:
        """One task must both enter and leave the SDK's task groups."""
        try:
            mcp = await asyncio.to_thread(importlib.import_module, "rearview_server.api.mcp.http")
            async with mcp.serving(self._reception, self._settings) as app:
                self._app.set_result(app)
                await self._closing.wait()
        except Exception as error:
            if self._app.done():
                raise
            self._app.set_exception(error)
