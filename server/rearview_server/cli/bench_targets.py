"""`rearview bench targets`."""

from collections.abc import Sequence
from pathlib import Path

import click

from rearview_server.bench.targets.rig import Setup
from rearview_server.bench.targets.suite import SCENARIOS, as_report, outcome_lines, run_scenario
from rearview_server.cli.bench_output import Finite, ending_cleanly, output_options, write_json
from rearview_server.cli.output import safe
from rearview_server.testing import LocalServer


@click.command(epilog="\b\nScenarios:\n" + "\n".join(f"  {name}" for name in SCENARIOS))
@click.argument("names", metavar="[NAME]...", nargs=-1, type=click.Choice(list(SCENARIOS)))
@click.option(
    "--scale",
    type=Finite(0, 1, min_open=True),
    default=1.0,
    help="Shrink sizes and durations by this factor, for a trial.",
)
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the data of `million` here, and use it again in later runs.",
)
@output_options
def targets(
    names: tuple[str, ...],
    scale: float,
    data_dir: Path | None,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Measure the server against its speed targets.

    Each scenario starts its own server. With no NAME all of them run, which takes some tens of
    minutes. Run nothing else on the machine meanwhile.
    """
    if data_dir and names and "million" not in names:
        raise click.UsageError("--data-dir is only for the scenario `million`.")
    setup, outcomes = Setup(_new_server, scale, data_dir), []
    if scale < 1:
        click.echo(f"A trial at scale {scale:g}. The targets are set for full scale.")
    with ending_cleanly():
        for name in dict.fromkeys(names or SCENARIOS):
            outcomes.append(run_scenario(name, setup))
            click.echo(safe("\n".join(outcome_lines(outcomes[-1]))))
            write_json(as_report(outcomes, setup), output)
    if plot and any(outcome.figures for outcome in outcomes):
        from rearview_server.bench.targets.plot import plot_targets

        plot_targets(outcomes, scale, plot)
    if failed := [outcome.scenario for outcome in outcomes if outcome.failure]:
        raise click.ClickException(f"could not finish {', '.join(failed)}")


def _new_server(folder: Path | None, flags: Sequence[str]) -> LocalServer:
    return LocalServer(folder, "--log-level", "warning", *flags, show_log=True)
