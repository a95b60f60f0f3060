"""`rearview get`"""

import click

from rearview_server.cli import output, views
from rearview_server.cli.arguments import allow_stale_option
from rearview_server.cli.connection import RecordingClient, server_options


@click.command()
@click.argument("id")
@server_options
@click.option("--history", is_flag=True, help="Also show its earlier versions.")
@click.option("--sources", is_flag=True, help="Also show the memories that it was derived from.")
@click.option("--vector", is_flag=True, help="Also show its vector.")
@allow_stale_option
def get(
    client: RecordingClient,
    as_json: bool,
    id: str,
    history: bool,
    sources: bool,
    vector: bool,
    allow_stale: bool,
) -> None:
    """Show the memory with this ID in full."""
    memory = client.get(
        id,
        include_history=history,
        include_sources=sources,
        include_vector=vector,
        allow_stale=allow_stale,
    )
    output.warn_if_stale(memory.stale)
    if as_json:
        output.print_json(client.last_reply)
        return
    views.show_in_full(memory)
    if sources:
        click.echo("\n" + output.bold("Derived from" if memory.sources else "No sources"))
        for source in memory.sources:
            views.show_memory(source)
    if history:
        click.echo("\n" + output.bold("Earlier versions" if memory.history else "No history"))
        for earlier in memory.history:
            views.show_memory(earlier, extra=[f"version {earlier.version}"])
    if memory.truncated:
        output.warn(["Some sources or versions were left out, to fit the size of a reply."])
