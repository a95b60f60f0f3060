"""Checks on the requests of BuildContext and Chat."""

from rearview.v1.context_pb2 import BuildContextRequest, ChatRequest
from rearview_server.errors import invalid
from rearview_server.limits import Limits
from rearview_server.validation import fields

_MOST_TOKENS = 500_000


def check_build_context(request: BuildContextRequest, limits: Limits) -> None:
    _check_scope(request, limits)
    fields.check_at_most("query", len(request.query.encode()), limits.max_query_bytes, "bytes")
    _check_tokens("max_tokens", request.max_tokens)
    fields.check_timestamp("reference_time", request.reference_time)


def check_chat(request: ChatRequest, limits: Limits) -> None:
    _check_scope(request, limits)
    if not request.text.strip():
        raise invalid("text", "must not be empty or blank")
    for name in ("text", "instructions"):
        size = len(getattr(request, name).encode())
        fields.check_at_most(name, size, limits.max_text_bytes, "bytes")
    for name in ("speaker", "assistant_name", "idempotency_key"):
        fields.check_optional_name(name, getattr(request, name))
    for name in ("max_context_tokens", "max_answer_tokens"):
        _check_tokens(name, getattr(request, name))


def _check_scope(request: BuildContextRequest | ChatRequest, limits: Limits) -> None:
    fields.check_name("namespace", request.namespace)
    fields.check_optional_name("session_id", request.session_id)
    fields.check_names("shared_namespaces", request.shared_namespaces, limits.max_shared_namespaces)
    fields.read_time_zone("time_zone", request.time_zone)


def _check_tokens(field: str, tokens: int) -> None:
    fields.check_not_negative(field, tokens)
    fields.check_at_most(field, tokens, _MOST_TOKENS, "tokens")
