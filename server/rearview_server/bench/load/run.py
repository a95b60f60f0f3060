"""One load test: fill, check recall, warm up, measure, and clean up."""

import asyncio
import time
from contextlib import nullcontext
from dataclasses import asdict
from statistics import fmean
from typing import Any

import grpc

from rearview.v1.admin_service_pb2 import DeleteNamespaceRequest, ListJobsRequest, ListJobsResponse
from rearview.v1.job_pb2 import JOB_STATE_PENDING, JOB_STATE_RUNNING
from rearview_server.bench.load.callers import Callers, send_all
from rearview_server.bench.load.calls import Supply, batch_count
from rearview_server.bench.load.connection import BenchError, Call, Connection
from rearview_server.bench.load.machine import StolenTime, describe_machine, host_warnings
from rearview_server.bench.load.progress import counting, timing
from rearview_server.bench.load.recall import ExactSearch, exact_in_corpus, exact_in_server
from rearview_server.bench.load.samples import NOT_SENT, Samples, percentile_ms
from rearview_server.bench.load.server_usage import ServerUsage
from rearview_server.bench.load.workload import Plan, Workload

_RECALL_NAMESPACES = 4
_MOST_SECONDS_TO_SETTLE = 300
_GUESSED_RATE = 500
_SPARE = 1.5
_MOST_PREPARED_MEMORIES = 200_000
_LEAST_PASSING = 10
_LATE_MS = 10
_BUSY_SHARE = 0.8


async def run_load(
    plan: Plan, connection: Connection, usage: ServerUsage | None, clean_up: bool
) -> dict[str, Any]:
    workload = Workload(plan)
    async with connection:
        # A server that cannot be reached fails here, with nothing to clean up.
        await connection.ask("ListJobs", ListJobsRequest(namespace=workload.namespaces[0]))
        try:
            return await _LoadTest(plan, workload, connection, usage).run()
        finally:
            if clean_up:
                await _delete(connection, workload)


