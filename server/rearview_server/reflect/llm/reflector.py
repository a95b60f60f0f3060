"""Asks the LLM what a window of turns teaches."""

from rearview_server.models.llm import Completer, LlmError
from rearview_server.reflect.reflector import Reflection, Window


class LlmReflector:
    def __init__(self, llm: Completer, window_tokens: int) -> None:
        self._llm = llm

    def reflect(self, window: Window) -> Reflection:
        raise LlmError("not written yet")
