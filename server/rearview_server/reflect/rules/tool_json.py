"""Reads tool calls and results that are written as JSON, in the shapes of the common frameworks."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rearview_server.text.phrases import Phrases

_RULES = Phrases("tool_json")
_ENVELOPE, _ARGUMENTS = _RULES.words("envelope"), _RULES.words("arguments")
_COMMANDS, _OUTPUTS = _RULES.words("commands"), _RULES.words("outputs")
_EXIT_CODES, _STATUSES = _RULES.words("exit_codes"), _RULES.words("statuses")
_OK_FLAGS, _ERRORS = _RULES.words("ok_flags"), _RULES.words("errors")
_GOOD, _BAD = _RULES.words("good_statuses"), _RULES.words("bad_statuses")
_NOTHING = _RULES.words("nothing")
_NUMBER = re.compile(r"-?\d{1,9}")

_LONGEST_JSON = 64_000
_DEEPEST = 8
_MOST_FIELDS = 60
_MOST_ARGUMENTS = _MOST_CALLS = 8
_LEAST_HTTP_ERROR = 400


@dataclass(frozen=True, slots=True)
class Message:
    prose: str
    calls: list[str]
    """Each is a tool's name and arguments, or a shell's command."""


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    has_failed: bool
    """By its own fields. Its text may still tell of a fault, as a log does."""


def read_message(text: str) -> Message | None:
    if (value := _parsed(text)) is None:
        return None
    prose: list[str] = []
    calls: list[str] = []
    for part in islice(_parts(value, 0), _MOST_CALLS):
        if isinstance(part, str):
            prose.append(_storable(part))
        else:
            calls.append(_call_text(part))
    return Message("\n".join(prose), [it for it in calls if it])


def read_result(text: str) -> Result | None:
    if (value := _parsed(text)) is None:
        return None
    fields = list(islice(_fields(value, "", 0), _MOST_FIELDS))
    verdicts = [_has_failed(key, it) for key, it in fields]
    has_failed = True in verdicts
    # Many programs warn on stderr, and succeed.
    is_clean = not has_failed and any(_plain(key) in _EXIT_CODES for key, _ in fields)
    outputs, details = [], []
    for (key, it), verdict in zip(fields, verdicts, strict=True):
        if verdict is False or it == "" or (is_clean and key == "stderr"):
            continue
        if isinstance(it, str) and _plain(key) in _OUTPUTS | _ERRORS:
            outputs.append(it)
        else:
            details.append(f"{key} {it}".strip())
    if has_failed and outputs and not any(_plain(key) in _STATUSES for key, _ in fields):
        details = []
    lines = [*outputs, ", ".join(details)]
    joiner = "\n" if any("\n" in it for it in outputs) else "; "
    return Result(_storable(joiner.join(filter(None, lines))) or "ok", has_failed)


def _parsed(text: str) -> object:
    if not text.startswith(("{", "[")) or len(text) > _LONGEST_JSON:
        return None
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _parts(value: object, depth: int) -> Iterator[object]:
    """What a message says, as strings, and its calls."""
    if depth > _DEEPEST or not value:
        return
    if isinstance(value, list):
        for inner in value:
            yield from _parts(inner, depth + 1)
    elif isinstance(value, dict) and value.get("type") == "text":
        yield from _parts(value.get("text"), depth + 1)
    elif isinstance(value, dict) and value.keys() & {"role", "tool_calls", "function_call"}:
        for key in ("content", "tool_calls", "function_call"):
            yield from _parts(value.get(key), depth + 1)
    else:
        yield value


def _call_text(call: object) -> str:
    fields = [it for it in islice(_fields(call, "", 0), _MOST_ARGUMENTS) if it[1] is not None]
    commands = [it for it in fields if it[0] in _COMMANDS]
    is_shell = any(" " in str(it) for _, it in commands) or len(fields) == len(commands) + 1
    said = commands if commands and is_shell else fields
    return " ".join(_storable(" ".join(str(it) for _, it in said)).split())


def _fields(value: object, key: str, depth: int) -> Iterator[tuple[str, object]]:
    """Each plain value with its key. JSON is often a string inside other JSON."""
    if depth > _DEEPEST:
        return
    if isinstance(value, str) and _plain(key) in _OUTPUTS | _ARGUMENTS:
        value = value if (nested := _parsed(value)) is None else nested
    if isinstance(value, dict):
        is_error = _plain(key) in _ERRORS
        for name, inner in value.items():
            if _plain(name) not in _ENVELOPE:
                yield from _fields(inner, key if is_error else name, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, key, depth + 1)
    else:
        yield key, value


def _has_failed(key: str, value: object) -> bool | None:
    """None for a field that does not say, or that is worth quoting for what it says."""
    key, said = _plain(key), str(value)[:40].strip().lower()
    if key in _ERRORS:
        return said not in _NOTHING and said not in _GOOD and said != ""
    if key in _OK_FLAGS and isinstance(value, bool):
        return not value
    if key in _EXIT_CODES and _NUMBER.fullmatch(said):
        return int(said) not in (0, 200)
    if key in _STATUSES and _NUMBER.fullmatch(said):
        return True if int(said) >= _LEAST_HTTP_ERROR else None
    if key in _STATUSES and said in _BAD:
        return True
    is_mute = value is None or (said in _GOOD and (key in _STATUSES or key in _OUTPUTS))
    return False if is_mute else None


def _plain(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "")


def _storable(text: str) -> str:
    """An escaped half of a surrogate pair could not be stored."""
    return text.encode(errors="replace").decode()
