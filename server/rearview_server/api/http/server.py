"""Runs the HTTP port with uvicorn, on the event loop that serves gRPC."""

import asyncio
import socket
from contextlib import AbstractContextManager, nullcontext, suppress

import uvicorn
from starlette.types import Receive, Scope, Send

from rearview_server.api.http.app import build_app
from rearview_server.api.http.guard import AllowList
from rearview_server.api.http.json_replies import error_response
from rearview_server.api.http.mcp_door import McpDoor
from rearview_server.api.operations import Operations
from rearview_server.errors import server_stopping
from rearview_server.settings import Settings

# Longer than the minute for which proxies keep an idle connection, or they would race its closing.
_IDLE_CONNECTION_SECONDS = 75


class _Uvicorn(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The process has one handler, which drains both ports."""
        return nullcontext()


class HttpServer:
    def __init__(
        self,
        listener: socket.socket,
        operations: Operations,
        allowed: AllowList,
        settings: Settings,
    ) -> None:
        self._mcp = McpDoor(operations, settings)
        self._app = build_app(operations, self._mcp, allowed, settings)
        config = uvicorn.Config(
            self._serve,
            interface="asgi3",
            http="h11",  # httptools is faster, but puts no bound on a request's headers.
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=_IDLE_CONNECTION_SECONDS,
        )
        self._uvicorn = _Uvicorn(config)
        self._running = asyncio.create_task(self._uvicorn.serve([listener]))

    async def stop(self, last_replies_seconds: float) -> None:
        """Call it when no call is at work, or when they have had their time."""
        self._uvicorn.should_exit = True
        await self._mcp.close()
        await asyncio.wait([self._running], timeout=last_replies_seconds)
        state = self._uvicorn.server_state
        for connection in list(state.connections):
            connection.transport.abort()
        for request in state.tasks:
            request.cancel()
        await self._running

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except asyncio.CancelledError:
            # `stop` has cut the request off. uvicorn would log that as a fault.
            with suppress(RuntimeError):
                await error_response(server_stopping())(scope, receive, send)
