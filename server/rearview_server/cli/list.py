"""`rearview list`"""

import click

from rearview import Filter
from rearview.v1.memory_service_pb2 import ListResponse
from rearview_server.cli import output, views
from rearview_server.cli.arguments import allow_stale_option
from rearview_server.cli.connection import RecordingClient, server_options
from rearview_server.cli.filters import filter_options

_LARGEST_PAGE = 1000


@click.command("list")
@server_options
@click.option(
    "--limit", type=click.IntRange(min=1), default=100, help="The most to show.  [default: 100]"
)
@click.option("--all", "show_all", is_flag=True, help="Show them all, whatever the limit.")
@click.option("--newest-first", is_flag=True, help="Start from the last written.")
@click.option("--page-token", metavar="TOKEN", help="Go on from a next_page_token of --json.")
@allow_stale_option
@filter_options
def list_memories(
    client: RecordingClient,
    as_json: bool,
    limit: int,
    show_all: bool,
    newest_first: bool,
    page_token: str | None,
    allow_stale: bool,
    filter: Filter | None,
    time_zone: str | None,
) -> None:
    """List memories in the order in which they were written.

    \b
      rearview list --session s1 --kind turn
    """
    merged, shown, revisions, stale = ListResponse(), 0, [], False
    while True:
        # Each page asks for no more than is left, so that the last token goes on from the limit.
        size = _LARGEST_PAGE if show_all else min(limit - shown, _LARGEST_PAGE)
        listing = client.list(
            filter=filter,
            newest_first=newest_first,
            page_size=size,
            page_token=page_token,
            allow_stale=allow_stale,
        )
        page = next(listing.pages())
        if as_json:
            merged.MergeFromString(client.last_reply.SerializeToString())
        else:
            for memory in page.items:
                views.show_memory(memory)
        revisions.append(page.revision or 0)
        shown += len(page.items)
        stale |= page.stale
        page_token = page.next_page_token
        if page_token is None or (shown >= limit and not show_all):
            break
    output.warn_if_stale(stale)
    if as_json:
        merged.next_page_token = page_token or ""
        # A watch that starts after the first page's revision misses nothing.
        merged.revision = revisions[0]
        output.print_json(merged)
    elif page_token:
        output.note(f"Showing {shown:,} of {page.total_size or 0:,}. Use --all for the rest.")
    elif not shown:
        output.note(f"No memories found in namespace {client.namespace!r}.")
