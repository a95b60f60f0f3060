"""Scripted answers for the LLM reflector, and windows to give it."""

import json

from rearview.v1.memory_pb2 import KIND_TURN, Memory
from rearview_server.models.llm import Completion
from rearview_server.reflect.llm.reflector import LlmReflector
from rearview_server.reflect.reflector import Window


class Script:
    """Gives its answers in turn, and then the last one again."""

    def __init__(self, *answers):
        self.answers = answers
        self.prompts = []

    def complete(self, prompt):
        self.prompts.append(prompt)
        return Completion(self.answers[min(len(self.prompts), len(self.answers)) - 1], tokens=1)

    def reflect(self, window, window_tokens=3000):
        return LlmReflector(self, window_tokens).reflect(window)


def reflect(turns, *answers):
    return Script(*answers).reflect(window(turns))


def window(turns, *, read=0, previous=None, limit=300, speaker=""):
    """A turn is a user's text, or a role and a text. The first `read` are not unread."""
    memories = []
    for number, turn in enumerate(turns, 1):
        role, text = ("user", turn) if isinstance(turn, str) else turn
        fields = {"kind": KIND_TURN, "session_id": "chat", "role": f"ROLE_{role.upper()}"}
        memories.append(Memory(id=f"id-{number}", text=text, speaker=speaker, **fields))
    summary = Memory(text=previous) if previous else None
    return Window(memories, frozenset(it.id for it in memories[read:]), summary, 50, limit)


def claim(attribute, value, subject="", kind="fact", turn="t1", **others):
    fields = {"turn": turn, "kind": kind, "subject": subject, "attribute": attribute}
    return {**fields, "value": value, **others}


def answer(*claims, experience=None, **parts):
    summary = {"requests": [], "facts": [], "open_items": [], "preferences": [], **parts}
    whole = {"summary": summary, "claims": claims, "experience": experience}
    return json.dumps(whole, ensure_ascii=False)
