"""Reads a chat completion, in the shapes that real endpoints give it."""

import json
import re
from contextlib import suppress
from typing import Any

from rearview_server.models.llm import Completion, Prompt
from rearview_server.text.token_count import estimate_tokens

_THOUGHT = "(?:think|thinking|thought|reasoning)"
_THOUGHT_END = re.compile(f"</{_THOUGHT}>", re.IGNORECASE)
_UNENDED_THOUGHT = re.compile(rf"^[ \t]*+<{_THOUGHT}>.*", re.IGNORECASE | re.DOTALL | re.MULTILINE)
_MAX_THOUGHTS = 16
# A count beyond this is an endpoint's mistake, and would use up a namespace's budget.
_MAX_TOKENS = 10_000_000


def read_completion(body: bytes, prompt: Prompt) -> Completion | None:
    """None if the body is no chat completion."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        reply = json.loads(body.decode(errors="replace"))
        choice = reply["choices"][0]
        text = _text_of(choice["message"].get("content")).encode(errors="replace").decode()
        return Completion(
            _without_reasoning(text).strip(),
            _reported_tokens(reply.get("usage")) or _estimated_tokens(prompt, text),
            was_cut_short=choice.get("finish_reason") == "length",
        )
    return None


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        parts = ({"text": part} if isinstance(part, str) else part for part in content)
        kinds = ("text", "output_text")
        return "".join(part["text"] for part in parts if part.get("type", "text") in kinds)
    if isinstance(content, dict):
        return json.dumps(content, ensure_ascii=False)
    if isinstance(content, str | None):
        return content or ""
    raise TypeError("not text")


def _without_reasoning(text: str) -> str:
    """Some chat templates open the block themselves, so the reply has only its closing tag."""
    for _ in range(_MAX_THOUGHTS):
        end = _THOUGHT_END.search(text)
        # In JSON the tag is a quotation.
        if not end or _is_json(text):
            break
        text = text[end.end() :]
    return _UNENDED_THOUGHT.sub("", text)


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return True
    return False


def _reported_tokens(usage: Any) -> int:
    def count(name: str) -> int:
        value = usage.get(name) if isinstance(usage, dict) else None
        return int(value) if isinstance(value, int | float) and 0 < value < _MAX_TOKENS else 0

    return count("total_tokens") or count("prompt_tokens") + count("completion_tokens")


def _estimated_tokens(prompt: Prompt, answer: str) -> int:
    return sum(map(estimate_tokens, [answer, *(message.text for message in prompt.messages)]))
