"""A scenario's own node on the given database, and its own namespaces there."""

import secrets
import urllib.request
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing
from typing import TYPE_CHECKING

import grpc

from rearview.v1.admin_service_pb2 import DeleteNamespaceRequest
from rearview_server.bench.load.callers import send_all
from rearview_server.bench.load.connection import BenchError, Call
from rearview_server.bench.targets.cluster.cpu import cpu_seconds
from rearview_server.bench.targets.rig import Rig, Setup, own_server
from rearview_server.cluster.driver import check_driver
from rearview_server.errors import StartupError

if TYPE_CHECKING:
    from rearview_server.bench.targets.cluster.database import Database

_ROOT = "bench/"
_HEAD_CHECKS = "rearview_head_checks_total "
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Cluster:
    def __init__(self, setup: Setup, database: "Database", node: Rig) -> None:
        self.setup, self.database, self.node = setup, database, node
        self.prefix = f"{_ROOT}{secrets.token_hex(8)}/"
        self.names: list[str] = []

    def new_namespace(self, label: str) -> str:
        """It is deleted at the end."""
        self.names.append(f"{self.prefix}{label}-{len(self.names)}")
        return self.names[-1]

    def database_cpu_seconds(self) -> float | None:
        return cpu_seconds(self.setup.database_pids) if self.setup.database_pids else None

    def head_checks(self) -> float:
        try:
            with _DIRECT.open(f"http://{self.node.server.http_address}/metrics", None, 30) as page:
                lines = page.read().decode().splitlines()
        except OSError as error:
            raise BenchError(f"the node's metrics cannot be read: {error}") from None
        return sum(float(line.split()[1]) for line in lines if line.startswith(_HEAD_CHECKS))


def new_node(setup: Setup) -> AbstractAsyncContextManager[Rig]:
    """Its cache is empty."""
    return own_server(setup, "--database-url", setup.database_url)


@asynccontextmanager
async def own_cluster(setup: Setup) -> AsyncIterator[Cluster]:
    with closing(_connect(setup.database_url)) as database:
        # Any node takes up any namespace's jobs, and expires its history by its own settings.
        if database.has_namespaces_outside(_ROOT):
            raise BenchError(
                f"the database has namespaces outside {_ROOT}, whose background work the"
                " benchmark's nodes would take up: give it a database of its own"
            )
        async with new_node(setup) as node:
            cluster = Cluster(setup, database, node)
            try:
                yield cluster
            finally:
                await _clean_up(cluster)


def _connect(url: str) -> "Database":
    try:
        check_driver()
        from rearview_server.bench.targets.cluster.database import Database

        return Database(url)
    except StartupError as error:
        raise BenchError(str(error)) from None


async def _clean_up(cluster: Cluster) -> None:
    try:
        await _delete(cluster.node, cluster.names)
    except (grpc.aio.AioRpcError, grpc.aio.UsageError):
        # A terminal's Ctrl-C stops the node too. A Write that it still drains must land first.
        cluster.node.server.stop()
        try:
            async with new_node(cluster.setup) as node:
                await _delete(node, cluster.names)
        except (grpc.aio.AioRpcError, RuntimeError):
            raise BenchError(
                f"the nodes failed, and namespaces may be left under {cluster.prefix}"
            ) from None


async def _delete(node: Rig, names: Sequence[str]) -> None:
    requests = (DeleteNamespaceRequest(namespace=name) for name in names)
    calls = (Call("DeleteNamespace", it.namespace, it.SerializeToString()) for it in requests)
    await send_all(node.connection, calls)
