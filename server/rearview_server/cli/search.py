"""`rearview search`"""

import re
from datetime import datetime

import click

from rearview import EntityQuery, Filter, KeywordQuery, SubQuery, VectorQuery
from rearview_server.cli import output, views
from rearview_server.cli.arguments import allow_stale_option, time
from rearview_server.cli.connection import RecordingClient, server_options
from rearview_server.cli.filters import filter_options

_SUB_QUERY = re.compile(r"(vector|keyword|entity)(?:=([0-9]*\.?[0-9]+))?(?::(.+))?", re.DOTALL)


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1)
@server_options
@click.option("--limit", type=click.IntRange(min=1), help="The most hits to show.  [default: 10]")
@click.option("--max-tokens", type=click.IntRange(min=1), help="A budget for the hits' text.")
@click.option(
    "--by",
    metavar="TYPE[=WEIGHT][:TEXT]",
    multiple=True,
    help="A sub-query in place of the default plan: vector, keyword or entity.",
)
@click.option(
    "--hops", type=click.IntRange(min=0), default=0, help="Relations that --by entity may follow."
)
@click.option("--shared", metavar="NAME", multiple=True, help="Search this namespace too.")
@click.option("--explain", is_flag=True, help="Show each signal's share of each score.")
@click.option("--reference-time", type=time, help='The "now" that "last week" counts from.')
@click.option("--as-of", type=time, help="Show what was true at this time.")
@click.option("--rewrite", is_flag=True, help="Expand a vague query from the latest turns.")
@click.option("--rewrite-from", metavar="SESSION", help="Rewrite from this session's turns.")
@click.option("--rerank", is_flag=True, help="Have a cross-encoder judge the best hits too.")
@click.option("--peek", is_flag=True, help="Do not count the hits as used.")
@allow_stale_option
@filter_options
def search(
    client: RecordingClient,
    as_json: bool,
    words: tuple[str, ...],
    limit: int | None,
    max_tokens: int | None,
    by: tuple[str, ...],
    hops: int,
    shared: tuple[str, ...],
    explain: bool,
    reference_time: datetime | None,
    as_of: datetime | None,
    rewrite: bool,
    rewrite_from: str | None,
    rerank: bool,
    peek: bool,
    allow_stale: bool,
    filter: Filter | None,
    time_zone: str | None,
) -> None:
    """Find the memories that best answer QUERY.

    \b
      rearview search "where do I live?"
      rearview search "late parcel" --by vector=0.7 --by keyword=0.3:ZX-4417 --explain
    """
    query = " ".join(words)
    if not query and not by:
        raise click.UsageError("Give a query to search for.")
    if hops and not any(spec.startswith("entity") for spec in by):
        raise click.UsageError("--hops is for an entity sub-query: add --by entity.")
    result = client.search(
        _sub_queries(by, query, hops) if by else query,
        filter=filter,
        limit=limit,
        max_tokens=max_tokens,
        shared_namespaces=shared,
        reference_time=reference_time,
        time_zone=time_zone,
        as_of=as_of,
        rewrite=rewrite or bool(rewrite_from),
        session_id=rewrite_from,
        rerank=rerank,
        peek=peek,
        allow_stale=allow_stale,
        explain=explain,
    )
    output.warn_if_stale(result.stale)
    output.warn(result.warnings)
    if as_json:
        output.print_json(client.last_reply)
        return
    views.show_hits(result, with_namespace=bool(shared))
    if result.truncated:
        output.warn(["Some hits were left out, to fit the token budget or the size of a reply."])
    elif not result:
        output.note(f"No memories found in namespace {client.namespace!r}.")


def _sub_queries(specs: tuple[str, ...], query: str, hops: int) -> list[SubQuery]:
    parts = [_split(spec) for spec in specs]
    uses_query = any(text is None for _, _, text in parts)
    if uses_query and not query:
        raise click.UsageError("Give a query, or a text in each --by, as in keyword:ZX-4417.")
    if query and not uses_query:
        raise click.UsageError("Each --by has its own text, so the query would go unused.")
    return [_sub_query(type, weight, text, query, hops) for type, weight, text in parts]


def _split(spec: str) -> tuple[str, float, str | None]:
    if not (match := _SUB_QUERY.fullmatch(spec)):
        raise click.BadParameter(
            f"{spec!r} is not a sub-query such as vector=0.5, keyword=0.3:TEXT or entity:NAME.",
            param_hint="'--by'",
        )
    return match[1], float(match[2] or 1), match[3]


def _sub_query(type: str, weight: float, text: str | None, query: str, hops: int) -> SubQuery:
    if type == "vector":
        return VectorQuery(text or query, weight=weight)
    if type == "keyword":
        return KeywordQuery(text or query, weight=weight)
    return EntityQuery(text, text=None if text else query, hops=hops, weight=weight)
