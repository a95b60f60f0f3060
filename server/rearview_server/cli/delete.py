"""`rearview delete`"""

import click

from rearview import Filter
from rearview_server.cli import output
from rearview_server.cli.connection import RecordingClient, server_options
from rearview_server.cli.filters import filter_options


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@server_options
@filter_options
def delete(
    client: RecordingClient,
    as_json: bool,
    ids: tuple[str, ...],
    filter: Filter | None,
    time_zone: str | None,
) -> None:
    """Erase memories with their history, by ID or by filter. It cannot be undone.

    To see first what a filter matches, give the same options to `rearview list --include-expired`.

    \b
      rearview delete home-city
      rearview delete --session s1
    """
    if not ids and filter is None:
        raise click.UsageError("Give the ids to delete, or a filter such as --session or --tag.")
    if ids and filter is not None:
        raise click.UsageError("Give ids or a filter, not both.")
    result = client.delete(ids, filter=filter)
    if as_json:
        output.print_json(client.last_reply)
        return
    derived = result.derived_deleted_count
    also = f", and {derived:,} derived from that" if derived else ""
    click.echo(f"Deleted {output.count(result.deleted_count)}{also}.")
