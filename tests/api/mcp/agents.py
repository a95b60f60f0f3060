"""The official MCP client, in a form that a test can call without awaiting."""

import json
import os
import sys
from contextlib import contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client

REARVIEW = str(Path(sys.executable).with_name("rearview"))

HARD_TASK = {
    "problem": "The nightly export job crashes with a UnicodeDecodeError",
    "symptoms": ["UnicodeDecodeError: 'utf-8' codec can't decode byte 0xb5"],
    "solution": "It turned out that one supplier sends GBK. I set the encoding for each supplier.",
    "pitfalls": ["Upgrading pandas made no difference", "Ignoring errors dropped rows"],
}
ROUTINE_TASK = {"problem": "Rename the README's title", "solution": "Renamed it"}


class Agent:
    """`agent.write(text="tea")` calls memory_write, and gives its result."""

    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def __getattr__(self, tool):
        return lambda **arguments: json.loads(self.text(tool, **arguments))

    def ask(self, method, *arguments):
        return self._portal.call(getattr(self.client, method), *arguments)

    def text(self, tool, /, **arguments):
        return self._call(tool, arguments, is_error=False)

    def error(self, tool, /, **arguments):
        return self._call(tool, arguments, is_error=True)

    def texts(self, **arguments):
        return [memory["text"] for memory in self.list(**arguments)["memories"]]

    def resource(self, uri):
        (contents,) = self.ask("read_resource", uri).contents
        return contents.text

    def _call(self, tool, arguments, is_error):
        result = self.ask("call_tool", f"memory_{tool}", arguments)
        (content,) = result.content
        assert result.is_error == is_error, content.text
        return content.text


@contextmanager
def connected(transport, mode="auto"):
    client = Client(transport, mode=mode, read_timeout_seconds=120)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)


def over_http(server, path):
    url = f"http://{server.http_address}{path}"
    return sse_client(url) if path.startswith("/sse") else url


def over_stdio(*arguments, env=None, errors=sys.__stderr__, command=(REARVIEW, "mcp")):
    parameters = StdioServerParameters(command=command[0], args=[*command[1:], *arguments], env=env)
    return stdio_client(parameters, errors)


def own_environment(**variables):
    return {k: v for k, v in os.environ.items() if not k.startswith("REARVIEW_")} | variables


def request(request_id, method, **params):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def tool_call(request_id, tool, **arguments):
    return request(request_id, "tools/call", name=f"memory_{tool}", arguments=arguments)


HANDSHAKE = [
    request(
        0,
        "initialize",
        protocolVersion="2024-11-05",
        capabilities={},
        clientInfo={"name": "test", "version": "1"},
    ),
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
]
