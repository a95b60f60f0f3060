"""The bounds on requests and replies."""

from dataclasses import dataclass

KIB = 1024
MIB = 1024 * KIB

MAX_NAME_BYTES = 256
"""For a namespace, id, session, speaker, tag, entity or idempotency key."""
MAX_LIST_ITEMS = 256
MAX_METADATA_PATH_BYTES = KIB
MOST_METADATA_DEPTH = 30
"""Whatever the setting, as protobuf cannot parse much deeper."""
MAX_SOURCE_IDS = 1000
MAX_DIMENSION = 16_384
DEFAULT_HITS = 10
MAX_EVIDENCE = 50
MAX_HOPS = 4
DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000
TRACE_EXCERPT_CHARACTERS = 300
TRACE_ITEMS_PER_EVENT = 50
REPLY_BUDGET_BYTES = 4 * MIB - 64 * KIB
"""What a stock gRPC client accepts, less room for a reply's small fields."""


@dataclass(frozen=True, slots=True)
class Limits:
    """The bounds that an operator can set. settings.py gives their defaults and meaning."""

    max_text_bytes: int
    max_memories: int
    max_request_bytes: int
    max_metadata_bytes: int
    max_metadata_depth: int
    max_sub_queries: int
    max_query_bytes: int
    max_hits: int
    max_shared_namespaces: int
    max_batch_searches: int
