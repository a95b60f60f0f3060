"""Asks the LLM what a window of turns teaches."""

from rearview_server.models.llm import Completer
from rearview_server.reflect.reflector import Reflection, Window


class LlmReflector:
    def __init__(self, llm: Completer, window_tokens: int) -> None:
        self._llm = llm
        self._window_tokens = window_tokens

    def reflect(self, window: Window) -> Reflection:
        # Pydantic and the word lists are slow to load, and most servers have no LLM.
        from rearview_server.reflect.llm.consultation import consult

        return consult(self._llm, window, self._window_tokens) if window.turns else Reflection()
