"""The turns as the model is shown them: under short handles, and cut to fit."""

import json
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from rearview.v1.memory_pb2 import Memory
from rearview_server.index.traits import is_by_assistant, is_by_user
from rearview_server.reflect.reflector import Window
from rearview_server.text.chunks import split_sentences
from rearview_server.text.statements.own_words import own_words
from rearview_server.text.token_count import estimate_tokens

_GAP = " […] "
_LEAST_TEXT_TOKENS = 16
_MAX_TURNS = 100
_MAX_SPEAKER_LENGTH = 40
_MAX_CHARACTERS_A_TOKEN = 4
_SENTENCE_ROOM = 1000


@dataclass(frozen=True)
class ShownTurn:
    handle: str
    memory: Memory
    is_unread: bool
    text: str

    @property
    def line(self) -> str:
        turn = self.memory
        role = "user" if is_by_user(turn) else "assistant" if is_by_assistant(turn) else "tool"
        name = {"name": turn.speaker[:_MAX_SPEAKER_LENGTH]} if turn.speaker else {}
        new = {"new": True} if self.is_unread else {}
        return as_data({"id": self.handle, "from": role, **name, **new, "text": self.text})

    @cached_property
    def own_sentences(self) -> list[str]:
        """Whole sentences in the speaker's own words, from the ends that were shown."""
        text, reach = own_words(self.memory.text), len(self.text) + _SENTENCE_ROOM
        if len(text) <= 2 * reach:
            return split_sentences(text)
        return split_sentences(text[:reach])[:-1] + split_sentences(text[-reach:])[1:]


def as_data(value: object) -> str:
    """One line with no angle bracket, so that it can neither close a fence nor forge a turn."""
    line = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return line.replace("<", r"\u003c").replace("\u2028", r"\n").replace("\u2029", r"\n")


def show_turns(window: Window, max_tokens: int) -> dict[str, ShownTurn]:
    """By handle, in order. `max_tokens` bounds their texts, and the longest are cut first."""
    turns = _turns_with_room(window, max_tokens)
    blank = [ShownTurn(f"t{n}", it, it.id in window.unread, "") for n, it in enumerate(turns, 1)]
    room, shown = max_tokens, {}
    by_length = sorted(blank, key=lambda it: _text_tokens(it.memory.text, max_tokens))
    for count, turn in enumerate(by_length):
        text = cut_in_the_middle(turn.memory.text, room // (len(blank) - count))
        room -= _text_tokens(text, max_tokens)
        shown[turn.handle] = ShownTurn(turn.handle, turn.memory, turn.is_unread, text)
    return {it.handle: shown[it.handle] for it in blank}


def turn_of(handle: str, turns: Mapping[str, ShownTurn]) -> ShownTurn | None:
    """Models also write "T3" and 3 for "t3"."""
    return turns.get("t" + handle.lower().removeprefix("t"))


def cut_in_the_middle(text: str, max_tokens: int) -> str:
    """The start of a long text says what it is, and the end how it came out."""
    if _text_tokens(text, max_tokens) <= max_tokens:
        return text

    def ends(length: int) -> str:
        return text[:length] + _GAP + text[len(text) - length :]

    lengths = range(min(len(text), max_tokens * _MAX_CHARACTERS_A_TOKEN) // 2 + 1)
    too_long = bisect_left(
        lengths, True, key=lambda it: _text_tokens(ends(it), max_tokens) > max_tokens
    )
    return ends(max(too_long - 1, 0))


def _turns_with_room(window: Window, max_tokens: int) -> list[Memory]:
    """If not all have room for a few words, unread turns come first, and then the latest."""
    kept: set[str] = set()
    latest_first = window.turns[::-1]
    for turn in sorted(latest_first, key=lambda it: it.id not in window.unread):
        max_tokens -= min(_text_tokens(turn.text, _LEAST_TEXT_TOKENS), _LEAST_TEXT_TOKENS)
        if max_tokens < 0 or len(kept) == _MAX_TURNS:
            break
        kept.add(turn.id)
    return [turn for turn in window.turns if turn.id in kept]


def _text_tokens(text: str, most: int) -> int:
    """With its escapes. It stops counting somewhere past `most`."""
    return estimate_tokens(as_data(text[: (most + 1) * _MAX_CHARACTERS_A_TOKEN])[1:-1])
