"""How a Reflect job looks in the terminal."""

from collections import Counter

import click

from rearview import Job, Kind, PassedOver, State, StoredMemory
from rearview_server.cli import views
from rearview_server.cli.output import bold, count, dim, safe_line

# In the order in which they are shown.
_PLURALS = {
    Kind.SUMMARY: "summaries",
    Kind.FACT: "facts",
    Kind.PREFERENCE: "preferences",
    Kind.PATTERN: "patterns",
    Kind.EXPERIENCE: "experiences",
}
_PLACES = {kind: place for place, kind in enumerate(_PLURALS)}


def show_job(job: Job) -> None:
    made = sorted(job.memories, key=lambda memory: _PLACES.get(memory.kind, len(_PLACES)))
    for memory in made:
        _show_made(memory)
    for item in job.passed_over:
        click.echo(safe_line(_passed_over(item)))
    if made:
        kinds = Counter(memory.kind for memory in made).items()
        counts = (count(number, kind, _PLURALS.get(kind, kind)) for kind, number in kinds)
        click.echo(f"Made or changed {', '.join(counts)}.")
    if job.tokens_used:
        click.echo(f"Spent {count(job.tokens_used, 'LLM token', 'LLM tokens')}.")


def failure(job: Job) -> str:
    """Why the job failed, and what happens next."""
    sentences = [f"Job {job.id} failed: {(job.error or '').rstrip('.')}."]
    if job.failed_attempts:
        sentences.append(f"The LLM has failed {count(job.failed_attempts, 'time', 'times')}.")
        if job.memories:
            sentences.append("What the rules made is stored.")
    if job.retry_time:
        sentences.append(f"It will be tried again at {views.moment(job.retry_time, None)}.")
    else:
        sentences.append("The session's next job takes up its turns.")
    return safe_line(" ".join(sentences))


def _show_made(memory: StoredMemory) -> None:
    title = memory.kind.capitalize()
    if memory.session_id and memory.kind in (Kind.SUMMARY, Kind.EXPERIENCE):
        title += f" of session {memory.session_id}"
    if memory.state is not State.ACTIVE:
        title += f", {memory.state}"
    click.echo(f"{bold(safe_line(title))}  {dim(safe_line(f'id {memory.id}'))}")
    views.show_text(memory.text)
    is_experience = memory.kind is Kind.EXPERIENCE
    views.show_rows(
        [
            ("Claim", views.claim(memory.claim) if memory.claim else ""),
            ("Entities", "" if memory.claim else ", ".join(memory.entities)),
            ("Tags", ", ".join(memory.tags)),
            ("Importance", f"{memory.importance or 0:.2f}" if is_experience else ""),
            ("Sources", ", ".join(memory.source_ids)),
        ]
    )


def _passed_over(item: PassedOver) -> str:
    what = count(len(item.source_ids), "turn", "turns") if item.source_ids else ""
    session = f"session {item.session_id}" if item.session_id else ""
    subject = " of ".join(filter(None, [what, session]))
    score = "" if item.importance is None else f" (importance {item.importance:.2f})"
    return f"Passed over {subject}".rstrip() + f"{score}: {item.reason}"
