"""Durable bulk ingest: of text against the bare embedder, and of the caller's vectors."""

import time
from collections.abc import Sequence
from statistics import fmean, harmonic_mean

from rearview_server.bench.load.callers import send_all
from rearview_server.bench.load.calls import search_call, write_call, write_calls
from rearview_server.bench.load.connection import Call
from rearview_server.bench.load.corpus import Corpus
from rearview_server.bench.load.machine import cores
from rearview_server.bench.load.progress import counting
from rearview_server.bench.targets.bare_embedder import BareEmbedder
from rearview_server.bench.targets.figure import Figure
from rearview_server.bench.targets.rig import CALLERS, Rig, Setup, own_server

# Turns set off automatic reflection, which runs beside the ingest.
_TURN_SHARES = {"notes": 0.0, "turns": 1.0}
_BARE_BATCHES = (1, 8, 32)
_SMALL_NAMESPACE = 100


async def text_ingest(setup: Setup) -> list[Figure]:
    async with own_server(setup) as rig:
        embedder = BareEmbedder()
        await _warm_up(rig, rig.setup.size(400, 50), vectors=False)
        return [await _of_text(rig, embedder, kind) for kind in _TURN_SHARES]


async def vector_ingest(setup: Setup) -> list[Figure]:
    async with own_server(setup) as rig:
        await _warm_up(rig, rig.setup.size(2000, 100), vectors=True)
        return [await _of_vectors(rig, kind) for kind in _TURN_SHARES]


async def _warm_up(rig: Rig, size: int, vectors: bool) -> None:
    """A server's first bulk write starts its workers. Another seed keeps the texts apart."""
    await send_all(rig.connection, write_calls(Corpus(seed=2), "warm-up", range(size), vectors))
    await rig.settle()


async def _of_text(rig: Rig, embedder: BareEmbedder, kind: str) -> Figure:
    corpus, size = Corpus(turn_share=_TURN_SHARES[kind]), rig.setup.size(1000, 20)
    rounds, fault = [], ""
    for number in counting(range(rig.setup.size(3)), f"Rounds of {kind}"):
        positions = range(number * size, (number + 1) * size)
        texts = corpus.texts(positions.start, positions.stop)
        bare = {batch: embedder.per_second(texts, batch, cores()) for batch in _BARE_BATCHES}
        best = max(bare, key=bare.__getitem__)
        writes = list(write_calls(corpus, kind, positions, vectors=False))
        search = search_call(kind, corpus.queries(1, positions)[0], "text", must_hit=True)
        seconds, cpu_seconds, unanswered = await _timed(rig, writes, [search])
        fault = fault or await _shortfall(rig, kind, positions.stop, unanswered)
        rounds.append(
            {
                "per_second": size / seconds,
                "cpu_ms_each": 1000 * cpu_seconds / size,
                "seconds_busy_afterwards": await rig.settle(0.5),
                "bare_batch": best,
                "bare_per_second": bare[best],
                "bare_one_thread_per_second": embedder.per_second(texts, best, 1),
            }
        )
    rates = {
        rate: harmonic_mean([each[rate] for each in rounds])
        for rate in ("per_second", "bare_per_second", "bare_one_thread_per_second")
    }
    return Figure(
        f"Ingest of {kind} as text: share of the bare embedder's rate",
        100 * rates["per_second"] / rates["bare_per_second"],
        "%",
        at_least=80,
        details=rates | {"bare_threads": cores(), "rounds": rounds},
        fault=fault,
    )


async def _of_vectors(rig: Rig, kind: str) -> Figure:
    corpus, count = Corpus(turn_share=_TURN_SHARES[kind]), rig.setup.size(100, 2)
    size, rounds, fault = count * _SMALL_NAMESPACE, [], ""
    for number in counting(range(rig.setup.size(3)), f"Rounds of {kind}"):
        starts = range(number * size, (number + 1) * size, _SMALL_NAMESPACE)
        writes = [
            write_call(corpus, f"{kind}/{start}", range(start, start + _SMALL_NAMESPACE), True)
            for start in starts
        ]
        searches = [
            search_call(f"{kind}/{query.source}", query, "hybrid", must_hit=True)
            for query in corpus.queries_about(starts)
        ]
        empty = await rig.empty_rpc_ms()
        seconds, cpu_seconds, unanswered = await _timed(rig, writes, searches)
        rounds.append(
            {
                "per_second": size / seconds,
                "cpu_ms_each": 1000 * cpu_seconds / size,
                "seconds_busy_afterwards": await rig.settle(0.5),
                "empty_rpc_ms": empty,
            }
        )
        for write in writes:
            fault = fault or await _shortfall(rig, write.namespace, _SMALL_NAMESPACE, unanswered)
    return Figure(
        f"Ingest of {kind} with vectors, {_SMALL_NAMESPACE} a namespace",
        harmonic_mean([each["per_second"] for each in rounds]),
        "a second",
        at_least=5000,
        details={"cpu_ms_each": fmean(each["cpu_ms_each"] for each in rounds), "rounds": rounds},
        fault=fault,
    )


async def _timed(
    rig: Rig, writes: Sequence[Call], searches: Sequence[Call]
) -> tuple[float, float, int]:
    """Seconds, CPU seconds and failed searches. Searching makes the server finish its indexes."""
    cpu, start = rig.usage.cpu_seconds(), time.perf_counter()
    await send_all(rig.connection, writes, CALLERS)
    samples = await rig.callers.closed_loop(searches, CALLERS, float("inf"))
    return time.perf_counter() - start, rig.usage.cpu_seconds() - cpu, sum(samples.errors.values())


async def _shortfall(rig: Rig, name: str, written: int, unanswered: int) -> str:
    namespace = await rig.describe(name)
    if namespace.memory_count < written:
        return f"{namespace.memory_count:,} of {written:,} memories were stored"
    if namespace.embedder != "caller" and namespace.pending_vector_count:
        return f"{namespace.pending_vector_count:,} vectors were left pending"
    return f"{unanswered:,} searches failed or found nothing" if unanswered else ""
