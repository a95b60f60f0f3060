"""Chooses and builds the embedder that the settings ask for.

Backends are imported only when chosen, as each costs start-up time and memory.
"""

import math
from dataclasses import dataclass, field

from rearview_server.models.embedder import Embedder, EmbedderError
from rearview_server.models.model_files import find_model

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
BACKENDS = ("auto", "onnx", "sentence-transformers", "openai")


@dataclass(frozen=True)
class EmbedderSettings:
    """The server's --embedder flags, which docs/embedders.md describes."""

    model: str = DEFAULT_MODEL
    backend: str = "auto"
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    dimensions: int = 0
    timeout_seconds: float = 20
    query_prefix: str = ""
    passage_prefix: str = ""


def load_embedder(settings: EmbedderSettings) -> Embedder | None:
    """Returns the embedder, or None for the model "none". Raises EmbedderError."""
    if settings.model.lower() == "none":
        return None
    _check(settings)
    if settings.base_url:
        return _connect(settings)
    try:
        embedder = _load_local(settings)
    except EmbedderError:
        raise
    except Exception as error:
        # No user's text has reached the model yet, so the library's message is safe to show.
        raise EmbedderError(
            f"Cannot load the model {settings.model}. Check that it is a text embedding model, "
            f"and fetch it again if its files are damaged. {type(error).__name__}: {error}"
        ) from error
    if settings.dimensions not in (0, embedder.dimension):
        raise EmbedderError(
            f"The model {settings.model} has {embedder.dimension} dimensions, not "
            f"{settings.dimensions}. Leave out --embedder-dimensions, which is for endpoints."
        )
    return embedder


def _check(settings: EmbedderSettings) -> None:
    if not settings.model:
        raise EmbedderError("--embedder is empty. Name a model, or pass 'none'.")
    if settings.backend not in BACKENDS:
        raise EmbedderError(
            f"--embedder-backend is {settings.backend!r}. Choose one of {', '.join(BACKENDS)}."
        )
    if settings.backend == "openai" and not settings.base_url:
        raise EmbedderError("The openai backend has no default host. Pass --embedder-base-url.")
    if settings.base_url and settings.backend not in ("auto", "openai"):
        raise EmbedderError(
            f"The {settings.backend} backend runs in the server and calls no endpoint. "
            "Leave out --embedder-base-url or --embedder-backend."
        )
    if settings.dimensions < 0:
        raise EmbedderError("--embedder-dimensions must be positive, or 0 for the model's own.")
    if not 0 < settings.timeout_seconds < math.inf:
        raise EmbedderError("--embedder-timeout-seconds must be positive and finite.")


def _connect(settings: EmbedderSettings) -> Embedder:
    from rearview_server.models.endpoint_client import EndpointClient
    from rearview_server.models.endpoint_embedder import EndpointEmbedder

    return EndpointEmbedder(
        EndpointClient(settings.base_url, settings.api_key, settings.model),
        model=settings.model,
        dimensions=settings.dimensions,
        timeout_seconds=settings.timeout_seconds,
        query_prefix=settings.query_prefix,
        passage_prefix=settings.passage_prefix,
    )


def _load_local(settings: EmbedderSettings) -> Embedder:
    files = find_model(settings.model)
    has_graph = any(path.endswith(".onnx") for path in files.paths)
    if settings.backend == "onnx" or (settings.backend == "auto" and has_graph):
        from rearview_server.models.onnx_embedder import OnnxEmbedder

        return OnnxEmbedder(files, settings.query_prefix, settings.passage_prefix)

    from rearview_server.models.sentence_transformers_embedder import SentenceTransformersEmbedder

    return SentenceTransformersEmbedder(files, settings.query_prefix, settings.passage_prefix)
