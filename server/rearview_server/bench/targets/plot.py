"""Every figure against its target, in one plot. It needs matplotlib."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from rearview_server.bench.load.machine import describe_machine
from rearview_server.bench.load.plot import BAD, GOOD
from rearview_server.bench.targets.figure import Figure
from rearview_server.bench.targets.suite import Outcome

_REACH = 8
"""A figure that is further than this factor from its target is drawn at the edge, as an arrow."""
_TICKS = {1 / 8: "8×", 1 / 4: "4×", 1 / 2: "2×", 1: "target", 2: "2×", 4: "4×", 8: "8×"}
_GREY = "#5b6570"


def plot_targets(outcomes: Sequence[Outcome], scale: float, path: Path) -> None:
    rows = [(n, it) for n, each in enumerate(outcomes) for it in each.figures if it.has_target]
    canvas = Canvas(figsize=(11.5, 1.5 + 0.27 * len(rows)), layout="constrained")
    axes, columns = canvas.subplots(1, 2, width_ratios=(3, 2))
    columns.axis("off")
    for row, (scenario, figure) in enumerate(rows):
        if scenario % 2 == 0:
            axes.axhspan(row - 0.5, row + 0.5, color="#f1f3f5", linewidth=0, zorder=0)
        _draw(axes, row, figure)
        _write(columns, row, figure.measured_text, figure.target_text, GOOD if figure.met else BAD)
    axes.axvline(1, color=_GREY, linewidth=1, zorder=1)
    axes.set(xscale="log", xlim=(1 / _REACH / 1.25, _REACH * 1.25), ylim=(len(rows) - 0.5, -0.5))
    columns.set_ylim(axes.get_ylim())
    axes.set_xticks(list(_TICKS), list(_TICKS.values()))
    axes.set_xlabel("← worse than the target          better than the target →", color=_GREY)
    axes.set_yticks(range(len(rows)), [figure.name for _, figure in rows])
    axes.minorticks_off()
    axes.tick_params(length=0, labelsize=9)
    axes.grid(axis="x", alpha=0.25)
    axes.spines[:].set_visible(False)
    keys = [
        Line2D([], [], color=colour, marker=marker, linestyle="", label=label)
        for colour, marker, label in ((GOOD, "o", "met"), (BAD, "X", "missed"))
    ]
    canvas.legend(handles=keys, loc="outside lower right", ncols=2, frameon=False)
    canvas.suptitle(_title([figure for _, figure in rows], scale), fontsize=11)
    canvas.savefig(path, dpi=130)


def _draw(axes: Axes, row: int, figure: Figure) -> None:
    colour = GOOD if figure.met else BAD
    # Beside a fault, the figure's distance from its target would mislead.
    if figure.measured is None or figure.fault:
        axes.text(0.93, row, figure.fault[:40], color=colour, ha="right", va="center", fontsize=8)
        axes.plot(1, row, "X", color=colour)
    else:
        margin = _margin(figure.measured, figure)
        shown = min(max(margin, 1 / _REACH), _REACH)
        marker = "<" if margin < shown else ">" if margin > shown else "o" if figure.met else "X"
        axes.plot([1, shown], [row, row], color=colour, linewidth=2)
        axes.plot(shown, row, marker, color=colour)


def _write(columns: Axes, row: int, measured: str, target: str, colour: str) -> None:
    columns.text(0.38, row, measured, color=colour, ha="right", va="center", fontsize=9)
    columns.text(0.45, row, target, color=_GREY, va="center", fontsize=9)


def _margin(measured: float, figure: Figure) -> float:
    """Above 1 is better than the target."""
    if figure.at_least:
        return measured / figure.at_least
    return (figure.at_most or 0) / measured if measured > 0 else float("inf")


def _title(figures: Sequence[Figure], scale: float) -> str:
    machine = describe_machine()
    met = f"{sum(figure.met for figure in figures)} of {len(figures)} targets met"
    trial = f", in a trial at scale {scale:g}" if scale < 1 else ""
    return f"{met} on {machine['cores']} cores of {machine['processor']}{trial}"
