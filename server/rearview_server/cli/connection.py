"""The options, and the client, of every command that talks to a server."""

import functools
from collections.abc import Callable
from typing import Any

import click
from google.protobuf.message import Message

from rearview import Client, RearviewError
from rearview._base import Call
from rearview_server.cli.output import safe_line


class RecordingClient(Client):
    """Keeps the last reply as it came, so that --json prints the server's own message."""

    last_reply: Message

    def _send(self, call: Call[Any]) -> Any:
        self.last_reply = super()._send(call)
        return self.last_reply


def server_options(command: Callable[..., None]) -> Callable[..., None]:
    """Passes the command `client` and `as_json`."""

    # The client reads the variables itself, so that both follow one rule.
    @click.option(
        "--address",
        metavar="HOST:PORT",
        help="The server.  [default: $REARVIEW_ADDRESS, or 127.0.0.1:50051]",
    )
    @click.option(
        "-n",
        "--namespace",
        metavar="NAME",
        help="Whose memories.  [default: $REARVIEW_NAMESPACE, or default]",
    )
    @click.option(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="How long to wait for a reply.  [default: 30, or 300 for a change]",
    )
    @click.option("--json", "as_json", is_flag=True, help="Print the server's reply as JSON.")
    @functools.wraps(command)
    def connected(
        address: str | None, namespace: str | None, timeout: float | None, **arguments: Any
    ) -> None:
        try:
            with RecordingClient(address, namespace, timeout=timeout) as client:
                command(client=client, **arguments)
        except RearviewError as error:
            raise click.ClickException(safe_line(error.message)) from error

    return connected
