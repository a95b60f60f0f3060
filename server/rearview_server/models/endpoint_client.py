"""Makes one request to an OpenAI-compatible embeddings endpoint, and says how it failed."""

import base64
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import openai

from rearview_server.models.embedder import EmbedderError, Vector
from rearview_server.models.openai_setup import Client, checked_endpoint

_BUSY_STATUSES = (408, 429, 502, 503, 504)


class RefusedError(EmbedderError):
    """The endpoint answered without vectors. Other options or other texts may succeed."""


class BusyError(EmbedderError):
    """The endpoint is down or overloaded. The same request may succeed after a pause."""

    def __init__(self, message: str, retry_after_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class EndpointClient:
    """Errors never carry the endpoint's reply, even as their cause: it may echo a key or a text."""

    def __init__(self, base_url: str, api_key: str, model: str) -> None:
        try:
            endpoint = checked_endpoint(base_url, api_key, path="/embeddings", flags="--embedder")
        except ValueError as error:
            raise EmbedderError(str(error)) from None
        self._model = model
        self._subject = f"The embeddings endpoint at {endpoint.host}"
        self._headers = endpoint.request_headers()
        self._client = Client(
            **endpoint.client_options(),
            http_client=openai.DefaultHttpxClient(**endpoint.http_options()),
        )

    def embed(
        self, texts: Sequence[str], options: Mapping[str, object], timeout_seconds: float
    ) -> list[Vector]:
        """Returns the vectors as they came, in the order of the texts."""
        reply = self._post({"model": self._model, "input": texts, **options}, timeout_seconds)
        with suppress(ValueError, LookupError, TypeError, AttributeError, OverflowError):
            return _parse(reply, len(texts))
        raise RefusedError(
            f"{self._subject} did not reply with one embedding for each text. "
            "Check --embedder-base-url, which usually ends in /v1."
        )

    def close(self) -> None:
        self._client.close()

    def _post(self, body: Mapping[str, object], timeout_seconds: float) -> bytes:
        try:
            # `embeddings.create` insists on an encoding_format, which some endpoints refuse.
            return self._client.post(
                "/embeddings",
                cast_to=bytes,
                body=body,
                options={"timeout": timeout_seconds, "headers": self._headers},
            )
        except openai.APITimeoutError:
            failure = EmbedderError(
                f"{self._subject} did not answer in {timeout_seconds:.3g} s. "
                "Check it, or raise --embedder-timeout-seconds."
            )
        except openai.APIStatusError as error:
            failure = self._explain(error.status_code, error.response.headers.get("retry-after"))
        except Exception as error:
            failure = BusyError(
                f"{self._subject} cannot be reached ({type(error.__cause__ or error).__name__}). "
                "Check that it is running, and --embedder-base-url."
            )
        raise failure

    def _explain(self, status: int, retry_after: str | None) -> EmbedderError:
        answered = f"{self._subject} answered HTTP {status}."
        if status in _BUSY_STATUSES:
            seconds = int(retry_after) if retry_after and retry_after.isdecimal() else 0
            return BusyError(f"{answered} It is down, busy or out of quota. Retry later.", seconds)
        if status == 401:
            return EmbedderError(f"{answered} Check --embedder-api-key.")
        if status in (404, 405) or status < 400:
            return EmbedderError(
                f"{answered} Check that it serves the model {self._model} (--embedder), and "
                "--embedder-base-url, which usually ends in /v1."
            )
        if status in (402, 403):
            # A firewall may also forbid one text for its content.
            return RefusedError(f"{answered} Check --embedder-api-key and what it may use.")
        return RefusedError(
            f"{answered} Check that it serves the model {self._model} (--embedder), "
            "and see its log for the reason."
        )


def _parse(reply: bytes, count: int) -> list[Vector]:
    items = json.loads(reply)["data"]
    by_index = {item.get("index", position): item for position, item in enumerate(items)}
    if len(items) != count:
        raise ValueError("wrong number of embeddings")
    return [_decode(by_index[index]["embedding"]) for index in range(count)]


def _decode(embedding: Any) -> Vector:
    """Takes either encoding, as some endpoints ignore the one that was asked for."""
    if isinstance(embedding, str):
        return np.frombuffer(base64.b64decode(embedding, validate=True), dtype="<f4")
    vector = np.array(embedding, dtype=np.float32)
    if vector.ndim != 1:
        raise ValueError("not a list of numbers")
    return vector
