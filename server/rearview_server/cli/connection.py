"""The options, and the client, of every command that talks to a server."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import click
from google.protobuf.message import Message

from rearview import Client, RearviewError, Tls, UnavailableError
from rearview._base import Call
from rearview_server.cli.output import safe_line

T = TypeVar("T")


class RecordingClient(Client):
    """Keeps the last reply or change as it came, so that --json prints the server's own message."""

    last_reply: Message

    def _read(self, call: Call[T], message: Message) -> T:
        self.last_reply = message
        return super()._read(call, message)


def server_options(command: Callable[..., None]) -> Callable[..., None]:
    """Passes the command `client` and `as_json`."""
    return click.option(
        "-n",
        "--namespace",
        metavar="NAME",
        help="Whose memories.  [default: $REARVIEW_NAMESPACE, or default]",
    )(server_wide_options(command))


def server_wide_options(command: Callable[..., None]) -> Callable[..., None]:
    """The same, for a command that names no namespace."""

    # The client reads the variables itself, so that both follow one rule.
    @click.option(
        "--address",
        metavar="HOST:PORT",
        help="The server.  [default: $REARVIEW_ADDRESS, or 127.0.0.1:50051]",
    )
    @click.option("--tls", is_flag=True, help="Use TLS. An API key is read from $REARVIEW_API_KEY.")
    @click.option("--tls-ca", metavar="FILE", help="Use TLS, and trust this CA alone.")
    @click.option("--tls-cert", metavar="FILE", help="Use TLS, and present this certificate.")
    @click.option("--tls-key", metavar="FILE", help="The private key of --tls-cert.")
    @click.option(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="How long to wait for a reply.  [default: 30, or 300 for a change]",
    )
    @click.option("--json", "as_json", is_flag=True, help="Print the server's reply as JSON.")
    @functools.wraps(command)
    def connected(
        address: str | None,
        tls: bool,
        tls_ca: str | None,
        tls_cert: str | None,
        tls_key: str | None,
        timeout: float | None,
        namespace: str | None = None,
        **arguments: Any,
    ) -> None:
        if (tls_cert is None) != (tls_key is None):
            raise click.UsageError("Give --tls-cert and --tls-key together.")
        files = Tls(ca_file=tls_ca, cert_file=tls_cert, key_file=tls_key)
        security = tls if files == Tls() else files
        try:
            with RecordingClient(address, namespace, tls=security, timeout=timeout) as client:
                command(client=client, **arguments)
        except RearviewError as error:
            raise click.ClickException(safe_line(error.message + _hint(error))) from error

    return connected


def _hint(error: RearviewError) -> str:
    if error.reason == "KEY_REFUSED":
        return ". This command reads it from REARVIEW_API_KEY."
    # False, and not absent, where the command has the option and it was not given.
    could_allow_stale = click.get_current_context().params.get("allow_stale") is False
    if error.reason == "DATABASE_UNAVAILABLE" and could_allow_stale:
        return ". With --allow-stale, the node may answer from its own copy."
    is_cut_off = isinstance(error, UnavailableError) and not error.reason
    if is_cut_off and "refused" not in error.message:  # Something may well be listening.
        return " If it is running, check that --tls, --tls-ca and --tls-cert suit it."
    return ""
