"""Gathers all that could go into a context, and fits it to the budget."""

from dataclasses import dataclass
from datetime import tzinfo

from rearview.v1 import context_pb2 as pb
from rearview.v1.filter_pb2 import Filter
from rearview.v1.memory_pb2 import KIND_EXPERIENCE
from rearview.v1.search_pb2 import Conflict
from rearview_server.clock import now_micros
from rearview_server.context import sections
from rearview_server.context.claims import outdated_ids, read_claims
from rearview_server.context.entity_table import EntityTable
from rearview_server.context.items import Item
from rearview_server.context.layout import Layout, room_for_turns
from rearview_server.context.recall import NEIGHBOURS, Recall
from rearview_server.context.session import Session, read_core, read_pinned, read_session, rows_of
from rearview_server.context.wording import PARTLY_OUTDATED
from rearview_server.resources import Resources
from rearview_server.search.rewrite import rewrite_query
from rearview_server.storage.records_pb2 import MemoryRecord
from rearview_server.text.zones import parse_time_zone

_DEFAULT_TOKENS = 4000
_MOST_ROWS = 300


@dataclass(frozen=True, slots=True)
class Gathered:
    layout: Layout
    zone: tzinfo
    conflicts: list[Conflict]
    search_warnings: list[str]


def gather(
    resources: Resources, request: pb.BuildContextRequest, asking: MemoryRecord | None = None
) -> Gathered:
    """`asking` is a turn that is being answered. The context ends before it."""
    max_tokens, now = request.max_tokens or _DEFAULT_TOKENS, now_micros()
    session, zone = Session(), _zone(resources, request)
    with resources.namespaces.searching(request.namespace, *request.shared_namespaces) as views:
        core, unread_core = read_core(views, now)
        pinned, unread_pinned = read_pinned(views, now)
        has_cases = any(len(rows_of(view, Filter(kinds=[KIND_EXPERIENCE]), now)) for view in views)
        if request.session_id and views and views[0].record.info.name == request.namespace:
            room, end = room_for_turns(max_tokens), asking.sequence if asking else 0
            session = read_session(views[0], request.session_id, room, now, end)

    query, warnings = _query(resources, request, session)
    recall = Recall(resources, request, query, zone)
    memories = recall.memories(
        max_tokens,
        pinned,
        latest=[item.key[1] for item in [*session.latest, *session.older[:NEIGHBOURS]]],
        unwanted={each.id for each in (session.summary, asking and asking.memory) if each},
    )
    layout = Layout(
        max_tokens,
        sections.Core(pb.SECTION_KIND_CORE, core, unread_count=unread_core),
        _summary(resources, request.namespace, session),
        _turns(session, opens_with_user=asking is not None),
        _entities(resources, request, session, zone, asking),
        sections.Section(pb.SECTION_KIND_MEMORIES, memories, recall.terms, unread_pinned),
        sections.Section(pb.SECTION_KIND_EXPERIENCES, recall.experiences() if has_cases else []),
    )
    layout.fit()
    return Gathered(layout, zone, recall.conflicts, warnings + recall.warnings)


def _zone(resources: Resources, request: pb.BuildContextRequest) -> tzinfo:
    record = resources.namespaces.open(request.namespace).record
    return parse_time_zone(request.time_zone or (record.info.settings.time_zone if record else ""))


def _query(
    resources: Resources, request: pb.BuildContextRequest, session: Session
) -> tuple[str, list[str]]:
    limit = resources.limits.max_query_bytes
    query = _within(request.query if request.query.strip() else session.last_user_text, limit)
    if not query or not request.session_id:
        return query, []
    query, warnings = rewrite_query(
        resources, request.namespace, request.session_id, query, may_ask_llm=False
    )
    return _within(query, limit), warnings


def _within(text: str, most_bytes: int) -> str:
    """A turn may be longer than a query can be. Its two ends stand for it."""
    data, half = text.strip().encode(), (most_bytes - 1) // 2
    if len(data) > most_bytes:
        data = data[:half] + b" " + data[len(data) - half :]
    return data.decode(errors="ignore")


def _summary(resources: Resources, namespace: str, session: Session) -> sections.Summary:
    items = []
    if (summary := session.summary) is not None:
        is_behind = outdated_ids(resources, namespace, [summary.id])
        label = f"({PARTLY_OUTDATED}) " if is_behind else ""
        items.append(Item(label, summary.text, summary, namespace))
    return sections.Summary(pb.SECTION_KIND_SUMMARY, items)


def _turns(session: Session, opens_with_user: bool) -> sections.Turns:
    items = [*session.latest, *session.older]
    turns = sections.Turns(pb.SECTION_KIND_TURNS, items, unread_count=session.unread_count)
    turns.opens_with_user = opens_with_user
    return turns


def _entities(
    resources: Resources,
    request: pb.BuildContextRequest,
    session: Session,
    zone: tzinfo,
    asking: MemoryRecord | None,
) -> sections.Entities:
    if not request.session_id:
        return sections.Entities(pb.SECTION_KIND_ENTITIES, [])
    table = EntityTable(session.records, request.namespace, zone)
    keys = table.keys(asking.memory if asking else None)
    with resources.namespaces.searching(request.namespace) as views:
        claims, unread = read_claims(views[0], keys, now_micros()) if views else ([], 0)
    ids = [*table.turn_ids, *(record.memory.id for record in claims)]
    rows = table.rows(claims, outdated_ids(resources, request.namespace, ids))
    unread += len(rows[_MOST_ROWS:])
    return sections.Entities(pb.SECTION_KIND_ENTITIES, rows[:_MOST_ROWS], unread_count=unread)
