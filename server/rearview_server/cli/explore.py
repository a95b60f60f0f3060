"""`rearview explore`"""

from datetime import datetime

import click

from rearview import ClaimCondition, Graph
from rearview_server.cli import output, views
from rearview_server.cli.arguments import allow_stale_option, time, time_zone_option
from rearview_server.cli.connection import RecordingClient, server_options
from rearview_server.cli.output import bold, dim, safe_line

_CLAIM = "ATTRIBUTE[=VALUE]"


@click.command()
@click.argument("entities", metavar="[ENTITY]...", nargs=-1)
@server_options
@click.option("--hops", type=click.IntRange(min=0), help="Relations to follow.  [default: 1]")
@click.option("--follow", metavar="ATTRIBUTE", multiple=True, help="Follow only these relations.")
@click.option("--query", metavar="TEXT", help="Conditions, in words.")
@click.option("--has", metavar=_CLAIM, multiple=True, help="Only entities with such a claim.")
@click.option("--lacks", metavar=_CLAIM, multiple=True, help="Only entities with no such claim.")
@click.option("--limit", type=click.IntRange(min=1), help="The most entities.  [default: 100]")
@click.option("--shared", metavar="NAME", multiple=True, help="Explore this namespace too.")
@click.option("--reference-time", type=time, help='The "now" that "last month" counts from.')
@click.option("--as-of", type=time, help="Show what was true at this time.")
@click.option("--include-archived", is_flag=True, help="Also the claims of archived memories.")
@allow_stale_option
@time_zone_option
def explore(
    client: RecordingClient,
    as_json: bool,
    entities: tuple[str, ...],
    hops: int | None,
    follow: tuple[str, ...],
    query: str | None,
    has: tuple[str, ...],
    lacks: tuple[str, ...],
    limit: int | None,
    shared: tuple[str, ...],
    reference_time: datetime | None,
    as_of: datetime | None,
    include_archived: bool,
    allow_stale: bool,
    time_zone: str | None,
) -> None:
    """Walk the graph of claims from each ENTITY, or find the entities that meet conditions.

    \b
      rearview explore Alice --hops 2
      rearview explore --has residence=Berlin --lacks allergy
      rearview explore --query "who complained in the last month"
    """
    graph = client.explore(
        entities,
        hops=hops,
        attributes=follow,
        conditions=[*_conditions(has, absent=False), *_conditions(lacks, absent=True)],
        query=query,
        limit=limit,
        shared_namespaces=shared,
        reference_time=reference_time,
        time_zone=time_zone,
        as_of=as_of,
        include_archived=include_archived,
        allow_stale=allow_stale,
    )
    output.warn_if_stale(graph.stale)
    output.warn(graph.warnings)
    if as_json:
        output.print_json(client.last_reply)
        return
    if query:
        for condition in graph.conditions:
            click.echo(safe_line(f"Condition: {_describe(condition)}"))
    _show(graph, with_namespace=bool(shared))
    if graph.truncated:
        output.warn(["Some of the graph was left out, to fit the limit or the size of a reply."])
    elif not graph.entities:
        output.note(f"No entities found in namespace {client.namespace!r}.")


def _conditions(given: tuple[str, ...], absent: bool) -> list[ClaimCondition]:
    pairs = (text.partition("=") for text in given)
    return [ClaimCondition(key.strip(), value.strip(), absent=absent) for key, _, value in pairs]


def _describe(condition: ClaimCondition) -> str:
    start, end = condition.start_time, condition.end_time
    parts = [
        "lacks" if condition.absent else "has",
        condition.attribute or "a claim",
        f"= {condition.value}" if condition.value else "",
        f'that says "{condition.text}"' if condition.text else "",
        f"from {views.moment(start, None, 'minutes')}" if start else "",
        f"before {views.moment(end, None, 'minutes')}" if end else "",
    ]
    return " ".join(filter(None, parts))


def _show(graph: Graph, with_namespace: bool) -> None:
    if graph.entities:
        click.echo(bold("Entities"))
    for entity in graph.entities:
        particulars = [
            output.count(entity.hops, "hop", "hops") if entity.hops else "",
            f"also {', '.join(entity.aliases)}" if entity.aliases else "",
            f"in {entity.namespace}" if with_namespace else "",
        ]
        _show_line(entity.name, particulars)
    if graph.relations:
        click.echo(bold("Relations"))
    zones = {memory.id: memory.time_zone for memory in graph.memories}
    for relation in graph.relations:
        particulars = [
            views.moment(relation.event_time, zones.get(relation.memory_id), "minutes"),
            f"in {relation.namespace}" if with_namespace else "",
            f"id {relation.memory_id}",
        ]
        _show_line(views.claim(relation.claim), particulars)


def _show_line(text: str, particulars: list[str]) -> None:
    after = "".join(f"  {part}" for part in particulars if part)
    click.echo(f"  - {safe_line(text)}{dim(safe_line(after))}")
