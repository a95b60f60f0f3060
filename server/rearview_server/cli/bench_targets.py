"""`rearview bench targets`."""

from collections.abc import Sequence
from pathlib import Path

import click

from rearview_server.bench.load.connection import BenchError
from rearview_server.bench.targets.cluster.cpu import cpu_seconds
from rearview_server.bench.targets.rig import Setup
from rearview_server.bench.targets.suite import (
    CLUSTER_SCENARIOS,
    SCENARIOS,
    as_report,
    outcome_lines,
    run_scenario,
)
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
@click.option(
    "--database-url",
    metavar="URL",
    help="A PostgreSQL database for the `cluster-` scenarios, which run only with it.",
)
@click.option(
    "--database-pid",
    "database_pids",
    metavar="PID",
    type=click.IntRange(min=1),
    multiple=True,
    help="Its postmaster, if local, for CPU. Repeat it to add others, such as a pooler.",
)
@output_options
def targets(
    names: tuple[str, ...],
    scale: float,
    data_dir: Path | None,
    database_url: str | None,
    database_pids: tuple[int, ...],
    output: Path | None,
    plot: Path | None,
) -> None:
    """Measure the server against its speed targets.

    Each scenario starts its own server. With no NAME all of them run, which takes some tens of
    minutes. Run nothing else on the machine meanwhile.
    """
    if data_dir and names and "million" not in names:
        raise click.UsageError("--data-dir is only for the scenario `million`.")
    _check_database_options(names, database_url, database_pids)
    names = names or tuple(it for it in SCENARIOS if database_url or it not in CLUSTER_SCENARIOS)
    setup, outcomes = Setup(_new_server, scale, data_dir, database_url or "", database_pids), []
    if scale < 1:
        click.echo(f"A trial at scale {scale:g}. The targets are set for full scale.")
    with ending_cleanly():
        for name in dict.fromkeys(names):
            outcomes.append(run_scenario(name, setup))
            click.echo(safe("\n".join(outcome_lines(outcomes[-1]))))
            write_json(as_report(outcomes, setup), output)
    if plot and any(figure.has_target for outcome in outcomes for figure in outcome.figures):
        from rearview_server.bench.targets.plot import plot_targets

        plot_targets(outcomes, scale, plot)
    elif plot:
        click.echo("No plot was drawn, as there is no figure with a target.", err=True)
    if failed := [outcome.scenario for outcome in outcomes if outcome.failure]:
        raise click.ClickException(f"could not finish {', '.join(failed)}")


def _check_database_options(names: Sequence[str], url: str | None, pids: Sequence[int]) -> None:
    needing = [name for name in names if name in CLUSTER_SCENARIOS]
    if url == "":
        raise click.UsageError("--database-url is empty.")
    if not url and (needing or pids):
        subject = f"`{needing[0]}`" if needing else "--database-pid"
        raise click.UsageError(f"{subject} needs --database-url.")
    if url and names and not needing:
        raise click.UsageError("--database-url is only for the `cluster-` scenarios.")
    try:
        cpu_seconds(pids)
    except BenchError as error:
        raise click.UsageError(f"--database-pid: {error}.") from None


def _new_server(folder: Path | None, flags: Sequence[str]) -> LocalServer:
    return LocalServer(folder, "--log-level", "warning", *flags, show_log=True)
