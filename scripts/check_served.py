"""Fails unless the installed server serves the console's files, /openapi.json and /mcp.

check_wheel.sh runs it with the wheel's Python. The checkout says which files there should be.
"""

import asyncio
import json
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from mcp import Client

from rearview_server import testing
from rearview_server.cli.demo_story import play_story

CHECKOUT = Path(__file__).resolve().parents[1]
STATIC = CHECKOUT / "server/rearview_server/api/console/static"


def require(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"The installed wheel fails this check: {what}")


def get(url: str) -> bytes:
    with build_opener(ProxyHandler({})).open(url, timeout=60) as reply:
        return reply.read()


async def search_by_mcp(url: str, namespace: str) -> str:
    async with Client(url) as client:
        found = await client.call_tool(
            "memory_search", {"namespace": namespace, "query": "peanuts"}
        )
        return found.model_dump_json()


require(Path(testing.__file__).is_relative_to(sys.prefix), "it is what was imported")
with testing.LocalServer(None, "--embedder", "none") as server:
    root = f"http://{server.http_address}"
    require(get(f"{root}/") == (STATIC / "index.html").read_bytes(), "/ is the console")
    for file in STATIC.rglob("*.*"):
        if (name := file.relative_to(STATIC).as_posix()) != "index.html":
            require(get(f"{root}/console/{name}") == file.read_bytes(), f"{name} is served")
    paths = json.loads(get(f"{root}/openapi.json"))["paths"]
    require("/v1/search" in paths, "/openapi.json describes Search")
    found = asyncio.run(search_by_mcp(f"{root}/mcp", play_story(server.address)))
    require("allergic to peanuts" in found, "/mcp finds a memory of the demo's story")
