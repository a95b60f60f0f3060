"""What the server asks of an LLM."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol


class LlmError(Exception):
    """A failure whose message is fit for a user: it holds no API key and none of their text."""

    def __init__(self, message: str, *, tokens: int = 0, retry_after_seconds: float = 0) -> None:
        super().__init__(message)
        self.tokens = tokens
        """Spent all the same."""
        self.retry_after_seconds = retry_after_seconds


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: Sequence[Message]
    max_tokens: int
    """Of the answer."""
    json_schema: Mapping[str, Any] | None = None
    """Asked for if the endpoint takes one. The caller still validates the answer."""
    timeout_seconds: float | None = None
    """In place of the configured timeout, if it is shorter."""


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    """Without the model's reasoning. It may be empty."""
    tokens: int
    """Sent and received."""
    was_cut_short: bool = False


class Completer(Protocol):
    def complete(self, prompt: Prompt) -> Completion:
        """Blocks until the answer comes, or raises LlmError. It is thread-safe."""


class Llm(Completer, Protocol):
    def close(self) -> None:
        """Calls in progress, and later ones, fail at once with LlmError."""
