"""How memories and hits look in the terminal."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from datetime import datetime

import click

from rearview import (
    Change,
    Claim,
    DateRange,
    FeedbackResult,
    Hit,
    SearchResult,
    State,
    StoredMemory,
    Track,
)
from rearview_server.cli.output import bold, count, dim, safe, safe_line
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
        moment(memory.event_time, memory.time_zone, "minutes"),
        memory.kind,
        memory.state if memory.state is not State.ACTIVE else "",
        "pinned" if memory.pinned else "",
        f"seen {memory.evidence_count:,} times" if memory.evidence_count > 1 else "",
        f"session {memory.session_id}" if memory.session_id else "",
        " ".join(f"#{tag}" for tag in memory.tags),
        f"id {memory.id}",
    ]
    click.echo(_INDENT + dim(safe_line("  ".join(filter(None, particulars)))))


def show_hits(result: SearchResult, *, with_namespace: bool = False) -> None:
    if result.rewritten_query:
        click.echo(f"Searched for: {safe_line(result.rewritten_query)}")
    if result.query_dates:
        click.echo(f"Dates in the query: {_days(result.query_dates)}")
    for rank, hit in enumerate(result, start=1):
        extra = [f"score {hit.score:.3f}", f"in {hit.namespace}" if with_namespace else ""]
        show_memory(hit.memory, lead=f"{rank:>2}. ", extra=extra)
        if hit.signals:
            click.echo(_INDENT + click.style(_explanation(hit), fg="cyan"))
    for conflict in result.conflicts:
        click.echo(f"Conflict: {safe_line(conflict.description)}")
        for rival in conflict.memories:
            show_memory(rival)


def show_change(change: Change) -> None:
    heading = bold(f"Revision {change.revision}: {change.type.replace('_', ' ')}")
    particulars = [
        change.kind,
        f"id {change.id}" if change.id else "",
        f"version {change.version}" if change.version else "",
        moment(change.change_time, change.memory.time_zone if change.memory else None),
    ]
    click.echo(f"{heading}  {dim(safe_line('  '.join(filter(None, particulars))))}")
    if change.memory:
        show_memory(change.memory)


def show_in_full(memory: StoredMemory) -> None:
    click.echo(safe(memory.text) + "\n")
    importance = memory.importance
    experience = asdict(memory.experience) if memory.experience else {}
    show_rows(
        [
            ("Id", memory.id),
            ("Kind", memory.kind),
            ("State", memory.state),
            ("Version", str(memory.version)),
            ("Session", memory.session_id),
            ("Speaker", memory.speaker),
            ("Role", memory.role),
            ("Happened", moment(memory.event_time, memory.time_zone)),
            ("Updated", moment(memory.update_time, memory.time_zone)),
            ("Expires", moment(memory.expire_time, memory.time_zone) if memory.expire_time else ""),
            ("Time zone", memory.time_zone),
            ("Dates", _days(memory.dates)),
            ("Tags", ", ".join(memory.tags)),
            ("Entities", ", ".join(memory.entities)),
            ("Importance", None if importance is None else f"{importance:.3g}"),
            ("Pinned", "yes" if memory.pinned else ""),
            ("Claim", claim(memory.claim) if memory.claim else ""),
            *(
                (part.capitalize(), value if isinstance(value, str) else "; ".join(value))
                for part, value in experience.items()
            ),
            (
                "Metadata",
                json.dumps(memory.metadata, ensure_ascii=False) if memory.metadata else "",
            ),
            ("Sources", ", ".join(memory.source_ids)),
            *_life(memory),
            ("Vector", json.dumps(memory.vector) if memory.vector else ""),
        ]
    )


def show_text(text: str) -> None:
    click.echo(_INDENT + _indented(text))


def show_rows(rows: Iterable[tuple[str, str | None]], width: int = _LABEL_WIDTH) -> None:
    for label, value in rows:
        if value:
            click.echo(dim(label.ljust(width)) + safe_line(value))


def claim(claim: Claim) -> str:
    return f"{claim.subject} / {claim.attribute} / {claim.value}"


def track(record: Track | FeedbackResult) -> str:
    reports = f"{record.helpful_count:,} helpful, {record.unhelpful_count:,} unhelpful"
    return f"{record.success_rate:.2f} ({reports})"


def moment(time: datetime, zone: str | None, precision: str = "seconds") -> str:
    """Give the zone that a memory was written in, so that its day is the writer's day."""
    try:
        local = time.astimezone(parse_time_zone(zone or ""))
    except (ValueError, OverflowError):
        local = time
    return local.isoformat(" ", precision).replace("+00:00", "Z")


def _life(memory: StoredMemory) -> Iterator[tuple[str, str | None]]:
    """The rows on how it came about, and how it has fared."""
    zone = memory.time_zone
    yield "Made by", memory.reflector
    if memory.evidence_count > 1:
        yield "Evidence", f"{memory.evidence_count:,} times"
    for item in memory.evidence:
        source = f"id {item.source_id}" if item.source_id else ""
        yield "", "  ".join(filter(None, [moment(item.event_time, zone), source, item.text]))
    if memory.superseded_by:
        since = f", from {moment(memory.supersede_time, zone)}" if memory.supersede_time else ""
        yield "Superseded", f"by {memory.superseded_by}{since}"
    if memory.track:
        yield "Success", track(memory.track)
    if usage := memory.usage:
        last = f", last at {moment(usage.last_use_time, zone)}" if usage.last_use_time else ""
        yield "Used", count(usage.use_count, "time", "times") + last
        yield "Weight", f"{usage.weight:.2f}"
        if usage.archive_time:
            yield "Archives", f"{moment(usage.archive_time, zone)}, if not used before"


def _indented(text: str) -> str:
    # Indented, a line of the text cannot pass for the start of another memory.
    return safe(text).rstrip("\n").replace("\n", "\n" + _INDENT)


def _explanation(hit: Hit) -> str:
    parts = []
    for signal in hit.signals:
        raw = "" if signal.query_index is None else f" (raw {signal.raw_score:.3f})"
        parts.append(f"{safe_line(signal.name)} {signal.share:.3f}{raw}")
    return f"{hit.score:.3f}: {', '.join(parts)}"


def _days(ranges: Iterable[DateRange]) -> str:
    return ", ".join(
        f"{days.first_day}" + ("" if days.first_day == days.last_day else f" to {days.last_day}")
        for days in ranges
    )
