"""Twice the text searches that the server can serve."""

from rearview_server.bench.load.callers import Callers
from rearview_server.bench.load.progress import timing
from rearview_server.bench.load.samples import OK, Samples, percentile_ms, percentiles
from rearview_server.bench.targets.figure import Figure, failures_in, ratio
from rearview_server.bench.targets.rig import CALLERS, Setup, own_server

_REFUSED = "RESOURCE_EXHAUSTED"
_DEADLINE_SECONDS = 10


async def overload(setup: Setup) -> list[Figure]:
    seconds = max(2.0, setup.seconds(20))
    async with own_server(setup) as rig:
        searches = await rig.fill("searched", setup.size(600, 50), "text")

        async def closed_loop() -> Samples:
            searches.prepare(2000 * setup.seconds(4))
            return await rig.callers.closed_loop(searches, 2 * CALLERS, setup.seconds(4))

        before = await closed_loop()
        rate = 2 * max(before.throughput, 1)
        searches.prepare(rate * seconds)
        callers = Callers(rig.connection, _DEADLINE_SECONDS)
        async with rig.usage.watching_memory() as resident, timing("Overloading", seconds):
            run = await callers.fixed_rate(searches, rate, seconds)
        await rig.settle()
        after = await closed_loop()
    capacity = Samples.pooled([before, after]).throughput
    goodput = [second["per_second"] for second in run.by_second()[: int(seconds)]]
    refusals = run.latencies(_REFUSED)
    others = Samples([call for call in run.calls if call.status not in (OK, _REFUSED)])
    details = {
        "capacity_before": before.throughput,
        "capacity_after": after.throughput,
        "offered_per_second": rate,
        "goodput_by_second": goodput,
        "successes": run.summary(),
        "generator_lag_p99_ms": percentile_ms([call.lag for call in run.calls], 99),
    }
    return [
        Figure(
            "Overload: p99 of refusals",
            percentile_ms(refusals, 99),
            "ms",
            at_most=250,
            details=percentiles(refusals) | {"refusals": len(refusals)},
            fault=failures_in(others) or ("" if refusals else "no call was refused"),
        ),
        Figure(
            "Overload: goodput in the worst second, as a share of capacity",
            # In the first second the queue is still filling.
            ratio(100 * min(goodput[1:]), capacity),
            "%",
            at_least=70,
            details=details,
            fault=failures_in(before, after),
        ),
        Figure(
            "Overload: memory gained",
            max(resident) - resident[0],
            "MB",
            at_most=100,
            details={"resident_mb_by_second": resident},
        ),
    ]
