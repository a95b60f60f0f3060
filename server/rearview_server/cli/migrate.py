"""`rearview migrate`"""

import json
from contextlib import closing
from dataclasses import asdict

import click

from rearview_server.cli import output
from rearview_server.cli.data_dir import data_dir_of, data_dir_options
from rearview_server.cli.progress_line import ProgressLine
from rearview_server.cluster.driver import check_driver
from rearview_server.settings import Settings
from rearview_server.storage.data_folder import STORE
from rearview_server.storage.database import Database


@click.command()
@data_dir_options
@click.option(
    "--database-url",
    metavar="URL",
    help="The cluster's PostgreSQL.  [default: $REARVIEW_DATABASE_URL]",
)
def migrate(settings: Settings, as_json: bool, database_url: str | None) -> None:
    """Copy a single machine's store into a cluster: its namespaces, their history, jobs and keys.

    The store's server must be stopped. The cluster may be new, or in use. Nothing is replaced, the
    store is left as it is, and a run that was broken off can be repeated.

    \b
      rearview migrate --data-dir /srv/rearview --database-url postgresql://db/memories
    """
    if not (url := database_url or settings.database_url):
        raise click.UsageError("Give --database-url, or set REARVIEW_DATABASE_URL.")
    if not ((data_dir := data_dir_of(settings)) / STORE).is_dir():
        raise click.ClickException(output.safe_line(f"{data_dir} is not a Rearview data folder."))
    check_driver()
    from rearview_server.cluster.moving_in import move_in
    from rearview_server.storage.postgres.dialing import Dial
    from rearview_server.storage.postgres.opening import set_up_session

    dial = Dial.of(url, settings.database_timeout_seconds, settings.lease_seconds)
    with (
        closing(Database(data_dir)) as store,
        set_up_session(dial, most_wait_seconds=0) as session,
        ProgressLine() as line,
    ):
        moved = move_in(store, session, lambda it: line.show(output.count(it.memory_count)))
    if as_json:
        click.echo(json.dumps(asdict(moved), indent=2))
        return
    namespaces = output.count(moved.namespace_count, "namespace", "namespaces")
    keys = output.count(moved.key_count, "key", "keys")
    click.echo(f"Copied {output.count(moved.memory_count)} in {namespaces}, and {keys}.")
    if moved.already_there_count:
        click.echo(f"An earlier run had copied {moved.already_there_count:,} more.")
    output.note(
        f"Start each node with a new --data-dir. No erasure reaches {data_dir} from now on, so"
        " delete it once you have checked the cluster."
    )
