"""`rearview reflect`"""

import click

from rearview import Job, JobState
from rearview_server.cli import job_view, output
from rearview_server.cli.connection import RecordingClient, server_options


@click.command()
@server_options
@click.option("--session", metavar="ID", help="The session.  [default: every session]")
@click.option("--force", is_flag=True, help="Read the turns again, and keep any experience.")
@click.option("--wait/--no-wait", default=True, help="Wait for the result.  [default: wait]")
@click.option("--job", "job_id", metavar="ID", help="Show an earlier job, and start none.")
def reflect(
    client: RecordingClient,
    as_json: bool,
    session: str | None,
    force: bool,
    wait: bool,
    job_id: str | None,
) -> None:
    """Distil a session's turns into its summary, facts, preferences, patterns and experiences.

    \b
      rearview reflect --session s1
    """
    if job_id is None:
        job = client.reflect(session, wait=wait, force=force)
    elif session or force:
        raise click.UsageError("--job shows an earlier job, so takes no --session or --force.")
    else:
        job = client.get_job(job_id, wait=wait)
    output.warn(job.warnings)
    if as_json:
        output.print_json(client.last_reply)
    else:
        _show(job)
    if job.state is JobState.FAILED:
        raise click.ClickException(job_view.failure(job))
    if wait and not job.done:
        raise click.ClickException(f"Job {job.id} did not end in time. It goes on in the server.")


def _show(job: Job) -> None:
    job_view.show_job(job)
    if not job.done:
        click.echo(output.safe_line(f"Job {job.id} is {job.state}. Follow it with --job {job.id}"))
    elif job.truncated:
        output.warn(["Some results were left out. `rearview list` shows them all."])
    elif job.state is JobState.SUCCEEDED and not job.memories and not job.passed_over:
        output.note("There was nothing to reflect on.")
