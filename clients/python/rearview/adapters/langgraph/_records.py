"""An item as memories: one note, and further parts if it is too big for one note's metadata.

The note's text is only what a query is matched against. The item itself is JSON text in the
metadata, because metadata's own numbers are doubles and its keys have no order.
"""

import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypeAlias

from langgraph.store.base import get_text_at_path

from rearview import Condition, Filter, Memory, State, StoredMemory
from rearview.adapters._refusal import refusal
from rearview.adapters._text import head, pieces
from rearview.adapters.langgraph import _filters as filters
from rearview.adapters.langgraph._names import id_of

Index: TypeAlias = Literal[False] | Sequence[str] | None

_PIECE_BYTES = 60 * 1024
_INDEXED_BYTES = 256 * 1024

IS_ITEM = Condition("langgraph.part", "==", 0)
IS_FURTHER_PART = Condition("langgraph.part", ">", 0)
IS_INDEXED = Condition("langgraph.indexed", "==", True)


@dataclass(frozen=True)
class Record:
    """An item as it was read back. `path` is the whole name of its namespace."""

    path: str
    key: str
    value: dict[str, Any]
    created_at: datetime
    updated_at: datetime


def where(*conditions: Condition) -> Filter:
    """In any state, so that nothing but a deletion takes an item from the store."""
    return Filter(
        metadata=conditions, include_archived=True, include_superseded=True, include_expired=True
    )


def belongs_to(ids: Sequence[str]) -> Condition:
    return Condition("langgraph.item", "in", list(ids))


def written_with(note: StoredMemory) -> Condition:
    return Condition("langgraph.put", "==", note.metadata["langgraph"]["put"])


def may_pass(conditions: Mapping[str, Any]) -> list[Condition]:
    return [
        Condition("langgraph.fingerprints", "in", [needed, filters.ANY_FINGERPRINT])
        for needed in filters.fingerprints_needed(conditions)
    ]


def part_count(memory: StoredMemory) -> int:
    """0 for a memory that is no item."""
    own = memory.metadata.get("langgraph")
    is_item = isinstance(own, dict) and own.get("item") == memory.id
    return int(memory.metadata["langgraph"]["parts"]) if is_item else 0


def encode(path: str, key: str, value: Mapping[str, Any], index: Index) -> list[Memory]:
    """The item's note, and then its further parts."""
    if not isinstance(value, Mapping):
        raise refusal("value", f"must be a dict, not {type(value).__name__}")
    try:
        plain = _plain(value, "value")
    except RecursionError:
        raise refusal("value", "holds itself, or is nested too deeply") from None
    whole = json.dumps({"namespace": path, "key": key, "value": plain}, ensure_ascii=False)
    # Python's escape for a lone surrogate is also JSON's.
    first, *rest = pieces(whole.encode(errors="backslashreplace").decode(), _PIECE_BYTES)
    text = head(_indexed_text(plain, index), _INDEXED_BYTES).strip()
    id, put = id_of(key), uuid.uuid4().hex
    about = {
        "parts": 1 + len(rest),
        "indexed": bool(text),
        "fingerprints": filters.fingerprints_held(plain),
    }
    shared = {"item": id, "put": put}
    return [
        _memory(id, text, {**shared, **about, "part": 0, "json": first}),
        *(
            _memory(f"part/{put}/{number}", "", {**shared, "part": number, "json": piece})
            for number, piece in enumerate(rest, start=1)
        ),
    ]


def decode(note: StoredMemory, further_parts: Sequence[StoredMemory]) -> Record:
    parts = [memory.metadata["langgraph"] for memory in (note, *further_parts)]
    parts.sort(key=lambda part: part["part"])
    item = json.loads("".join(part["json"] for part in parts))
    return Record(item["namespace"], item["key"], item["value"], note.create_time, note.update_time)


def size_of(memory: Memory) -> int:
    assert memory.metadata is not None
    return len(memory.text.encode()) + len(memory.metadata["langgraph"]["json"].encode())


def _memory(id: str, text: str, own: dict[str, Any]) -> Memory:
    return Memory(
        text or "LangGraph data that is not indexed.",
        id=id,
        metadata={"langgraph": own},
        # It never fades, and unlike a pinned memory it does not enter every context.
        importance=1.0,
        # With nothing to match, it should stay out of everyone's searches.
        state=State.ACTIVE if text else State.ARCHIVED,
    )


def _plain(value: Any, field: str) -> Any:
    """Refuses what JSON would not give back, where json.dumps would not say which part it is."""
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise refusal(field, f"has a key that is not a string: {key!r}")
        return {key: _plain(inner, f"{field}[{key!r}]") for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner, f"{field}[{place}]") for place, inner in enumerate(value)]
    if value is None or isinstance(value, str | int | float):
        return value
    wanted = "a string, number, boolean, None, list or dict"
    raise refusal(field, f"must be {wanted}, not {type(value).__name__}")


def _indexed_text(value: dict[str, Any], index: Index) -> str:
    if index is False:
        return ""
    if index is None or "$" in index:
        return "\n".join(_lines(value, ""))
    return "\n".join(text for path in index for text in get_text_at_path(value, path))


def _lines(value: Any, label: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _lines(inner, f"{label} {key}".strip())
    elif isinstance(value, list):
        for inner in value:
            yield from _lines(inner, label)
    elif value not in (None, ""):
        yield f"{label}: {value}"
