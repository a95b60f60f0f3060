"""Runs the cluster scenarios on a PostgreSQL of its own: `python -m benchmarks.cluster`."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from rearview_server.bench.targets.suite import CLUSTER_SCENARIOS
from rearview_server.cli.bench_output import ending_cleanly
from rearview_server.cli.bench_targets import targets
from tests.cluster import postgres, programs

_STANDBY = "second"
# Only those that keep its files in its folder. The tests' others make it small.
_SETTINGS = {
    name: postgres.SETTINGS[name]
    for name in ("unix_socket_directories", "dynamic_shared_memory_type")
}
_IS_REPLICATED = "SELECT true FROM pg_stat_replication WHERE sync_state = 'sync'"


@click.command(params=[it for it in targets.params if it.name in ("scale", "output", "plot")])
@click.argument("names", nargs=-1, type=click.Choice(list(CLUSTER_SCENARIOS)))
@click.pass_context
def main(context: click.Context, names: tuple[str, ...], **options: Any) -> None:
    """Measure nodes on a temporary PostgreSQL with fsync and a synchronous standby."""
    with ending_cleanly(), _replicated_postgres() as primary:
        context.invoke(
            targets,
            names=names or tuple(CLUSTER_SCENARIOS),
            database_url=primary.new_database(),
            database_pids=(primary.pid,),
            **options,
        )


@contextmanager
def _replicated_postgres() -> Iterator[postgres.Postgres]:
    with ExitStack() as stack:
        primary, standby = (stack.push(postgres.Postgres()) for _ in range(2))
        primary.settings = _SETTINGS | {"synchronous_standby_names": _STANDBY}
        standby.settings = _SETTINGS | {"cluster_name": _STANDBY}
        account = ["--username", postgres.SUPERUSER, "--auth", "trust"]
        _make_data(primary, "initdb", *account, "--encoding", "UTF8", "--no-locale")
        primary.start()
        copying = ["--dbname", primary.url(), "--checkpoint", "fast", "--write-recovery-conf"]
        _make_data(standby, "pg_basebackup", *copying, "--create-slot", "--slot", _STANDBY)
        standby.start()
        _await_standby(primary, standby)
        yield primary


def _make_data(server: postgres.Postgres, program: str, *options: str) -> None:
    command = [postgres.program(program), "--pgdata", server.data_dir, *options]
    running = programs.Running(server.folder, *command)
    running.wait()
    if not (server.data_dir / "global" / "pg_control").exists():
        raise RuntimeError(f"{program} failed:\n{running.log}")


def _await_standby(primary: postgres.Postgres, standby: postgres.Postgres) -> None:
    deadline = time.monotonic() + programs.HANG_SECONDS
    while not postgres.answer(primary.url(), _IS_REPLICATED):
        if time.monotonic() > deadline:
            raise RuntimeError(f"the standby did not become synchronous:\n{standby.log}")
        time.sleep(0.05)


if __name__ == "__main__":
    main()
