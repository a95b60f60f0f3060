"""Keeps the lines of a model's summary that the turns support, within the limit."""

from collections.abc import Collection

from rearview.v1.memory_pb2 import SummaryParts
from rearview_server.index.traits import is_by_assistant, is_by_user
from rearview_server.reflect.llm.answer import SummaryItem
from rearview_server.reflect.llm.drops import Drops
from rearview_server.reflect.llm.grounding import Ground
from rearview_server.reflect.llm.prompt import previous_summary
from rearview_server.reflect.llm.transcript import ShownTurn
from rearview_server.reflect.reflector import Summary, Window
from rearview_server.reflect.summary_text import summary_text
from rearview_server.text.statements import Nature, find_statements
from rearview_server.text.token_count import estimate_tokens

_ITEM = "a summary line"


def vetted_summary(
    item: SummaryItem, window: Window, turns: Collection[ShownTurn], drops: Drops
) -> Summary | None:
    """None if no line is left, so that the old summary stays."""
    previous = previous_summary(window)
    by_users = [s for it in turns if is_by_user(it.memory) for s in it.own_sentences]
    by_others = [_without_persona(it) for it in turns if not is_by_user(it.memory)]
    grounds = {
        "requests": (everything := Ground([previous, *(it.text for it in turns)])),
        "facts": Ground([previous, *by_users, *by_others]),
        "open_items": everything,
        "preferences": Ground([previous, *by_users]),
    }
    lines = {part: drops.grounded(_ITEM, getattr(item, part), it) for part, it in grounds.items()}
    drops.add(_ITEM, "it is over summary_max_tokens", _trim(lines, window.summary_limit))
    if not any(lines.values()):
        return None
    return Summary(SummaryParts(**lines), [it.memory.id for it in turns])


def _without_persona(turn: ShownTurn) -> str:
    """What an assistant says of itself must not pass for a fact about the user."""
    text = turn.text
    for statement in find_statements(text) if is_by_assistant(turn.memory) else ():
        if not statement.subject and statement.nature is not Nature.EVENT:
            text = text.replace(statement.text, "")
    return text


def _trim(lines: dict[str, list[str]], limit: int) -> int:
    """Removes whole lines, from the end of the longest part, and returns how many."""

    def tokens(parts: dict[str, list[str]]) -> int:
        return estimate_tokens(summary_text(SummaryParts(**parts)))

    count = sum(map(len, lines.values()))
    for name, part in lines.items():
        part[:] = [line for line in part if tokens({name: [line]}) <= limit]
    while tokens(lines) > limit:
        max(lines.values(), key=lambda part: sum(map(estimate_tokens, part))).pop()
    return count - sum(map(len, lines.values()))
