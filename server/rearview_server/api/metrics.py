"""Gathers one server's metrics when they are asked for. Nothing here runs between scrapes."""

import asyncio
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prometheus_client import generate_latest
from prometheus_client.core import Metric

from rearview_server.api.reception import Reception
from rearview_server.engine import Engine
from rearview_server.settings import Settings
from rearview_server.telemetry.families import counter, gauge, histogram
from rearview_server.telemetry.process_metrics import process_metrics
from rearview_server.telemetry.readiness import Readiness


@dataclass(frozen=True, slots=True)
class _Gathered:
    """Stands in for a registry. The library's own is global, and would clash between servers."""

    metrics: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics


class Metrics:
    def __init__(
        self, engine: Engine, reception: Reception, readiness: Readiness, settings: Settings
    ) -> None:
        self._engine, self._reception, self._readiness = engine, reception, readiness
        self._data_dir = Path(settings.data_dir).expanduser().absolute()

    async def as_text(self) -> bytes:
        """Only what belongs to the event loop is read on it, so a slow disk holds up no call."""
        of_loop = [*self._of_calls(), *self._of_pools(), *self._of_node()]
        return await asyncio.to_thread(self._with_the_rest, of_loop)

    def _with_the_rest(self, metrics: list[Metric]) -> bytes:
        rest = [*self._of_background(), *self._of_cache(), *self._of_store(), *process_metrics()]
        return generate_latest(_Gathered(metrics + rest))

    def _of_calls(self) -> Iterator[Metric]:
        reception, meter = self._reception, self._reception.meter
        yield gauge("rearview_ready", "1 while it should be sent calls.", self._readiness.is_ready)
        labels = "rpc", "door", "code", "reason"
        yield counter("rearview_calls_total", "Calls that have ended.", meter.counts, *labels)
        yield histogram(
            "rearview_call_duration_seconds", "Time of unary calls.", meter.durations, "rpc", "door"
        )
        yield gauge("rearview_calls_in_progress", "Unary calls in progress.", reception.calls.taken)
        yield gauge("rearview_streams_open", "Open gRPC streams.", reception.streams.taken)

    def _of_pools(self) -> Iterator[Metric]:
        queues = {queue.name: queue for queue in self._reception.operations.queues}
        waiting = {name: queue.waiting for name, queue in queues.items()}
        running = {name: queue.running for name, queue in queues.items()}
        waits = {name: queue.waits.durations for name, queue in queues.items()}
        yield gauge("rearview_queue_waiting", "Work that waits its turn.", waiting, "queue")
        yield gauge("rearview_queue_running", "Work that has been given a turn.", running, "queue")
        yield histogram("rearview_queue_wait_seconds", "The wait for a turn.", waits, "queue")

    def _of_node(self) -> Iterator[Metric]:
        if (node := self._reception.operations.freshness) is None:
            return
        yield gauge("rearview_database_up", "1 while the database answers.", node.checks.is_up)
        yield counter("rearview_head_checks_total", "Queries for heads.", node.checks.count)
        yield counter(
            "rearview_catch_ups_total", "Copies brought up to date.", node.copies.arrivals, "by"
        )
        yield counter("rearview_stale_reads_total", "Reads with no database.", node.stale_count)
        yield gauge("rearview_claims", "Namespaces whose work it does.", len(node.duties.held))

    def _of_background(self) -> Iterator[Metric]:
        engine, jobs = self._engine, self._engine.jobs
        yield gauge("rearview_reflect_jobs", "Unfinished Reflect jobs.", jobs.counts(), "state")
        yield counter("rearview_reflect_jobs_ended_total", "Ended jobs.", jobs.ended, "outcome")
        yield gauge(
            "rearview_pending_vectors",
            "Memories with no vector yet.",
            engine.backfill.pending_count,
        )
        yield gauge("rearview_purges_owed", "Erasures not yet off the disk.", engine.purger.owed)
        yield gauge(
            "rearview_backup_last_success_timestamp_seconds",
            "When the last whole backup began, or 0.",
            engine.backups.last_success or 0,
        )

    def _of_cache(self) -> Iterator[Metric]:
        namespaces = self._engine.resources.namespaces
        cache = namespaces.cache_figures()
        sizes = {"indexes": cache.index_bytes, "store": namespaces.database.buffer_bytes()}
        yield gauge("rearview_cache_bytes", "Memory that counts against the budget.", sizes, "part")
        yield gauge("rearview_cache_budget_bytes", "The cache's budget.", cache.budget_bytes)
        yield gauge("rearview_cache_namespaces", "Namespaces that are loaded.", cache.namespaces)
        yield counter("rearview_cache_hits_total", "Reads that found an index loaded.", cache.hits)
        yield counter("rearview_cache_loads_total", "Indexes loaded.", cache.loads)
        yield counter("rearview_cache_evictions_total", "Indexes let go for room.", cache.evictions)

    def _of_store(self) -> Iterator[Metric]:
        is_failing = self._engine.resources.namespaces.database.is_failing
        yield gauge("rearview_store_failing", "1 while the store refuses writes.", is_failing)
        sizes = {part: _bytes_in(self._data_dir / part) for part in ("store", "indexes")}
        yield gauge("rearview_data_bytes", "Files in the data folder.", sizes, "part")
        with suppress(OSError):  # With the disk gone, the other metrics are needed all the more.
            disk = shutil.disk_usage(self._data_dir)
            yield gauge("rearview_disk_free_bytes", "Free on the data folder's disk.", disk.free)
            yield gauge("rearview_disk_size_bytes", "The size of that disk.", disk.total)


def _bytes_in(folder: Path) -> int:
    total = 0
    with suppress(OSError), os.scandir(folder) as files:
        for file in files:
            with suppress(OSError):  # RocksDB may have just removed it.
                total += file.stat().st_size
    return total
