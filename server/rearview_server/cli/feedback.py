"""`rearview feedback`"""

import click

from rearview_server.cli import output, views
from rearview_server.cli.connection import RecordingClient, server_options


@click.command()
@click.argument("id")
@server_options
@click.option("--helpful/--unhelpful", default=None, help="Whether it helped. Required.")
@click.option("--idempotency-key", metavar="KEY", help="Makes it safe to repeat the command.")
def feedback(
    client: RecordingClient,
    as_json: bool,
    id: str,
    helpful: bool | None,
    idempotency_key: str | None,
) -> None:
    """Report whether the memory with this ID helped, which moves its rank.

    \b
      rearview feedback dns-fix --helpful
    """
    if helpful is None:
        raise click.UsageError("Say whether it helped, with --helpful or --unhelpful.")
    result = client.feedback(id, helpful, idempotency_key=idempotency_key)
    if as_json:
        output.print_json(client.last_reply)
    else:
        click.echo(f"Success rate {views.track(result)}")
