"""What became of each call of a run, and the figures that follow."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

OK = "OK"
NOT_SENT = "NOT_SENT"
"""The status of a call that was due, but that the generator could not send."""


class Sample(NamedTuple):
    rpc: str
    status: str
    due: float
    """Seconds into the run."""
    lag: float
    """From when it was due until it was sent."""
    latency: float
    """From when it was due until its reply."""


@dataclass(slots=True)
class Samples:
    calls: list[Sample] = field(default_factory=list)
    seconds: float = 0.0
    causes: dict[str, str] = field(default_factory=dict)
    """For each status, the message of the first call that failed with it."""

    @classmethod
    def pooled(cls, runs: Iterable["Samples"]) -> "Samples":
        whole = cls()
        for run in runs:
            whole.calls += (call._replace(due=call.due + whole.seconds) for call in run.calls)
            whole.seconds += run.seconds
        return whole

    def of(self, rpc: str) -> "Samples":
        return Samples([call for call in self.calls if call.rpc == rpc], self.seconds)

    def latencies(self, status: str = OK) -> list[float]:
        return [call.latency for call in self.calls if call.status == status]

    @property
    def errors(self) -> dict[str, int]:
        return dict(Counter(call.status for call in self.calls if call.status != OK))

    @property
    def throughput(self) -> float:
        """Successes a second."""
        return len(self.latencies()) / self.seconds

    def summary(self) -> dict[str, Any]:
        figures = {"calls": len(self.calls), "per_second": round(self.throughput, 1)}
        return figures | percentiles(self.latencies()) | {"errors": self.errors}

    def by_second(self) -> list[dict[str, Any]]:
        """Each whole second, with the calls that ended in it."""
        seconds = [Samples(seconds=1) for _ in range(int(self.seconds))]
        for call in self.calls:
            if (second := int(call.due + call.latency)) < len(seconds):
                seconds[second].calls.append(call)
        return [second.summary() for second in seconds]


def percentile_ms(seconds: Sequence[float], rank: float) -> float | None:
    if not seconds:
        return None
    return round(1000 * float(np.percentile(seconds, rank, method="inverted_cdf")), 3)


def percentiles(seconds: Sequence[float]) -> dict[str, Any]:
    return {f"p{rank}_ms": percentile_ms(seconds, rank) for rank in (50, 95, 99)}
