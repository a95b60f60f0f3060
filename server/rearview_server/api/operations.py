"""The table of RPCs that reception.py calls, and the threads on which each one runs."""

import asyncio
import math
import os
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from rearview.v1.job_pb2 import Job
from rearview.v1.memory_service_pb2 import (
    GetJobRequest,
    GetJobResponse,
    ReflectRequest,
    ReflectResponse,
    WriteRequest,
    WriteResponse,
)
from rearview.v1.search_pb2 import (
    BatchSearchRequest,
    BatchSearchResponse,
    SearchRequest,
    SearchResponse,
)
from rearview_server.access.caller import Caller
from rearview_server.access.confined import delete_unless_capped, list_readable_trace
from rearview_server.access.key_requests import KeyRequests
from rearview_server.access.keyring import Keyring
from rearview_server.api.backups import stream_backup
from rearview_server.api.batch_search import batch_search
from rearview_server.api.loop_lane import LoopLane
from rearview_server.api.pools import Pool
from rearview_server.api.purges import after_purge
from rearview_server.api.searches import Searches
from rearview_server.api.watches import Watches
from rearview_server.context.build import build_context
from rearview_server.context.chat import chat
from rearview_server.engine import Engine
from rearview_server.errors import server_stopping
from rearview_server.lifecycle import namespaces
from rearview_server.lifecycle.reembed import reembed
from rearview_server.reflect.requests import get_job, list_jobs, reflect
from rearview_server.search.browse import get_memory, list_memories
from rearview_server.search.explore import explore
from rearview_server.search.sessions import list_sessions
from rearview_server.settings import Settings
from rearview_server.transfer.exporting import export_page
from rearview_server.transfer.importing import import_records
from rearview_server.write.delete import delete
from rearview_server.write.feedback import feedback
from rearview_server.write.update import update
from rearview_server.write.write import Writing, write

if TYPE_CHECKING:  # It needs the driver.
    from rearview_server.api.freshness import Freshness

Operation = Callable[[Any, float | None], Awaitable[Any]]
"""Takes a request and the seconds left until its deadline, and gives the reply."""
StreamOperation = Callable[[Any], AsyncGenerator[Any, None]]
"""Takes a request, or an async iterator of them, and gives the replies."""

_Reply = TypeVar("_Reply")

# A wait ends this long before the deadline, or after this share of it, so that the reply arrives.
_REPLY_MARGIN_SECONDS = 1.0
_LEAST_WAITING_SHARE = 0.8


