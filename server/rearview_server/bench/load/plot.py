"""A load test's throughput and latency, second by second. It needs matplotlib."""

import math
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rearview_server.bench.load.table import headline

GOOD, BAD = "#1f6fb2", "#d1541c"
_PERCENTILES = {"p99": "#0d2f4f", "p95": GOOD, "p50": "#8dbbe0"}


def plot_load(report: dict[str, Any], path: Path) -> None:
    seconds = report["by_second"] or [report["all"]]
    times = range(1, len(seconds) + 1)
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    figure.suptitle(headline(report["plan"]))
    calls, latency = figure.subplots(2, sharex=True)
    calls.plot(times, [s["per_second"] for s in seconds], ".-", color=GOOD, label="succeeded")
    if report["all"]["errors"]:
        failed = [sum(s["errors"].values()) for s in seconds]
        calls.plot(times, failed, ".-", color=BAD, label="failed")
    calls.set_ylabel("Calls a second")
    for name, colour in _PERCENTILES.items():
        values = [s[f"{name}_ms"] or math.nan for s in seconds]
        latency.plot(times, values, ".-", color=colour, label=name)
    latency.set(ylabel="Latency of successes, ms", xlabel="Second")
    latency.xaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in (calls, latency):
        axes.set_ylim(0, axes.get_ylim()[1] * 1.1)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(path, dpi=130)
