"""A scenario's own server, and the steps that scenarios have in common."""

import itertools
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from rearview.v1.admin_service_pb2 import (
    VECTOR_SOURCE_UNSPECIFIED,
    ConfigureNamespaceRequest,
    GetNamespaceRequest,
    GetNamespaceResponse,
    Namespace,
    NamespaceSettings,
    VectorSource,
)
from rearview_server.bench.load.callers import Callers, send_all
from rearview_server.bench.load.calls import Supply, batch_count, hit_ids, search_call, write_calls
from rearview_server.bench.load.connection import EMPTY_CALL, BenchError, Call, Connection
from rearview_server.bench.load.corpus import Corpus
from rearview_server.bench.load.progress import counting
from rearview_server.bench.load.samples import Samples
from rearview_server.bench.load.server_usage import ServerUsage

CALLERS = 8


class Server(Protocol):
    """What scenarios use of `testing.LocalServer`."""

    address: str
    http_address: str
    data_dir: Path

    @property
    def pid(self) -> int: ...
    def start(self) -> object: ...
    def stop(self) -> int | None: ...
    def kill(self) -> None: ...
    def __exit__(self, *_: object) -> None: ...


@dataclass(frozen=True, slots=True)
class Setup:
    """What the command line chooses for every scenario."""

    new_server: Callable[[Path | None, Sequence[str]], Server]
    """From a folder, or None for a temporary one, and flags."""
    scale: float = 1.0
    data_dir: Path | None = None
    database_url: str = field(default="", repr=False)
    database_pids: tuple[int, ...] = ()

    def size(self, full: int, least: int = 1) -> int:
        return max(least, round(full * self.scale))

    def seconds(self, full: float) -> float:
        # CPU time is counted in hundredths of a second.
        return max(0.15, full * self.scale)


class Rig:
    connection: Connection
    usage: ServerUsage

    def __init__(self, setup: Setup, server: Server, connections: AsyncExitStack) -> None:
        self.setup, self.server, self._connections = setup, server, connections
        self.corpus = Corpus()

    @property
    def callers(self) -> Callers:
        return Callers(self.connection)

    async def start(self) -> None:
        self.server.start()
        self.usage = ServerUsage(self.server.pid)
        self.connection = Connection(self.server.address)
        await self._connections.enter_async_context(self.connection)
        await self.connection.send(EMPTY_CALL)

    async def stop(self, crash: bool = False) -> None:
        await self._connections.aclose()
        if crash:
            self.server.kill()
        elif code := self.server.stop():
            raise BenchError(f"the server ended with exit code {code}")

    async def hold_still(
        self,
        namespaces: Iterable[str],
        source: "VectorSource.ValueType" = VECTOR_SOURCE_UNSPECIFIED,
    ) -> None:
        """Turns automatic reflection off there, so that they hold just what is written."""
        settings = NamespaceSettings(
            reflect_every_turns=0, reflect_every_tokens=0, vector_source=source
        )
        requests = (ConfigureNamespaceRequest(namespace=n, settings=settings) for n in namespaces)
        calls = (Call("ConfigureNamespace", r.namespace, r.SerializeToString()) for r in requests)
        await send_all(self.connection, calls, CALLERS)

    async def write(self, namespace: str, positions: range, vectors: bool) -> None:
        calls = write_calls(self.corpus, namespace, positions, vectors)
        batches = batch_count(len(positions), vectors)
        await send_all(self.connection, counting(calls, "Filling", batches))

    async def fill(self, namespace: str, size: int, sort: str) -> Supply:
        """Returns searches of that sort, once the namespace is loaded and the server at rest."""
        await self.hold_still([namespace])
        await self.write(namespace, range(size), sort != "text")
        return await self.warmed(namespace, size, sort)

    async def warmed(self, namespace: str, size: int, sort: str) -> Supply:
        def make(count: int, _: bool) -> list[Call]:
            queries = self.corpus.queries(count, range(size))
            return [search_call(namespace, query, sort) for query in queries]

        searches, count = Supply(make), self.setup.size(200, 10)
        searches.prepare(count)
        await self.expect_hits(next(searches))
        await self.settle()
        await send_all(self.connection, itertools.islice(searches, count))
        return searches

    async def expect_hits(self, search: Call) -> None:
        if not hit_ids(await self.connection.send(search)):
            raise BenchError(f"a search of {search.namespace} found nothing")

    async def settle(self, quiet_seconds: float = 1) -> float:
        """Waits for background work to end, and returns how long it took."""
        waited = await self.usage.wait_until_idle(self.setup.seconds(quiet_seconds))
        if waited is None:
            raise BenchError("the server's background work did not end")
        return waited

    async def describe(self, namespace: str) -> Namespace:
        reply = await self.connection.ask("GetNamespace", GetNamespaceRequest(namespace=namespace))
        return GetNamespaceResponse.FromString(reply).namespace

    async def cpu_of(self, calls: Iterator[Call], seconds: float) -> tuple[float, Samples]:
        before = self.usage.cpu_seconds()
        samples = await self.callers.closed_loop(calls, CALLERS, seconds)
        return self.usage.cpu_seconds() - before, samples

    async def empty_rpc_ms(self) -> float:
        """The server's CPU for a health check. Beside a time, it shows how fast the host was."""
        cpu, samples = await self.cpu_of(itertools.repeat(EMPTY_CALL), self.setup.seconds(1))
        if samples.errors:
            raise BenchError(f"health checks failed: {samples.errors}")
        return 1000 * cpu / len(samples.calls)

    async def seconds_to_restart(self, search: Call) -> float:
        """From the start of the process to the answer."""
        start = time.perf_counter()
        await self.start()
        await self.expect_hits(search)
        return time.perf_counter() - start


@asynccontextmanager
async def own_server(setup: Setup, *flags: str, folder: Path | None = None) -> AsyncIterator[Rig]:
    server = setup.new_server(folder, flags)
    async with AsyncExitStack() as stack:
        stack.callback(server.__exit__)
        rig = Rig(setup, server, await stack.enter_async_context(AsyncExitStack()))
        await rig.start()
        yield rig
