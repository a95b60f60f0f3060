"""`rearview chat`"""

import sys
import uuid
from collections.abc import Iterator
from typing import Any

import click

from rearview import ChatResult, UnavailableError
from rearview_server.cli import output, views
from rearview_server.cli.arguments import (
    read_standard_input,
    standard_input_lines,
    time_zone_option,
)
from rearview_server.cli.connection import RecordingClient, server_options


# Each option after --session is stored under the name of its argument in Client.chat.
@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@server_options
@click.option("--session", metavar="ID", help="The conversation.  [default: a new one]")
@click.option("--speaker", metavar="NAME", help="Your name.")
@click.option("--assistant-name", metavar="NAME", help="The assistant's name.")
@click.option("--instructions", metavar="TEXT", help="A persona or a task. It is not stored.")
@click.option(
    "--shared",
    "shared_namespaces",
    metavar="NAME",
    multiple=True,
    help="Recall from this namespace too.",
)
@click.option(
    "--max-context-tokens", type=click.IntRange(min=1), help="The context.  [default: 4000]"
)
@click.option(
    "--max-answer-tokens", type=click.IntRange(min=1), help="The answer.  [default: 1024]"
)
@time_zone_option
def chat(
    client: RecordingClient,
    as_json: bool,
    words: tuple[str, ...],
    session: str | None,
    **options: Any,
) -> None:
    """Have the server's LLM answer TEXT from memory. A TEXT of - reads standard input.

    With no TEXT, each line of input is a message, until Ctrl-D. A conversation that the command
    starts is ended with it, and so reflected on. One named by --session stays open.

    \b
      rearview chat "What should I cook tonight?"
    """
    session_id = session or uuid.uuid4().hex
    typing = not words and sys.stdin is not None and sys.stdin.isatty()
    said = False
    for text in _typed_lines() if typing else _messages(words):
        said = True
        try:
            reply = client.chat(text, session_id=session_id, **options)
        except UnavailableError as error:
            if not typing or error.reason != "LLM_UNAVAILABLE":
                raise
            output.warn([error.message])
            continue
        output.warn(reply.warnings)
        if as_json:
            output.print_json(client.last_reply)
        else:
            _show(reply)
    if said and not session:
        client.write(session_id=session_id, end_session=True)
        output.note(f"Go on with --session {session_id}")


def _messages(words: tuple[str, ...]) -> Iterator[str]:
    if words == ("-",):
        yield read_standard_input()
    elif words:
        yield " ".join(words)
    else:
        yield from filter(str.strip, standard_input_lines())


def _typed_lines() -> Iterator[str]:
    output.note("Type a message. Ctrl-D ends the conversation.")
    while True:
        try:
            text: str = click.prompt("", prompt_suffix="> ", err=True)
        except click.Abort:
            click.echo(err=True)
            return
        if text.strip():
            yield text


def _show(reply: ChatResult) -> None:
    click.echo(output.safe(reply.text))
    for cited in reply.citations:
        views.show_memory(cited.memory, lead=f"[{cited.number}] ")
