"""`rearview write`"""

from datetime import datetime
from typing import Any

import click

from rearview import Claim, Kind, Memory, Role, WriteItem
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
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@server_options
@click.option("--lines", is_flag=True, help="Make a memory of each line of standard input.")
@click.option("--id", help="The memory's id. Writing an id again replaces that memory.")
@click.option(
    "--kind",
    type=choice_of(Kind),
    help="The sort of memory.  [default: note, or fact with --claim]",
)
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
@click.option(
    "--claim",
    nargs=3,
    metavar="SUBJECT ATTRIBUTE VALUE",
    help="What it asserts. It then needs no text.",
)
@click.option(
    "--additive", is_flag=True, help="The claim's value joins the others, replacing none."
)
@click.option("--importance", type=float, help="From 0 to 1.  [default: the server's score]")
@click.option("--pinned", is_flag=True, help="Never weaken or archive it for disuse.")
@click.option("--force", is_flag=True, help="Keep it even below the namespace's threshold.")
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
    claim: tuple[str, str, str] | None,
    additive: bool,
    importance: float | None,
    pinned: bool,
    force: bool,
    event_time: datetime | None,
    time_zone: str | None,
    end_session: bool,
    idempotency_key: str | None,
) -> None:
    """Store each TEXT as a memory, all or none. A TEXT of - reads standard input.

    \b
      rearview write "I live in Berlin"
      rearview write "昨天去看了牙医" --kind turn --session s1 --time-zone Asia/Shanghai
      rearview write --claim Alice employer Lanternfish
    """
    if not texts and not claim and not (end_session and session):
        raise click.UsageError("Give a text to store, or - to read standard input.")
    if lines and "-" not in texts:
        raise click.UsageError("--lines splits standard input: give - as the text.")
    if additive and not claim:
        raise click.UsageError("--additive describes a claim: give --claim too.")
    contents = [content for text in texts for content in _expand(text, lines)]
    if (id or claim) and len(contents) > 1:
        option = "--id names" if id else "--claim describes"
        raise click.UsageError(f"{option} one memory, but there are {len(contents)}.")
    asserted = Claim(*claim, additive=additive) if claim else None
    if asserted and not contents:
        contents = [""]
    result = client.write(
        [Memory(text, claim=asserted, importance=importance) for text in contents],
        id=id,
        kind=kind or (Kind.FACT if claim else None),
        session_id=session,
        speaker=speaker,
        role=role,
        event_time=event_time,
        tags=tags,
        entities=entities,
        metadata=metadata,
        pinned=pinned,
        time_zone=time_zone,
        force=force,
        end_session=end_session,
        idempotency_key=idempotency_key,
    )
    output.warn(result.warnings)
    if as_json:
        output.print_json(client.last_reply)
        return
    for item in result.results:
        click.echo(output.safe_line(_outcome(item)))
    for job_id in result.job_ids:
        click.echo(f"Reflecting in job {output.safe_line(job_id)}")


def _outcome(item: WriteItem) -> str:
    outcome = f"{item.outcome.replace('_', ' ').capitalize()} {item.id}".rstrip()
    return f"{outcome}: {item.reason}" if item.reason else outcome


def _expand(text: str, lines: bool) -> list[str]:
    if text != "-":
        return [text]
    content = read_standard_input()
    if not content.strip():
        raise click.ClickException("Standard input is empty.")
    if not lines:
        return [content]
    return [line.removesuffix("\r") for line in content.split("\n") if line.strip()]
