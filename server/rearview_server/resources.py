"""What the operations work with."""

from dataclasses import dataclass

from rearview_server.index.namespaces import Namespaces
from rearview_server.limits import Limits
from rearview_server.models.embedder import Embedder


@dataclass(frozen=True, slots=True)
class Resources:
    namespaces: Namespaces
    embedder: Embedder | None
    limits: Limits
    embedding_wait_seconds: float
