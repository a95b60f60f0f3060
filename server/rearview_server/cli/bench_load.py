"""`rearview bench load`."""

import math
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from rearview import Tls
from rearview_server.bench.load.callers import MOST_IN_FLIGHT
from rearview_server.bench.load.calls import SORTS
from rearview_server.bench.load.connection import Connection, run_to_end
from rearview_server.bench.load.corpus import BUCKETS, buckets_in
from rearview_server.bench.load.run import run_load
from rearview_server.bench.load.server_usage import ServerUsage
from rearview_server.bench.load.table import load_table
from rearview_server.bench.load.workload import RPCS, Plan
from rearview_server.cli.bench_output import Finite, ending_cleanly, output_options, write_json
from rearview_server.cli.output import safe_line
from rearview_server.testing import LocalServer

_COUNT = click.IntRange(min=1)
_POSITIVE = Finite(min=0, min_open=True)
_NEEDS = [
    *((option, "--address") for option in ("--server-pid", "--tls", "--tls-ca", "--tls-cert")),
    ("--tls-cert", "--tls-key"),
    ("--tls-key", "--tls-cert"),
    ("--max-in-flight", "--rate"),
]


def _read_mix(_: click.Context, __: click.Parameter, text: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for part in text.split(","):
        name, equals, number = part.partition("=")
        if (rpc := name.strip().capitalize()) not in RPCS or rpc in weights:
            raise click.BadParameter(f"name search, write or reflect, once each, not {name!r}.")
        try:
            weights[rpc] = float(number) if equals else 1
        except ValueError:
            raise click.BadParameter(f"the weight {number!r} is not a number.") from None
    total = sum(weights.values())
    if min(weights.values()) < 0 or not 0 < total < math.inf:
        raise click.BadParameter("weights must be finite, not negative, and not all 0.")
    return {rpc: weight / total for rpc, weight in weights.items() if weight}


def _check_share(_: click.Context, __: click.Parameter, share: float) -> float:
    if not math.isclose(buckets_in(share), share * BUCKETS):
        raise click.BadParameter(f"{share} is not a multiple of {1 / BUCKETS}.")
    return share


def _split_flags(_: click.Context, __: click.Parameter, text: str | None) -> list[str]:
    try:
        return shlex.split(text or "")
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None


@click.command(context_settings={"show_default": True})
@click.option("--address", metavar="HOST:PORT", help="A running server, not a temporary one.")
@click.option("--server-pid", type=_COUNT, help="Its process, if local, for CPU and memory.")
@click.option("--tls", is_flag=True, help="Use TLS. An API key is read from $REARVIEW_API_KEY.")
@click.option("--tls-ca", metavar="FILE", help="Use TLS, and trust this CA alone.")
@click.option("--tls-cert", metavar="FILE", help="Use TLS, and present this certificate.")
@click.option("--tls-key", metavar="FILE", help="The private key of --tls-cert.")
@click.option(
    "--serve", metavar="FLAGS", callback=_split_flags, help="The temporary server's, in quotes."
)
@click.option("--memories", type=_COUNT, default=1000, help="In each namespace, at the start.")
@click.option("--namespaces", type=_COUNT, default=1, help="Calls are spread evenly over them.")
@click.option(
    "--mix", default="search", callback=_read_mix, help="Such as search=90,write=9,reflect=1."
)
@click.option(
    "--search",
    type=click.Choice(SORTS),
    default="text",
    help="With vector or hybrid, memories and queries bring their own vectors.",
)
@click.option(
    "--filter-share",
    type=Finite(1 / BUCKETS, 1),
    default=1.0,
    callback=_check_share,
    help="The share of memories that a search's filter passes.",
)
@click.option("--batch", type=click.IntRange(1, 10_000), default=1, help="Memories in a Write.")
@click.option("--turn-share", type=Finite(0, 1), default=0.5, help="The rest are notes.")
@click.option("--dimension", type=click.IntRange(2, 4096), default=384, help="Of those vectors.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=1, help="Of the corpus and the mix.")
@click.option("--callers", type=click.IntRange(1, 10_000), default=8, help="In a closed loop.")
@click.option("--rate", type=_POSITIVE, help="Calls a second, in place of a closed loop.")
@click.option("--max-in-flight", type=_COUNT, default=MOST_IN_FLIGHT, help="With --rate.")
@click.option("--seconds", type=Finite(min=0.01), default=10.0, help="How long to measure.")
@click.option("--warm-up", type=Finite(min=0), default=2.0, help="Seconds of load before that.")
@click.option("--timeout", type=_POSITIVE, default=30.0, help="Each call's deadline, in seconds.")
@click.option("--recall-queries", type=click.IntRange(0, 10_000), default=100, help="0 skips it.")
@output_options
def load(
    address: str | None,
    server_pid: int | None,
    tls: bool,
    tls_ca: str | None,
    tls_cert: str | None,
    tls_key: str | None,
    serve: list[str],
    output: Path | None,
    plot: Path | None,
    **options: Any,
) -> None:
    """Measure throughput and latency under a mix of Search, Write and Reflect.

    It fills new namespaces from a seeded corpus, and deletes them afterwards.
    """
    _check_together()
    plan = Plan(**options)
    with ending_cleanly(), ExitStack() as stack:
        if address is None:
            server = LocalServer(None, "--log-level", "warning", *serve, show_log=True)
            stack.push(server)
            connection, server_pid = Connection(server.start().address), server.pid
        else:
            files = Tls(ca_file=tls_ca, cert_file=tls_cert, key_file=tls_key)
            connection = Connection(address, tls if files == Tls() else files, api_key=None)
        usage = ServerUsage(server_pid) if server_pid else None
        # A temporary server's folder goes with it, unless its flags have named another.
        keeps_data = address is not None or any(flag.startswith("--data-dir") for flag in serve)
        report = run_to_end(run_load(plan, connection, usage, clean_up=keeps_data))
    click.echo("\n".join(map(safe_line, load_table(report))))
    write_json(report, output)
    if plot:
        from rearview_server.bench.load.plot import plot_load

        plot_load(report, plot)


def _check_together() -> None:
    context = click.get_current_context()
    given = {
        "--" + name.replace("_", "-")
        for name in context.params
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    for option, needed in _NEEDS:
        if option in given and needed not in given:
            raise click.UsageError(f"{option} needs {needed}.")
    for one, other in (("--serve", "--address"), ("--callers", "--rate")):
        if {one, other} <= given:
            raise click.UsageError(f"Give {one} or {other}, not both.")
