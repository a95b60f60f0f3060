"""Reads why a chat endpoint failed. Its words are never passed on: they may echo a key or text."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from rearview_server.models.llm import LlmError

_MAX_RETRY_AFTER_SECONDS = 24 * 3600
_BUSY_STATUSES = (408, 429, 502, 503, 504, 529)
_ECHO = re.compile(r"""\{.*["']messages\\?["']: ?\[.*""", re.DOTALL)
_TOO_LONG = re.compile(
    r"context[ _](?:length|window|size|limit)|maximum context|too many tokens|max_new_tokens"
    r"|(?:prompt|input)s? (?:is |are )?too (?:long|large)|input (?:length|token count)"
    r"|上下文长度|超长"
)
_BAD_KEY = re.compile(r"api[ _-]?key")
_BAD_MODEL = re.compile(
    r"model[ _]not[ _](?:found|exist)|(?:unknown|invalid|no such) model|model \S+ (?:does )?not "
    r"(?:found|exist)|模型不存在"
)
_FILTERED = re.compile(r"content[ _](?:filter|policy|management)|inappropriate content|敏感")
_REFUSING = re.compile(
    r"unsupported|not (?:supported|implemented|permitted|allowed)|n(?:ot|'t) support|不支持"
    r"|(?:unknown|unrecogni[sz]ed|unexpected|invalid|extra) "
    r"(?:request )?(?:param|field|argument|keyword|option|input)"
)


class StatusError(Exception):
    """A reply whose status is not 2xx."""

    def __init__(self, status: int, body: bytes, retry_after: str) -> None:
        super().__init__(status)
        self.status = status
        self.complaint = _complaint(body)
        self._retry_after = retry_after

    @property
    def may_be_about_options(self) -> bool:
        other_causes = (_TOO_LONG, _BAD_KEY, _BAD_MODEL, _FILTERED)
        return self.status in (400, 422, 500, 501) and not any(
            cause.search(self.complaint) for cause in other_causes
        )

    @property
    def is_refusal(self) -> bool:
        """Whether it blames the request, where a plain 500 blames nothing."""
        return self.status != 500 or _REFUSING.search(self.complaint) is not None

    def explained(self, subject: str, model: str) -> LlmError:
        return LlmError(
            f"{subject} answered HTTP {self.status}. {self._advice(model)}",
            retry_after_seconds=_seconds(self._retry_after),
        )

    def _advice(self, model: str) -> str:
        if self.status in _BUSY_STATUSES:
            return "It is down, busy or out of quota."
        if self.status in (401, 402, 403) or _BAD_KEY.search(self.complaint):
            return "Check --llm-api-key and what it may use."
        if self.status < 400:
            return "Redirects are not followed. Give the final address as --llm-base-url."
        if self.status == 413 or _TOO_LONG.search(self.complaint):
            return (
                "The request is too long for the model's context. Lower --llm-window-tokens (for "
                "Chat, max_tokens), or give the model a longer context."
            )
        if _FILTERED.search(self.complaint):
            return "Its content filter refused the text."
        serves = f"Check that it serves the model {model} (--llm-model)"
        if self.status in (404, 405):
            return f"{serves}, and --llm-base-url, which usually ends in /v1."
        return f"{serves}, and see its log for the reason."


def _complaint(body: bytes) -> str:
    """What the endpoint says is wrong, without the request that it may repeat."""
    text = body.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        text = " ".join(_messages(json.loads(text)))
    return _ECHO.sub("", text[:4000]).lower()


def _messages(value: Any) -> list[str]:
    if isinstance(value, dict):
        repeats = ("input", "body", "request", "messages", "failed_generation")
        value = [part for key, part in value.items() if key not in repeats]
    if isinstance(value, list):
        return [message for part in value for message in _messages(part)]
    return [value] if isinstance(value, str) else []


def _seconds(retry_after: str) -> float:
    """The header is a number of seconds or a date."""
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        try:
            seconds = float(retry_after)
        except ValueError:
            seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(seconds, _MAX_RETRY_AFTER_SECONDS) if seconds > 0 else 0.0
