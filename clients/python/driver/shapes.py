"""Turns the JSON shapes of the driver's protocol into the client's types, and back."""

from datetime import datetime
from typing import Any, TypeAlias

import rearview

Json: TypeAlias = dict[str, Any]


def given_batch(memories: list[Json], **options: Any) -> rearview.Batch:
    return rearview.Batch(given_memories(memories), **options)


def given_memories(memories: list[Json]) -> list[rearview.Memory]:
    return [rearview.Memory(**_with_times(fields)) for fields in memories]


def given_filter(fields: Json | None) -> rearview.Filter | None:
    if fields is None:
        return None
    fields = _with_times(fields)
    if "metadata" in fields:
        fields["metadata"] = [rearview.Condition(**condition) for condition in fields["metadata"]]
    return rearview.Filter(**fields)


def given_search(
    query: str = "", queries: list[Json] | None = None, filter: Json | None = None, **options: Any
) -> Json:
    """The arguments of search(), which are also those of Search."""
    parts = [_sub_query(**part) for part in queries or ()]
    return {"query": parts or query, "filter": given_filter(filter), **options}


def _sub_query(
    type: str, text: str | None = None, vector: list[float] | None = None, **options: Any
) -> rearview.SubQuery:
    if type == "vector":
        return rearview.VectorQuery(vector or text or "", **options)
    if type == "keyword":
        return rearview.KeywordQuery(text or "", **options)
    return rearview.EntityQuery(text=text, **options)


def _with_times(fields: Json) -> Json:
    return {
        name: datetime.fromisoformat(value) if name.endswith("_time") else value
        for name, value in fields.items()
    }


def _time(time: datetime) -> str:
    digits = time.replace(tzinfo=None).isoformat(timespec="microseconds")
    return digits.rstrip("0").rstrip(".") + "Z"


def error(error: rearview.RearviewError) -> Json:
    names = ("status", "reason", "field", "message", "idempotency_key", "request_id")
    texts: Json = {name: getattr(error, name) or "" for name in names}
    return texts | {"retry_delay": error.retry_delay or 0}


def memory(memory: rearview.StoredMemory) -> Json:
    return {
        "id": memory.id,
        "text": memory.text,
        "kind": memory.kind,
        "session_id": memory.session_id or "",
        "speaker": memory.speaker or "",
        "tags": memory.tags,
        "metadata": memory.metadata,
        "event_time": _time(memory.event_time),
        "version": memory.version,
    }


def written(result: rearview.WriteResult) -> Json:
    outcomes = [item.outcome for item in result.results]
    return {"ids": result.ids, "outcomes": outcomes, "revision": result.revision}


def found(result: rearview.SearchResult | rearview.RearviewError) -> Json:
    if isinstance(result, rearview.RearviewError):
        return {"error": error(result)}
    hits = [
        {"memory": memory(hit.memory), "score": hit.score, "namespace": hit.namespace}
        for hit in result
    ]
    return {"hits": hits, "stale": result.stale}


def job(job: rearview.Job) -> Json:
    return {"id": job.id, "state": job.state, "memories": [memory(made) for made in job.memories]}


def session(session: rearview.Session) -> Json:
    times = {"start_time": _time(session.start_time), "end_time": _time(session.end_time)}
    return vars(session) | times


def event(event: rearview.TraceEvent) -> Json:
    items = [
        {"effect": item.effect, "excerpt": item.excerpt or "", "score": item.score}
        for item in event.items
    ]
    return {"action": event.action, "query": event.query or "", "items": items}


def change(change: rearview.Change) -> Json:
    return {
        "type": change.type,
        "revision": change.revision,
        "resume_revision": change.resume_revision,
        "id": change.id or "",
        "memory": memory(change.memory) if change.memory else None,
    }


def key(key: rearview.ApiKey) -> Json:
    grants = [vars(grant) | {"scope": grant.scope or ""} for grant in key.grants]
    return {"id": key.id, "name": key.name, "grants": grants, "revoked": bool(key.revoke_time)}


def unacknowledged(batch: Any) -> Json:
    texts = [memory.text for memory in batch.memories]
    return {"idempotency_key": batch.idempotency_key, "texts": texts}
