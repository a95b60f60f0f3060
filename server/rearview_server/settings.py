"""The server's settings. Each is a flag, a REARVIEW_ variable and a key of the YAML file."""

from dataclasses import dataclass, field, fields
from typing import Any

from rearview_server.limits import KIB, MIB, MOST_METADATA_DEPTH, Limits

_BACKENDS = ("auto", "onnx", "sentence-transformers", "openai")
_AS_FOR_EMBEDDER = "As for --embedder."


def _setting(default: Any, meaning: str, **rules: Any) -> Any:
    """`rules`: `least` and `most` for a number, `choices`, `many`, `secret` and `metavar`."""
    return field(default=default, repr="secret" not in rules, metadata={"help": meaning, **rules})


@dataclass(frozen=True, slots=True)
class Settings:
    data_dir: str = _setting("~/.rearview", "The folder that holds the memories.")
    database_url: str = _setting(
        "",
        "The PostgreSQL of a cluster, which makes this one of its nodes, and --data-dir a cache.",
        secret=True,
        metavar="URL",
    )
    host: str = _setting("127.0.0.1", "The address to listen on.")
    grpc_port: int = _setting(50051, "The gRPC port. 0 picks a free one.", least=0, most=65535)
    http_port: int = _setting(
        8765,
        "The port of the console, HTTP/JSON and MCP. 0 picks a free one, and -1 opens none.",
        least=-1,
        most=65535,
    )
    allowed_hosts: str = _setting(
        "",
        "Further names by which HTTP callers reach the server, with commas between.",
        many=True,
    )
    allowed_origins: str = _setting(
        "", "Other sites whose pages may call it, such as https://app.example.com.", many=True
    )
    api_key: str = _setting(
        "", "The server administrator's key. Once it is set, every call needs a key.", secret=True
    )
    allow_no_key: bool = _setting(False, "Serve beyond loopback though no key is needed.")
    key_calls_per_second: float = _setting(
        0.0, "The rate limit of a key that sets none. 0 means none.", least=0, metavar="N"
    )
    key_max_calls: int = _setting(64, "One key's calls in progress.", least=1)
    key_max_streams: int = _setting(256, "One key's open streams.", least=1)
    tls_cert: str = _setting("", "A PEM certificate chain, which puts TLS on both ports.")
    tls_key: str = _setting("", "Its private key, in PEM.")
    tls_client_ca: str = _setting("", "The CA whose certificate each client must then present.")
    log_level: str = _setting(
        "info", "How much to log.", choices=("debug", "info", "warning", "error")
    )
    log_format: str = _setting("text", "Or one JSON object a line.", choices=("text", "json"))
    access_log: str = _setting(
        "notable",
        "Which calls are logged. The notable ones failed, or were an administrator's acts.",
        choices=("none", "notable", "all"),
    )
    metrics_key: str = _setting("", "A key that opens /metrics, and nothing else.", secret=True)

    embedder: str = _setting(
        "Xenova/all-MiniLM-L6-v2",
        "A Hugging Face name, a local folder, the model of an endpoint, or 'none'.",
    )
    embedder_backend: str = _setting("auto", "What runs the model.", choices=_BACKENDS)
    embedder_base_url: str = _setting("", "An OpenAI-compatible endpoint to embed with.")
    embedder_api_key: str = _setting("", "The endpoint's key.", secret=True)
    embedder_dimensions: int = _setting(
        0, "The vector length to ask the endpoint for. 0 leaves it to the model.", least=0
    )
    embedder_timeout_seconds: float = _setting(
        20.0, "How long one request to the endpoint may take.", least=0.01
    )
    embedder_query_prefix: str = _setting("", "Text that the model wants before a query.")
    embedder_passage_prefix: str = _setting("", "Text that the model wants before a memory.")
    previous_embedder: str = _setting(
        "none", "The model that goes on serving its namespaces until `rearview reembed` moves them."
    )
    previous_embedder_backend: str = _setting("auto", _AS_FOR_EMBEDDER, choices=_BACKENDS)
    previous_embedder_base_url: str = _setting("", _AS_FOR_EMBEDDER)
    previous_embedder_api_key: str = _setting("", _AS_FOR_EMBEDDER, secret=True)
    previous_embedder_dimensions: int = _setting(0, _AS_FOR_EMBEDDER, least=0)
    previous_embedder_query_prefix: str = _setting("", _AS_FOR_EMBEDDER)
    previous_embedder_passage_prefix: str = _setting("", _AS_FOR_EMBEDDER)
    embedding_wait_seconds: float = _setting(
        20.0, "How long a Write embeds before it leaves the rest to the background.", least=0
    )
    reranker: str = _setting(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "The cross-encoder for `rerank`, loaded on first use: a name, a folder, or 'none'.",
    )

    llm_base_url: str = _setting("", "An OpenAI-compatible endpoint to reflect and chat with.")
    llm_model: str = _setting("", "The model to ask for there.")
    llm_api_key: str = _setting("", "The endpoint's key.", secret=True)
    llm_timeout_seconds: float = _setting(
        60.0, "How long one request to the LLM may take.", least=0.01
    )
    llm_concurrency: int = _setting(4, "Requests to the LLM at one time.", least=1, most=256)
    llm_max_attempts: int = _setting(
        4, "How often one job may find the LLM failing before it gives up.", least=1, most=20
    )
    llm_retry_seconds: float = _setting(
        5.0, "The wait before a job is first redone. Each later one is 6 times longer.", least=0
    )
    llm_window_tokens: int = _setting(
        3000, "The most tokens of turns in one request to reflect.", least=200
    )
    llm_daily_tokens: int = _setting(
        1_000_000, "The LLM tokens a day of a namespace that sets no budget.", least=0
    )
    reflect_every_turns: int = _setting(
        5, "The user turns after which a session is reflected on. 0 means never.", least=0
    )
    reflect_every_tokens: int = _setting(
        4000, "The tokens of turns after which a session is reflected on. 0 means never.", least=0
    )

    backup_dir: str = _setting("", "A folder to back up to on a schedule, outside the data folder.")
    backup_every_seconds: float = _setting(86_400.0, "The time between those backups.", least=1)
    backup_keep: int = _setting(7, "How many of them are kept.", least=1)

    database_connections: int = _setting(
        16, "The most connections that a node opens.", least=4, most=256
    )
    database_timeout_seconds: float = _setting(
        3.0, "The silence after which the database counts as unreachable.", least=0.1, most=3600
    )
    lease_seconds: float = _setting(
        10.0, "The silence after which a node loses its jobs and locks.", least=0.5, most=3600
    )
    copy_idle_seconds: float = _setting(
        604_800.0, "How long a node keeps its copy of a namespace that is not used.", least=1
    )

    quota_memories: int = _setting(
        0, "The most memories in a namespace that sets no quota. 0 means any number.", least=0
    )
    quota_bytes: int = _setting(0, "The same for its stored bytes.", least=0, most=2**62)

    cache_mib: int = _setting(
        1024,
        "The memory for loaded indexes and the store's buffers. The least recently used indexes"
        " leave first.",
        least=0,
    )
    exact_vectors: int = _setting(
        20_000,
        "The size from which a namespace's vectors are quantised, and its index saved.",
        least=1,
    )
    max_concurrent_calls: int = _setting(
        2048, "Calls in progress, beyond which more get RESOURCE_EXHAUSTED.", least=1
    )
    max_wait_seconds: float = _setting(
        1.0, "The wait in line, beyond which a call gets RESOURCE_EXHAUSTED at once.", least=0.001
    )
    max_streams: int = _setting(
        4096, "Open Watch and WriteStream calls, which are counted apart from others.", least=1
    )
    keepalive_seconds: float = _setting(
        30.0,
        "The silence after which a connection is pinged, and a Watch gets an empty message.",
        least=1,
        most=86_400,
    )
    watch_retention_seconds: float = _setting(
        604_800.0, "How long changes are kept for Watch to resume from.", least=1
    )
    retention_seconds: float = _setting(
        604_800.0, "How long idempotency keys and finished jobs are kept.", least=1
    )
    trace_events: int = _setting(
        2000, "The events that each namespace's trace keeps. 0 keeps none.", least=0, most=100_000
    )
    drain_seconds: float = _setting(
        25.0, "How long calls in progress may go on after SIGTERM.", least=0
    )

    # The two upper bounds on bytes keep any one memory within a reply of 4 MiB.
    max_text_bytes: int = _setting(MIB, "The text of one memory.", least=1, most=2 * MIB)
    max_metadata_bytes: int = _setting(64 * KIB, "The metadata of one memory.", least=0, most=MIB)
    max_metadata_depth: int = _setting(
        16, "Levels of nesting in metadata.", least=1, most=MOST_METADATA_DEPTH
    )
    max_memories: int = _setting(1000, "Memories or ids in one request.", least=1, most=10_000)
    max_request_bytes: int = _setting(16 * MIB, "One request.", least=KIB, most=512 * MIB)
    max_sub_queries: int = _setting(16, "Sub-queries in one search.", least=1)
    max_query_bytes: int = _setting(32 * KIB, "The text of one query.", least=1)
    max_hits: int = _setting(1000, "The limit of one search.", least=1)
    max_shared_namespaces: int = _setting(16, "Shared namespaces in one search.", least=0)
    max_batch_searches: int = _setting(100, "Searches in one BatchSearch.", least=1, most=1000)

    @property
    def limits(self) -> Limits:
        return Limits(**{limit.name: getattr(self, limit.name) for limit in fields(Limits)})
