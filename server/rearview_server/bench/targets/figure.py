"""A measured figure and its target, if it has one."""

from dataclasses import dataclass, field
from typing import Any

from rearview_server.bench.load.samples import Samples


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    measured: float | None
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    details: dict[str, Any] = field(default_factory=dict)
    fault: str = ""
    """What went wrong meanwhile. The target is then missed, whatever was measured."""

    @property
    def has_target(self) -> bool:
        return self.at_most is not None or self.at_least is not None

    @property
    def met(self) -> bool:
        if self.fault or self.measured is None:
            return False
        if self.at_most is not None:
            return self.measured <= self.at_most
        return self.at_least is not None and self.measured >= self.at_least

    @property
    def measured_text(self) -> str:
        if self.measured is None:
            return "none"
        text = self._with_unit(self.measured)
        # Rounding must not make a miss look like the target.
        if not self.met and self.target_text.endswith(f" {text}"):
            return self._with_unit(self.measured, ",.6g")
        return text

    @property
    def target_text(self) -> str:
        if self.at_most is not None:
            return f"at most {self._with_unit(self.at_most)}"
        return "" if self.at_least is None else f"at least {self._with_unit(self.at_least)}"

    @property
    def verdict(self) -> str:
        if not self.has_target:
            return self.fault and f"unsound: {self.fault}"
        return "met" if self.met else f"missed{self.fault and ': '}{self.fault}"

    def _with_unit(self, number: float, layout: str = "") -> str:
        digits = format(number, layout or (",.0f" if abs(number) >= 100 else ".3g"))
        return f"{digits}{'' if self.unit in ('', '×', '%') else ' '}{self.unit}"


def ratio(part: float | None, whole: float | None) -> float | None:
    return None if part is None or not whole else part / whole


def failures_in(*runs: Samples) -> str:
    """A latency says nothing of the calls that failed."""
    errors = Samples.pooled(runs).errors
    return ", ".join(f"{count:,} {status}" for status, count in errors.items())
