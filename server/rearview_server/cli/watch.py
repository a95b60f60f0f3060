"""`rearview watch`"""

import click

from rearview import Kind
from rearview_server.cli import output, views
from rearview_server.cli.arguments import choice_of
from rearview_server.cli.connection import RecordingClient, server_options

_INTERRUPTED = 130


@click.command()
@server_options
@click.option(
    "--after-revision",
    type=click.IntRange(min=0),
    metavar="N",
    help="Start after this revision. 0 is from the first.  [default: from now on]",
)
@click.option(
    "--kind",
    "kinds",
    type=choice_of(Kind),
    multiple=True,
    help="Only memories of this kind, or any of several.",
)
def watch(
    client: RecordingClient, as_json: bool, after_revision: int | None, kinds: tuple[str, ...]
) -> None:
    """Print each change to the namespace as it happens, until Ctrl-C.

    It rides out a restart of the server. With --json, each change is one line.

    \b
      rearview watch --kind fact --json
    """
    try:
        with client.watch(after_revision=after_revision, kinds=kinds) as changes:
            output.note(f"Watching {client.namespace!r} after revision {changes.revision}.")
            for change in changes:
                if as_json:
                    output.print_json(client.last_reply, one_line=True)
                else:
                    views.show_change(change)
    except KeyboardInterrupt:
        # It is the ordinary way to end, so click is not to say "Aborted!".
        raise click.exceptions.Exit(_INTERRUPTED) from None
