"""How memories, hits and jobs look in the terminal."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime

import click

from rearview import DateRange, Hit, Job, SearchResult, State, StoredMemory
from rearview_server.cli.output import bold, dim, safe, safe_line
from rearview_server.text.zones import parse_time_zone

_INDENT = "    "
_PREVIEW_LENGTH = 600
_LABEL_WIDTH = 12


def show_memory(memory: StoredMemory, lead: str = "  - ", extra: Iterable[str] = ()) -> None:
    """The start of the text, and under it one line of particulars."""
    text = memory.text[:_PREVIEW_LENGTH]
    if left_out := len(memory.text) - len(text):
        text += f"... ({left_out:,} more characters)"
    speaker = f"{bold(safe_line(memory.speaker))}: " if memory.speaker else ""
    click.echo(f"{lead}{speaker}{_indented(text)}")
    particulars = [
        *extra,
        _moment(memory.event_time, memory, "minutes"),
        memory.kind,
        memory.state if memory.state is not State.ACTIVE else "",
        f"session {memory.session_id}" if memory.session_id else "",
        " ".join(f"#{tag}" for tag in memory.tags),
        f"id {memory.id}",
    ]
    click.echo(_INDENT + dim(safe_line("  ".join(filter(None, particulars)))))


def show_hits(result: SearchResult, *, with_namespace: bool = False) -> None:
    if result.query_dates:
        click.echo(f"Dates in the query: {_days(result.query_dates)}")
    for rank, hit in enumerate(result, start=1):
        extra = [f"score {hit.score:.3f}", f"in {hit.namespace}" if with_namespace else ""]
        show_memory(hit.memory, lead=f"{rank:>2}. ", extra=extra)
        if hit.signals:
            click.echo(_INDENT + click.style(_explanation(hit), fg="cyan"))
    for conflict in result.conflicts:
        click.echo(f"Conflict: {safe_line(conflict.description)}")


def show_job(job: Job) -> None:
    for memory in job.memories:
        title = memory.kind.capitalize()
        if memory.session_id:
            title += f" of session {memory.session_id}"
        click.echo(f"{bold(safe_line(title))}  {dim(safe_line(f'id {memory.id}'))}")
        click.echo(_INDENT + _indented(memory.text))
        _show_rows(
            [("Entities", ", ".join(memory.entities)), ("Sources", ", ".join(memory.source_ids))]
        )
    for item in job.passed_over:
        session = f" session {item.session_id}" if item.session_id else ""
        click.echo(safe_line(f"Passed over{session}: {item.reason}"))


def show_in_full(memory: StoredMemory) -> None:
    click.echo(safe(memory.text) + "\n")
    claim, importance = memory.claim, memory.importance
    experience = asdict(memory.experience) if memory.experience else {}
    _show_rows(
        [
            ("Id", memory.id),
            ("Kind", memory.kind),
            ("State", memory.state),
            ("Version", str(memory.version)),
            ("Session", memory.session_id),
            ("Speaker", memory.speaker),
            ("Role", memory.role),
            ("Happened", _moment(memory.event_time, memory)),
            ("Stored", _moment(memory.update_time, memory)),
            ("Expires", _moment(memory.expire_time, memory) if memory.expire_time else ""),
            ("Time zone", memory.time_zone),
            ("Dates", _days(memory.dates)),
            ("Tags", ", ".join(memory.tags)),
            ("Entities", ", ".join(memory.entities)),
            ("Importance", None if importance is None else f"{importance:g}"),
            ("Claim", f"{claim.subject} / {claim.attribute} / {claim.value}" if claim else ""),
            *(
                (part.capitalize(), value if isinstance(value, str) else "; ".join(value))
                for part, value in experience.items()
            ),
            (
                "Metadata",
                json.dumps(memory.metadata, ensure_ascii=False) if memory.metadata else "",
            ),
            ("Sources", ", ".join(memory.source_ids)),
            ("Vector", json.dumps(memory.vector) if memory.vector else ""),
        ]
    )


def _show_rows(rows: Iterable[tuple[str, str | None]]) -> None:
    for label, value in rows:
        if value:
            click.echo(dim(label.ljust(_LABEL_WIDTH)) + safe_line(value))


def _indented(text: str) -> str:
    # Indented, a line of the text cannot pass for the start of another memory.
    return safe(text).rstrip("\n").replace("\n", "\n" + _INDENT)


def _explanation(hit: Hit) -> str:
    parts = []
    for signal in hit.signals:
        raw = "" if signal.query_index is None else f" (raw {signal.raw_score:.3f})"
        parts.append(f"{safe_line(signal.name)} {signal.share:.3f}{raw}")
    return f"{hit.score:.3f}: {', '.join(parts)}"


def _moment(moment: datetime, memory: StoredMemory, precision: str = "seconds") -> str:
    """In the zone that the memory was written in, so that its day is the writer's day."""
    try:
        local = moment.astimezone(parse_time_zone(memory.time_zone or ""))
    except (ValueError, OverflowError):
        local = moment
    return local.isoformat(" ", precision).replace("+00:00", "Z")


def _days(ranges: Iterable[DateRange]) -> str:
    return ", ".join(
        f"{days.first_day}" + ("" if days.first_day == days.last_day else f" to {days.last_day}")
        for days in ranges
    )
