"""Makes a session's summary from its most telling sentences."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import cast

from rearview.v1.memory_pb2 import (
    ROLE_ASSISTANT,
    ROLE_TOOL,
    ROLE_USER,
    DateRange,
    Memory,
    SummaryParts,
)
from rearview_server.limits import MAX_SOURCE_IDS
from rearview_server.reflect.reflector import Summary, Window
from rearview_server.reflect.rules.lines import Line, Part, lines_of
from rearview_server.reflect.rules.selection import Quote, choose_quotes
from rearview_server.reflect.summary_text import summary_text
from rearview_server.text.chunks import split_chunks
from rearview_server.text.scripts import is_chinese
from rearview_server.text.terms import query_terms
from rearview_server.text.token_count import estimate_tokens
from rearview_server.write.drafts import dates_in, event_day

_ROLE_LABELS = {
    ROLE_USER: ("user", "用户"),
    ROLE_ASSISTANT: ("assistant", "助手"),
    ROLE_TOOL: ("tool", "工具"),
}
_LONGEST_LINE_TOKENS = 60
_LONGEST_LABEL_TOKENS = 10
_HEADING_TOKENS = 8
_BARE_ANSWER_TOKENS = 6
_MOST_LINES = MAX_SOURCE_IDS // 2  # An answer cites its question too.
_UNBROKEN_TURNS = 100
"""A window of no more turns is taken for the whole session."""


def summarise(window: Window) -> Summary | None:
    if not window.summary_limit:
        return None
    room = min(_LONGEST_LINE_TOKENS, window.summary_limit - _HEADING_TOKENS)
    quotes = [quote for line in lines_of(window.turns) for quote in _quotes_of(line, room)]
    quotes = _as_last_judged(quotes, window)
    chosen = choose_quotes(quotes, window.summary_aim, window.summary_limit)[:_MOST_LINES]
    order = {id(quote): position for position, quote in enumerate(quotes)}
    while chosen:
        in_order = sorted(chosen, key=lambda quote: order[id(quote)])
        parts = _parts(in_order)
        if estimate_tokens(summary_text(parts)) <= window.summary_limit:
            return Summary(parts, _source_ids(in_order, window.turns), _dates(in_order))
        chosen.pop()
    return None


def _quotes_of(line: Line, room: int) -> Iterator[Quote]:
    assert line.part
    label, text = _label(line), line.remark.text
    if _needs_question(line):
        text = f"{text} ({line.question})"
    # Who said it gives way before what was said is cut.
    if estimate_tokens(text) <= room < estimate_tokens(label + text) and not line.turn.speaker:
        label = "" if line.role == ROLE_USER else label
    pieces = split_chunks(text, max(room - estimate_tokens(label), 1), 0)
    for piece in pieces:
        quoted = label + piece.strip()
        terms = line.remark.terms if len(pieces) == 1 else _terms_in(piece, line)
        yield Quote(line, line.part, quoted, estimate_tokens(quoted + "\n"), terms)


def _terms_in(piece: str, line: Line) -> dict[str, float]:
    return {term: it for term, it in query_terms(piece).items() if term in line.remark.terms}


def _label(line: Line) -> str:
    speaker = " ".join(line.turn.speaker.split())
    if speaker and estimate_tokens(speaker) <= _LONGEST_LABEL_TOKENS:
        return f"{speaker}: "
    if not line.turn.role and line.role == ROLE_USER:
        return ""
    return f"{_ROLE_LABELS[line.role][is_chinese(line.remark.text)]}: "


def _needs_question(line: Line) -> bool:
    """A bare answer, such as "About $900", tells nothing by itself."""
    remark = line.remark
    is_bare = not remark.is_personal and estimate_tokens(remark.text) <= _BARE_ANSWER_TOKENS
    return bool(line.question) and is_bare and line.part in ("facts", "preferences")


def _as_last_judged(quotes: list[Quote], window: Window) -> list[Quote]:
    """Of an old source, only what the last summary quoted is offered again.

    The turns that followed it have left the window, and may have settled or corrected the rest.
    """
    if window.summary is None or len(window.turns) <= _UNBROKEN_TURNS:
        return quotes
    sources, last = set(window.summary.source_ids), window.summary.summary_parts
    carried = {it.id for it in takewhile(lambda turn: turn.id in sources, window.turns)}
    parts = {text: field.name for field, texts in last.ListFields() for text in texts}
    # An LLM's summary quotes nothing, so its sources are read afresh.
    if not any(quote.text in parts for quote in quotes):
        return quotes
    kept = (it for it in quotes if it.line.turn.id not in carried or it.text in parts)
    return [
        replace(it, part=cast(Part, parts[it.text]))
        if it.line.turn.id in carried and it.part == "open_items"
        else it
        for it in kept
    ]


def _parts(quotes: list[Quote]) -> SummaryParts:
    parts = SummaryParts()
    for quote in quotes:
        getattr(parts, quote.part).append(quote.text)
    return parts


def _source_ids(quotes: list[Quote], turns: list[Memory]) -> list[str]:
    positions = {quote.line.position for quote in quotes}
    positions.update(quote.line.position - 1 for quote in quotes if _needs_question(quote.line))
    return [turns[position].id for position in sorted(positions)]


def _dates(quotes: list[Quote]) -> list[DateRange]:
    """Each line's "yesterday" counts from its own turn, not from the end of the session."""
    found = (each for it in quotes for each in dates_in(it.text, event_day(it.line.turn)))
    return list({(each.first_day, each.last_day): each for each in found}.values())