class Operations:
    def __init__(
        self, engine: Engine, keyring: Keyring, settings: Settings, freshness: "Freshness | None"
    ) -> None:
        """Only a node of a cluster has `freshness`."""
        self._engine, self.freshness = engine, freshness
        self._draining = asyncio.Event()
        # Changes wait on the disk and on the embedder. They must not use up the readers' threads.
        self._readers = Pool("read", max(16, 2 * (os.cpu_count() or 1)))
        self._writers = Pool("write", 32)
        # So must calls that wait on the LLM or the reranker.
        self._askers = Pool("ask", 32)
        # And no flood of calls may keep waiting the one that revokes its key.
        self._key_keepers = Pool("keys", 4)
        self._searches = Searches(engine.resources, self._readers, self._askers)
        self._most_wait_seconds = settings.max_wait_seconds
        self._watches = Watches(engine.resources, settings.keepalive_seconds, freshness)
        self._by_rpc: dict[str, Operation] = {
            "Write": self._on(self._writers, write),
            "Update": self._on(self._writers, update),
            "Delete": after_purge(engine.purger, self._on(self._writers, delete)),
            "Feedback": self._on(self._writers, feedback),
            "Search": self._search,
            "BatchSearch": self._batch_search,
            "Explore": self._on(self._readers, explore),
            "BuildContext": self._on(self._readers, build_context),
            "Chat": self._on(self._askers, chat),
            "Get": self._on(self._readers, get_memory),
            "List": self._on(self._readers, list_memories),
            "Reflect": self._reflect,
            "GetJob": self._get_job,
            "ConfigureNamespace": self._on(self._writers, namespaces.configure_namespace),
            "GetNamespace": self._on(self._readers, namespaces.get_namespace),
            "ListSessions": self._on(self._readers, list_sessions),
            "ListJobs": self._on(self._readers, partial(list_jobs, runner=engine.jobs)),
            "Reembed": self._on(self._writers, reembed),
            "Export": self._on(self._readers, export_page),
            "Import": self._on(self._writers, import_records),
        }
        keys = KeyRequests(keyring, asyncio.get_running_loop().call_soon_threadsafe)
        self._by_rpc_and_caller: dict[str, Callable[[Caller], Operation]] = {
            "DeleteNamespace": lambda caller: after_purge(
                engine.purger, self._on(self._writers, partial(delete_unless_capped, caller.grants))
            ),
            "ListNamespaces": lambda caller: self._on(
                self._readers, partial(namespaces.list_namespaces, caller.grants.allow_reading)
            ),
            "ListTrace": lambda caller: self._on(
                self._readers, partial(list_readable_trace, caller.grants)
            ),
            "CreateKey": lambda caller: self._on_keys(partial(keys.create, caller)),
            "ListKeys": lambda _: self._on_keys(keys.list),
            "RevokeKey": lambda caller: self._on_keys(partial(keys.revoke, caller)),
        }
        self.streams_by_rpc: dict[str, StreamOperation] = {
            "WriteStream": self._write_stream,
            "Watch": self._watches.watch,
            "Backup": partial(stream_backup, engine.backups, self._draining),
        }

    def unary(self, rpc: str, caller: Caller) -> Operation:
        operation = self._by_rpc.get(rpc) or self._by_rpc_and_caller[rpc](caller)
        if (freshness := self.freshness) is None:
            return operation
        return lambda it, left: freshness.serve(caller, it, partial(operation, it, left))

    async def catch_up(self, caller: Caller, request: object) -> None:
        """For a stream's request."""
        if self.freshness is not None:
            await self.freshness.reach(self.freshness.names_in(request))
            caller.check_key()

    @property
    def is_draining(self) -> bool:
        return self._draining.is_set()

    @property
    def is_writing(self) -> bool:
        return bool(self._writers.running)

    @property
    def queues(self) -> list[Pool | LoopLane]:
        pools = self._readers, self._writers, self._askers, self._key_keepers, self._watches.pool
        of_node = [self.freshness.pool] if self.freshness else []
        return [*pools, *of_node, self._searches.embedders, self._searches.lane]

    def release_waiters(self) -> None:
        self._draining.set()
        self._watches.stop()

    def close(self) -> None:
        if self.freshness is not None:
            self.freshness.close()
        self._engine.interrupt()
        for queue in self.queues:
            if isinstance(queue, Pool):
                queue.close()

    def _on(self, pool: Pool, operation: Callable[..., Any]) -> Operation:
        return lambda request, left: self._run(pool, operation, request, self._most_wait(left))

    def _on_keys(self, operation: Callable[[Any], Any]) -> Operation:
        return lambda request, _: self._key_keepers.run("", partial(operation, request))

    def _run(
        self,
        pool: Pool,
        operation: Callable[..., _Reply],
        request: object,
        most_wait_seconds: float = math.inf,
    ) -> Awaitable[_Reply]:
        work = partial(operation, self._engine.resources, request)
        return pool.run(getattr(request, "namespace", ""), work, most_wait_seconds)

    def _most_wait(self, seconds_left: float | None) -> float:
        return min(self._most_wait_seconds, math.inf if seconds_left is None else seconds_left / 2)

    def _search(self, request: SearchRequest, left: float | None) -> Awaitable[SearchResponse]:
        return self._searches.search(request, self._most_wait(left))

    def _batch_search(
        self, request: BatchSearchRequest, left: float | None
    ) -> Awaitable[BatchSearchResponse]:
        limits = self._engine.resources.limits
        return batch_search(self._searches, request, limits, self._most_wait(left))

    async def _write_stream(
        self, batches: AsyncIterator[WriteRequest]
    ) -> AsyncGenerator[WriteResponse, None]:
        """Analyses one batch while the last is stored. Flow control holds back any more."""
        upcoming = asyncio.ensure_future(self._analyse_next(batches))
        try:
            while (writing := await upcoming) is not None:
                if self._draining.is_set():
                    raise server_stopping()
                upcoming = asyncio.ensure_future(self._analyse_next(batches))
                yield await self._writers.run(writing.namespace, writing.store)
        finally:
            if not upcoming.cancel() and not upcoming.cancelled():
                upcoming.exception()  # Or asyncio would log it as overlooked.

    async def _analyse_next(self, batches: AsyncIterator[WriteRequest]) -> Writing | None:
        batch, _ = await _first_of([anext(batches, None), self._draining.wait()], None)
        if self._draining.is_set():
            raise server_stopping()
        return None if batch is None else await self._run(self._writers, Writing, batch)

    async def _reflect(
        self, request: ReflectRequest, seconds_left: float | None
    ) -> ReflectResponse:
        end = _end_of_wait(seconds_left)
        reply = await self._run(self._writers, reflect, request, self._most_wait(seconds_left))
        job = GetJobRequest(namespace=request.namespace, id=reply.job.id, wait=request.wait)
        reply.job.CopyFrom(await self._job(job, end))
        return reply

    async def _get_job(self, request: GetJobRequest, seconds_left: float | None) -> GetJobResponse:
        return GetJobResponse(job=await self._job(request, _end_of_wait(seconds_left)))

    async def _job(self, request: GetJobRequest, end_of_wait: float | None) -> Job:
        """Waits on the event loop, so that any number of waiting callers hold no thread."""
        runner = self._engine.jobs
        read = partial(self._run, self._readers, partial(get_job, runner=runner), request)
        if not request.wait:
            return await read()
        finished = asyncio.Event()
        notify = partial(asyncio.get_running_loop().call_soon_threadsafe, finished.set)
        with runner.watching(request.namespace, request.id, notify):
            job = await read()
            if job.HasField("finish_time"):
                return job
            async with self._following(request.namespace) as lost:
                await _first_of([finished.wait(), self._draining.wait(), lost.wait()], end_of_wait)
        return await read()

    def _following(self, name: str) -> AbstractAsyncContextManager[asyncio.Event]:
        return self.freshness.awaiting(name) if self.freshness else nullcontext(asyncio.Event())


def _end_of_wait(seconds_left: float | None) -> float | None:
    if seconds_left is None:
        return None
    seconds = max(seconds_left - _REPLY_MARGIN_SECONDS, seconds_left * _LEAST_WAITING_SHARE)
    return asyncio.get_running_loop().time() + seconds


async def _first_of(awaited: list[Awaitable[Any]], end: float | None) -> list[Any]:
    """Gives the result of each that has ended by then, and None for the others."""
    waits = [asyncio.ensure_future(each) for each in awaited]
    seconds = None if end is None else end - asyncio.get_running_loop().time()
    try:
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        return [wait.result() if wait.done() else None for wait in waits]
    finally:
        for wait in waits:
            wait.cancel()
