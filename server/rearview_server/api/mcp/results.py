"""What a tool returns: one line of JSON, in which users' text is only ever a string."""

import json
import re
from collections.abc import Iterable
from datetime import UTC
from typing import Any

from rearview.v1.memory_pb2 import STATE_ACTIVE, Kind, Memory, Role, State
from rearview.v1.search_pb2 import Conflict
from rearview_server.api.mcp.wording import NOTES
from rearview_server.text.zones import parse_time_zone

Result = dict[str, Any]

_PREVIEW_CHARACTERS = 600
_RIVAL_CHARACTERS = 200
_MOST_TAGS = 10
_MOST_RIVALS = 4
# JSON lets these stand, but they would break the line or reorder it for whoever reads it.
_UNSEEN = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def as_text(result: Result) -> str:
    text = json.dumps(_filled(result), ensure_ascii=False, separators=(",", ":"))
    return _UNSEEN.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def preview_of(memory: Memory) -> Result:
    return particulars_of(memory) | text_of(memory, 0, _PREVIEW_CHARACTERS)


def particulars_of(memory: Memory, most_tags: int | None = _MOST_TAGS) -> Result:
    track, tags = memory.track, memory.tags[:most_tags]
    optional = {
        "state": word_for(State, memory.state) if memory.state != STATE_ACTIVE else "",
        "speaker": memory.speaker,
        "role": word_for(Role, memory.role) if memory.role else "",
        "session_id": memory.session_id,
        "tags": tags,
        "more_tags": len(memory.tags) - len(tags),
        "times_said": memory.evidence_count if memory.evidence_count > 1 else 0,
        "helpful_count": track.helpful_count,
        "unhelpful_count": track.unhelpful_count,
    }
    always = {"id": memory.id, "kind": word_for(Kind, memory.kind), "time": _time_of(memory)}
    return always | {name: value for name, value in optional.items() if value}


def text_of(memory: Memory, start: int, length: int) -> Result:
    text = memory.text
    left = len(text) - start - length
    return {"text": text[start : start + length]} | ({"more_characters": left} if left > 0 else {})


def note_on_cuts(previews: Iterable[Result]) -> str | None:
    return NOTES["cut"] if any("more_characters" in each for each in previews) else None


def conflicts_of(conflicts: Iterable[Conflict]) -> list[Result] | None:
    return [
        {
            "description": conflict.description[:_PREVIEW_CHARACTERS],
            "memories": [
                {"id": rival.id} | text_of(rival, 0, _RIVAL_CHARACTERS)
                for rival in conflict.memories[:_MOST_RIVALS]
            ],
        }
        for conflict in conflicts
    ] or None


def warnings_of(warnings: Iterable[str]) -> list[str] | None:
    """The tools' filters are arguments of their own, and not fields of a `filter`."""
    return [each.replace("filter.include_", "include_") for each in warnings] or None


def word_for(enum: Any, value: int) -> str:
    """As "turn" for KIND_TURN."""
    return str(enum.Name(value)).partition("_")[2].lower()


def _time_of(memory: Memory) -> str:
    moment = memory.event_time.ToDatetime(UTC)
    try:
        return moment.astimezone(parse_time_zone(memory.time_zone)).isoformat(timespec="minutes")
    except (OverflowError, ValueError):
        return moment.isoformat(timespec="minutes")


def _filled(result: Result) -> Result:
    return {name: value for name, value in result.items() if value is not None}