class _LoadTest:
    def __init__(
        self, plan: Plan, workload: Workload, connection: Connection, usage: ServerUsage | None
    ) -> None:
        self._plan, self._workload = plan, workload
        self._connection, self._usage = connection, usage
        self._supply = Supply(workload.calls)
        self._warnings: list[str] = []

    async def run(self) -> dict[str, Any]:
        plan = self._plan
        report: dict[str, Any] = {"plan": asdict(plan), "machine": describe_machine()}
        if plan.filter_share < 1 and plan.filter_share * plan.memories < _LEAST_PASSING:
            self._warnings.append(
                f"The filter passes under {_LEAST_PASSING} of a namespace's memories, so searches "
                "have little to do. Raise --memories or --filter-share."
            )
        report["fill"] = await self._fill()
        await self._settle()
        report["recall_at_10"] = await self._recall()
        rate = plan.rate or _GUESSED_RATE
        if plan.warm_up:
            self._prepare(rate * plan.warm_up)
            warm_up = await self._drive("Warming up", plan.warm_up)
            rate = plan.rate or _SPARE * len(warm_up.calls) / warm_up.seconds
        self._prepare(rate * plan.seconds)
        return report | await self._measure() | {"warnings": self._warnings}

    async def _fill(self) -> dict[str, Any]:
        self._workload.corpus.vectors(0, 1)  # Its tables are made before the clock starts.
        plan, start = self._plan, time.perf_counter()
        batches = plan.namespaces * batch_count(plan.memories, plan.brings_vectors)
        await send_all(self._connection, counting(self._workload.filling(), "Filling", batches))
        memories, seconds = plan.memories * plan.namespaces, time.perf_counter() - start
        return {"memories": memories, "per_second": round(memories / seconds, 1)}

    async def _settle(self) -> None:
        """Waits for the reflection that the fill set off, and for a local server's indexing."""
        names, end = self._workload.namespaces, time.monotonic() + _MOST_SECONDS_TO_SETTLE
        for name in {*names[:_RECALL_NAMESPACES], names[-1]}:
            while await self._has_jobs(name) and time.monotonic() < end:
                await asyncio.sleep(0.1)
        if self._usage:
            await self._usage.wait_until_idle(0.5, end - time.monotonic())
        if time.monotonic() >= end:
            self._warnings.append("The server was still busy when the run began.")

    async def _has_jobs(self, namespace: str) -> bool:
        for state in (JOB_STATE_PENDING, JOB_STATE_RUNNING):
            request = ListJobsRequest(namespace=namespace, state=state, page_size=1)
            if ListJobsResponse.FromString(await self._connection.ask("ListJobs", request)).jobs:
                return True
        return False

    async def _recall(self) -> float | None:
        plan, recalls = self._plan, []
        names = self._workload.namespaces[: min(_RECALL_NAMESPACES, plan.recall_queries)]
        for number, name in enumerate(counting(names, "Checking recall")):
            count, share = plan.recall_queries // len(names), plan.filter_share
            exact: ExactSearch | None
            if plan.brings_vectors:
                positions = self._workload.positions(number)
                (exact,) = exact_in_corpus(self._workload.corpus, positions, [share], count)
            else:
                exact = await exact_in_server(self._connection, name, share, count, plan.seed)
            recall = await exact.recall_of(self._connection, name, share) if exact else None
            recalls += [] if recall is None else [recall]
        return round(fmean(recalls), 4) if recalls else None

    def _prepare(self, count: float) -> None:
        self._supply.prepare(min(count, _MOST_PREPARED_MEMORIES / self._plan.memories_a_call))

    async def _drive(self, label: str, seconds: float) -> Samples:
        plan = self._plan
        callers = Callers(self._connection, plan.timeout, plan.max_in_flight)
        async with timing(label, seconds):
            if plan.rate:
                return await callers.fixed_rate(self._supply, plan.rate, seconds)
            return await callers.closed_loop(self._supply, plan.callers, seconds)

    async def _measure(self) -> dict[str, Any]:
        usage, server, stolen = self._usage, None, StolenTime()
        async with usage.watching_memory() if usage else nullcontext([0.0]) as resident:
            server_cpu, own_cpu = usage.cpu_seconds() if usage else 0, time.process_time()
            samples = await self._drive("Measuring", self._plan.seconds)
            own_cpu = time.process_time() - own_cpu
            server_cpu = usage.cpu_seconds() - server_cpu if usage else 0
        self._warnings += host_warnings(stolen_share := stolen.share())
        if usage:
            served = len(samples.latencies())
            server = {
                "cpu_ms_per_call": round(1000 * server_cpu / served, 3) if served else None,
                "cores_busy": round(server_cpu / samples.seconds, 2),
                "resident_mb": resident[-1],
                "peak_resident_mb": max(resident),
            }
        return {
            "seconds": round(samples.seconds, 3),
            "all": samples.summary(),
            "by_rpc": {rpc: samples.of(rpc).summary() for rpc in self._plan.mix},
            "by_second": samples.by_second(),
            "causes": samples.causes,
            "server": server,
            "stolen_share": stolen_share,
            "generator": self._judge_generator(samples, own_cpu / samples.seconds),
        }

    def _judge_generator(self, samples: Samples, cores_busy: float) -> dict[str, Any]:
        lag = percentile_ms([call.lag for call in samples.calls], 99) or 0
        if lag > _LATE_MS:
            self._warnings.append(
                f"The generator fell behind: 1% of calls left {lag:.0f} ms late or more. "
                "That delay is part of the latencies."
            )
        if unsent := samples.errors.get(NOT_SENT):
            self._warnings.append(
                f"{unsent:,} calls were not sent, since --max-in-flight was reached or the "
                "generator ran out of time. The server was offered less than --rate."
            )
        if cores_busy > _BUSY_SHARE:
            self._warnings.append("The generator nearly filled a core, and may be the limit.")
        if late := self._supply.made_late:
            self._warnings.append(f"{late:,} requests were made during the run, which slows it.")
        return {"cores_busy": round(cores_busy, 2), "lag_p99_ms": lag, "made_late": late}


async def _delete(connection: Connection, workload: Workload) -> None:
    calls = (
        Call("DeleteNamespace", name, DeleteNamespaceRequest(namespace=name).SerializeToString())
        for name in counting(workload.namespaces, "Cleaning up")
    )
    try:
        await send_all(connection, calls)
    except grpc.aio.AioRpcError as error:
        raise BenchError(
            f"the namespaces that start with {workload.prefix} could not be deleted "
            f"({error.code().name}: {error.details()})"
        ) from None
