"""Gets one completion from an OpenAI-compatible endpoint, in the form that it accepts."""

from collections.abc import AsyncIterator
from typing import Any

import openai

from rearview_server.limits import MIB
from rearview_server.models.chat_dialect import Dialect, Forms, request_options
from rearview_server.models.chat_failures import StatusError
from rearview_server.models.chat_reply import read_completion
from rearview_server.models.llm import Completion, LlmError, Prompt
from rearview_server.models.openai_setup import AsyncClient, checked_endpoint

_MAX_REPLY_BYTES = 2 * MIB


class _StatusError(StatusError, openai.OpenAIError):
    """The package lets its own kind of error through."""


class ChatClient:
    """For one event loop. It has no deadline: cancel the call."""

    def __init__(self, base_url: str, model: str, api_key: str) -> None:
        try:
            endpoint = checked_endpoint(base_url, api_key, path="/chat/completions", flags="--llm")
        except ValueError as error:
            raise LlmError(str(error)) from None
        self.subject = f"The LLM at {endpoint.host}"
        self._model = model
        self._headers = endpoint.request_headers()
        self._dialect = Dialect()
        try:
            http_client = openai.DefaultAsyncHttpxClient(
                **endpoint.http_options(), event_hooks={"response": [_raise_for_status]}
            )
            self._client = AsyncClient(
                **endpoint.client_options(), timeout=None, http_client=http_client
            )
        except Exception as error:
            raise LlmError(
                f"{self.subject} cannot be used ({type(error).__name__}). Check --llm-base-url, "
                "and any proxy or certificate variables."
            ) from None
        self._completions = self._client.chat.completions.with_streaming_response

    async def complete(self, prompt: Prompt) -> Completion:
        forms = {} if self._dialect.take_bare_turn() else self._dialect.first_forms(prompt)
        while isinstance(reply := await self._post(prompt, forms), StatusError):
            plainer = self._dialect.after_failure(forms, reply)
            if plainer is None:
                raise reply.explained(self.subject, self._model)
            forms = plainer
        if len(reply) > _MAX_REPLY_BYTES:
            raise LlmError(
                f"{self.subject} sent a reply of over {_MAX_REPLY_BYTES // MIB} MiB. "
                "Check --llm-base-url and --llm-model."
            )
        if (completion := read_completion(reply, prompt)) is None:
            raise LlmError(
                f"{self.subject} did not reply with a chat completion. "
                "Check --llm-base-url, which usually ends in /v1."
            )
        self._dialect.after_success(forms)
        return completion

    async def close(self) -> None:
        await self._client.close()

    async def _post(self, prompt: Prompt, forms: Forms) -> bytes | StatusError:
        messages: Any = [{"role": it.role, "content": it.text} for it in prompt.messages]
        try:
            async with self._completions.create(
                model=self._model,
                messages=messages,
                extra_body=request_options(forms, prompt),
                extra_headers=self._headers,
            ) as response:
                return await _read_bounded(response.iter_bytes())
        except StatusError as error:
            return error
        except Exception as error:
            cause = type(error.__cause__ or error).__name__
        # Raised out here so that it has no cause, which would hold the request.
        raise LlmError(
            f"{self.subject} cannot be reached ({cause}). "
            "Check that it is running, and --llm-base-url."
        )


async def _raise_for_status(response: Any) -> None:
    """The package would read the body of an error whole, however long it is."""
    if not response.is_success:
        body = await _read_bounded(response.aiter_bytes())
        raise _StatusError(response.status_code, body, response.headers.get("retry-after", ""))


async def _read_bounded(pieces: AsyncIterator[bytes]) -> bytes:
    """Stops at the first piece past the limit."""
    body = bytearray()
    async for piece in pieces:
        body += piece
        if len(body) > _MAX_REPLY_BYTES:
            break
    return bytes(body)
