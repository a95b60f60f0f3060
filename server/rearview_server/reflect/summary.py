"""Makes a session's summary: its most telling sentences, and its entities, with their sources."""

from collections import Counter

from rearview.v1.memory_pb2 import KIND_SUMMARY, DateRange, EntityLink, Memory
from rearview_server.clock import micros_of
from rearview_server.limits import DEFAULT_SUMMARY_TOKENS
from rearview_server.reflect.extraction import Line, choose_lines
from rearview_server.reflect.sessions import Session
from rearview_server.text.entities import entity_key
from rearview_server.text.token_count import estimate_tokens
from rearview_server.write.derived import summary_id
from rearview_server.write.drafts import Draft, dates_in, draft_memory, event_day

_SHARE_OF_SESSION = 0.2
_LEAST_TOKENS = 120  # A fifth of a short session would not hold its facts.

# With the lines quoted, these keep a summary within the limit on source_ids.
_MOST_ENTITIES = 64
_MOST_SOURCES_OF_ENTITY = 8


def draft_summary(session: Session) -> Draft | None:
    lines = choose_lines(session.turns, _token_budget(session))
    if not lines:
        return None
    links = _entity_links(session.turns)
    used = {line.turn.id for line in lines}.union(*(link.source_ids for link in links))
    sources = [turn for turn in session.turns if turn.id in used]
    expiries = (turn.expire_time for turn in sources if turn.HasField("expire_time"))
    latest = max(session.turns, key=lambda turn: micros_of(turn.event_time))
    summary = Memory(
        id=summary_id(session.id),
        text="\n".join(line.text for line in lines),
        kind=KIND_SUMMARY,
        session_id=session.id,
        event_time=latest.event_time,
        entities=[link.entity for link in links],
        source_ids=[turn.id for turn in sources],
        expire_time=min(expiries, key=micros_of, default=None),  # It may quote any of them.
    )
    draft = draft_memory(summary, latest.time_zone, 0, _dates(lines))
    draft.record.memory.entity_links.extend(links)
    return draft


def _token_budget(session: Session) -> int:
    most = session.namespace.settings.summary_max_tokens or DEFAULT_SUMMARY_TOKENS
    share = _SHARE_OF_SESSION * sum(estimate_tokens(turn.text) for turn in session.turns)
    return min(most, max(_LEAST_TOKENS, int(share)))


def _dates(lines: list[Line]) -> list[DateRange]:
    """Each line's "yesterday" counts from its own turn, not from the end of the session."""
    found = (each for line in lines for each in dates_in(line.text, event_day(line.turn)))
    return list({(each.first_day, each.last_day): each for each in found}.values())


def _entity_links(turns: list[Memory]) -> list[EntityLink]:
    """The most mentioned entities, in order of first mention."""
    links: dict[str, EntityLink] = {}
    mentions: Counter[str] = Counter()
    for turn in turns:
        for key, name in {entity_key(name): name for name in turn.entities}.items():
            link = links.setdefault(key, EntityLink(entity=name))
            mentions[key] += 1
            if len(link.source_ids) < _MOST_SOURCES_OF_ENTITY:
                link.source_ids.append(turn.id)
    kept = {key for key, _ in mentions.most_common(_MOST_ENTITIES)}
    return [link for key, link in links.items() if key in kept]
