"""`rearview write`"""

from datetime import datetime
from typing import Any

import click

from rearview import Kind, Role
from rearview_server.cli import output
from rearview_server.cli.arguments import (
    choice_of,
    json_or_text,
    read_standard_input,
    time,
    time_zone_option,
)
from rearview_server.cli.connection import RecordingClient, server_options


def _read_metadata(
    ctx: click.Context, param: click.Parameter, given: tuple[str, ...]
) -> dict[str, Any] | None:
    metadata: dict[str, Any] = {}
    for text in given:
        key, equals, value = text.partition("=")
        if isinstance(whole := json_or_text(text), dict):
            metadata.update(whole)
        elif key and equals and not key.startswith("{"):
            metadata[key] = json_or_text(value)
        else:
            raise click.BadParameter(f"{text!r} is neither KEY=VALUE nor a JSON object.")
    return metadata or None


@click.command()
@click.argument("texts", metavar="TEXT...", nargs=-1)
@server_options
@click.option("--lines", is_flag=True, help="Make a memory of each line of standard input.")
@click.option("--id", help="The memory's id. Writing an id again replaces that memory.")
@click.option("--kind", type=choice_of(Kind), help="The sort of memory.  [default: note]")
@click.option("--session", metavar="ID", help="The conversation or task that it belongs to.")
@click.option("--speaker", metavar="NAME", help="Who said it.")
@click.option("--role", type=choice_of(Role), help="The speaker's part in the conversation.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="A label to filter by.")
@click.option("--entity", "entities", metavar="NAME", multiple=True, help="What it is about.")
@click.option(
    "--metadata",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_read_metadata,
    help="Your own data: one key, or a JSON object.",
)
@click.option("--event-time", type=time, help="When it happened.  [default: now]")
@time_zone_option
@click.option("--end-session", is_flag=True, help="The session is over: start to reflect on it.")
@click.option("--idempotency-key", metavar="KEY", help="Makes it safe to repeat the command.")
def write(
    client: RecordingClient,
    as_json: bool,
    texts: tuple[str, ...],
    lines: bool,
    id: str | None,
    kind: str | None,
    session: str | None,
    speaker: str | None,
    role: str | None,
    tags: tuple[str, ...],
    entities: tuple[str, ...],
    metadata: dict[str, Any] | None,
    event_time: datetime | None,
    time_zone: str | None,
    end_session: bool,
    idempotency_key: str | None,
) -> None:
    """Store each TEXT as a memory, all or none. A TEXT of - reads standard input.

    \b
      rearview write "I live in Berlin"
      rearview write "昨天去看了牙医" --kind turn --session s1 --time-zone Asia/Shanghai
    """
    if not texts and not (end_session and session):
        raise click.UsageError("Give a text to store, or - to read standard input.")
    if lines and "-" not in texts:
        raise click.UsageError("--lines splits standard input: give - as the text.")
    memories = [memory for text in texts for memory in _expand(text, lines)]
    if id and len(memories) > 1:
        raise click.UsageError(f"--id names one memory, but there are {len(memories)}.")
    result = client.write(
        memories,
        id=id,
        kind=kind,
        session_id=session,
        speaker=speaker,
        role=role,
        event_time=event_time,
        tags=tags,
        entities=entities,
        metadata=metadata,
        time_zone=time_zone,
        end_session=end_session,
        idempotency_key=idempotency_key,
    )
    output.warn(result.warnings)
    if as_json:
        output.print_json(client.last_reply)
        return
    for item in result.results:
        click.echo(f"{item.outcome.replace('_', ' ').capitalize()} {output.safe_line(item.id)}")
    for job_id in result.job_ids:
        click.echo(f"Reflecting in job {output.safe_line(job_id)}")


def _expand(text: str, lines: bool) -> list[str]:
    if text != "-":
        return [text]
    content = read_standard_input()
    if not content.strip():
        raise click.ClickException("Standard input is empty.")
    if not lines:
        return [content]
    return [line.removesuffix("\r") for line in content.split("\n") if line.strip()]
