"""Reads evaluation data: LoCoMo's JSON, or JSON Lines with one conversation on each line."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.json_format import ParseDict, ParseError

from rearview.v1.memory_pb2 import KIND_TURN, Memory, Role

# Category 5 asks about things that were never said, so it has no evidence to find.
_LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
_LOCOMO_TURN_ID = re.compile(r"D\d+:\d+")
_LOCOMO_SESSION = re.compile(r"session_(\d+)")
_LOCOMO_TIME = "%I:%M %p on %d %B, %Y"

_Item = TypeVar("_Item")


class DatasetError(Exception):
    """Names the place in the file, and what is wrong there."""


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    evidence: frozenset[str]
    category: str = ""
    answer: str = ""


@dataclass(frozen=True, slots=True)
class Conversation:
    turns: list[Memory]
    questions: list[Question]


def read_conversations(path: Path) -> list[Conversation]:
    conversations = read_items(path, lambda it: _from_locomo(it) if "qa" in it else _from_line(it))
    if not any(conversation.questions for conversation in conversations):
        raise DatasetError(f"{path} has no questions with evidence")
    return conversations


def read_items(path: Path, parse: Callable[[dict[str, Any]], _Item]) -> list[_Item]:
    """Parses each object in a file, and names the place of one that `parse` cannot take."""
    items = []
    for place, item in _items(path):
        try:
            if not isinstance(item, dict):
                raise ValueError("expected an object")
            items.append(parse(item))
        except KeyError as error:
            raise DatasetError(f"{path}, {place}: the field {error} is missing") from None
        except (AttributeError, ParseError, TypeError, ValueError) as error:
            raise DatasetError(f"{path}, {place}: {str(error).splitlines()[0]}") from None
    return items


def text_field(item: dict[str, Any], name: str) -> str:
    if not isinstance(value := item[name], str) or not value.strip():
        raise ValueError(f"the field {name!r} must be a string that is not empty")
    value.encode()  # JSON can hold half of a surrogate pair, which a request cannot.
    return value


def objects_field(item: dict[str, Any], name: str) -> list[dict[str, Any]]:
    if not isinstance(value := item[name], list) or not all(isinstance(it, dict) for it in value):
        raise ValueError(f"the field {name!r} must be a list of objects")
    return value


def turn_of(text: str, role: object, session_id: str) -> Memory:
    """The role is "user", "assistant", "tool" or "system", or its name in the API."""
    name = f"ROLE_{str(role).upper().removeprefix('ROLE_')}"
    if name not in Role.keys():  # noqa: SIM118 - It is no dictionary.
        raise ValueError(f"the role {role!r} is not user, assistant, tool or system")
    return Memory(text=text, kind=KIND_TURN, role=Role.Value(name), session_id=session_id)


def _items(path: Path) -> Iterator[tuple[str, Any]]:
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        raise DatasetError(f"{path} is not UTF-8 or UTF-16 text: save it as UTF-8") from None
    decoder, position, gap = json.JSONDecoder(), 0, re.compile(r"\S")
    while found := gap.search(text, position):
        try:
            item, position = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise DatasetError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from None
        if isinstance(item, list):
            yield from ((f"item {number}", each) for number, each in enumerate(item))
        else:
            yield f"line {text.count(chr(10), 0, found.start()) + 1}", item


def _from_line(item: dict[str, Any]) -> Conversation:
    turns = [ParseDict(turn, Memory(kind=KIND_TURN)) for turn in item["turns"]]
    ids = {turn.id for turn in turns}
    questions = []
    for each in item["questions"]:
        if not isinstance(each["text"], str) or not isinstance(each["evidence"], list):
            raise ValueError("a question needs a text, and a list of turn ids as its evidence")
        if unknown := [id_ for id_ in each["evidence"] if id_ not in ids]:
            raise ValueError(f"the evidence {unknown[0]!r} is not the id of a turn")
        if evidence := frozenset(each["evidence"]):
            questions.append(Question(each["text"], evidence, str(each.get("category", ""))))
    return Conversation(turns, questions)


def _from_locomo(item: dict[str, Any]) -> Conversation:
    chat, turns = item["conversation"], []
    sessions = filter(None, map(_LOCOMO_SESSION.fullmatch, chat))
    for session in (match[0] for match in sorted(sessions, key=lambda match: int(match[1]))):
        time = datetime.strptime(chat[f"{session}_date_time"], _LOCOMO_TIME).replace(tzinfo=UTC)
        for said in chat[session]:
            text = " ".join(filter(None, [said["text"], said.get("blip_caption")]))
            turn = Memory(id=said["dia_id"], text=text, speaker=said["speaker"])
            turn.kind, turn.session_id = KIND_TURN, session
            turn.event_time.FromDatetime(time)
            turns.append(turn)

    ids = {turn.id for turn in turns}
    questions = []
    for each in item["qa"]:
        # Some entries hold several ids in one string, or an id that no turn has.
        evidence = ids.intersection(_LOCOMO_TURN_ID.findall(" ".join(each.get("evidence", ()))))
        if evidence and (category := _LOCOMO_CATEGORIES.get(each["category"])):
            answer = str(each.get("answer", ""))
            questions.append(Question(each["question"], frozenset(evidence), category, answer))
    return Conversation(turns, questions)
