"""`rearview context`"""

from datetime import datetime

import click

from rearview import Context
from rearview_server.cli import output
from rearview_server.cli.arguments import allow_stale_option, time, time_zone_option
from rearview_server.cli.connection import RecordingClient, server_options


@click.command()
@click.argument("words", metavar="[QUERY]", nargs=-1)
@server_options
@click.option("--session", metavar="ID", help="The conversation, for its summary and latest turns.")
@click.option("--max-tokens", type=click.IntRange(min=1), help="The budget.  [default: 4000]")
@click.option("--shared", metavar="NAME", multiple=True, help="Recall from this namespace too.")
@click.option("--reference-time", type=time, help='The "now" that "last week" counts from.')
@allow_stale_option
@time_zone_option
def context(
    client: RecordingClient,
    as_json: bool,
    words: tuple[str, ...],
    session: str | None,
    max_tokens: int | None,
    shared: tuple[str, ...],
    reference_time: datetime | None,
    allow_stale: bool,
    time_zone: str | None,
) -> None:
    """Print what an agent should have in its prompt for QUERY, or for the session's last turn.

    \b
      rearview context --session s1 --max-tokens 800
    """
    result = client.build_context(
        " ".join(words),
        session_id=session,
        max_tokens=max_tokens,
        shared_namespaces=shared,
        reference_time=reference_time,
        time_zone=time_zone,
        allow_stale=allow_stale,
    )
    output.warn_if_stale(result.stale)
    output.warn(result.warnings)
    if as_json:
        output.print_json(client.last_reply)
    elif result.text:
        click.echo(output.safe(result.text))
        output.note(_use(result))
    else:
        output.note(f"The context from namespace {client.namespace!r} is empty.")


def _use(result: Context) -> str:
    parts = ", ".join(f"{part.kind} {part.tokens:,}" for part in result.sections)
    return f"Used {result.tokens:,} of {result.max_tokens:,} tokens: {parts}."
