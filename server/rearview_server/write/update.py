"""Update."""

from collections.abc import Iterator, Sequence

from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.struct_pb2 import Struct

from rearview.v1 import errors_pb2
from rearview.v1.memory_pb2 import Memory
from rearview.v1.memory_service_pb2 import UpdateRequest, UpdateResponse
from rearview.v1.trace_pb2 import ACTION_UPDATE
from rearview_server.clock import micros_of
from rearview_server.errors import CallError, invalid, memory_not_found, quote
from rearview_server.index.namespaces import View
from rearview_server.index.tags import vocabulary_of
from rearview_server.index.vector_space import CALLER, check_embedder
from rearview_server.resources import Resources
from rearview_server.storage.changes import Embedding
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import VECTOR_STATE_GIVEN, MemoryRecord
from rearview_server.text.folding import fold
from rearview_server.validation.fields import check_name, check_not_negative
from rearview_server.validation.memories import check_memory
from rearview_server.write.derived import follow_through
from rearview_server.write.drafts import OUTPUT_ONLY, Draft, as_given, draft_memory
from rearview_server.write.embedding import admit_vectors, embed_drafts, vector_warnings
from rearview_server.write.idempotency import Attempt
from rearview_server.write.quota import check_quota
from rearview_server.write.tracing import trace_changes
from rearview_server.write.transaction import changing
from rearview_server.write.worth import score

_UPDATABLE = [name for name in Memory.DESCRIPTOR.fields_by_name if name not in ("id", *OUTPUT_ONLY)]
_METADATA_KEY = "metadata."


def update(resources: Resources, request: UpdateRequest) -> UpdateResponse:
    check_name("namespace", request.namespace)
    check_name("memory.id", request.memory.id)
    check_not_negative("expected_version", request.expected_version)
    paths = _paths(request)
    attempt = Attempt.of(request, request.idempotency_key)
    # The new version is prepared with no lock held. If another change lands meanwhile, start over.
    while (reply := _try_update(resources, request, paths, attempt)) is None:
        pass
    return reply


def _try_update(
    resources: Resources, request: UpdateRequest, paths: Sequence[str], attempt: Attempt
) -> UpdateResponse | None:
    with resources.namespaces.reading(request.namespace) as view:
        current = view.stored.record_by_id(request.memory.id) if view else None
        if view is None or current is None:
            raise memory_not_found(request.namespace, request.memory.id)
        embedding = view.stored.embedding(current.sequence)
    if attempt.was_made(view.stored):
        with changing(resources.namespaces, request.namespace) as transaction:
            current = transaction.stored.record_by_id(request.memory.id)
            return current and _earlier_reply(attempt, transaction.stored, current)
    _check_version(request, current.memory)

    draft = _next_version(resources, view, current, embedding, request.memory, paths)
    with changing(resources.namespaces, request.namespace) as transaction:
        has_moved = transaction.changes.namespace.vector_set != view.record.vector_set
        if has_moved or transaction.stored.record_by_id(request.memory.id) != current:
            return None
        if earlier := _earlier_reply(attempt, transaction.stored, current):
            return earlier
        admit_vectors(transaction.info, draft, "memory")
        memory = transaction.put(draft, current).memory
        follow_through(transaction)
        check_quota(transaction, resources.policy(transaction.info))
        trace_changes(resources.tracer, transaction, ACTION_UPDATE)
        # The receipt names the version. A copy of the text there would outlive a Delete.
        reply = UpdateResponse(
            memory=Memory(version=memory.version, create_time=memory.create_time),
            revision=transaction.revision,
            warnings=vector_warnings(transaction.info, {"memory": draft}),
        )
        if "state" in paths and request.memory.state != memory.state and memory.superseded_by:
            reply.warnings.append(
                f"It stays superseded by the later fact {quote(memory.superseded_by)}. To make it"
                " current, give it a later event_time or delete that fact."
            )
        reply.warnings.extend(_claim_warnings(current.memory, memory))
        transaction.remember(attempt, reply)
        reply.memory.CopyFrom(memory)
        return reply


def _claim_warnings(before: Memory, after: Memory) -> Iterator[str]:
    """They quote neither part, as the receipt keeps them."""
    if not after.claim.value or fold(after.claim.value) in fold(after.text):
        return
    if after.text == before.text and after.claim.value != before.claim.value:
        yield "The claim changed, and the text did not. Prompts quote the text: change it too."
    elif after.claim == before.claim and fold(before.claim.value) in fold(before.text):
        yield "The text no longer holds the claim's value. Facts go by the claim: change it too."


def _next_version(
    resources: Resources,
    view: View,
    current: MemoryRecord,
    embedding: Embedding | None,
    changes: Memory,
    paths: Sequence[str],
) -> Draft:
    info, before = view.record.info, current.memory
    given = as_given(current)
    _apply(changes, paths, given)
    given.tags[:] = vocabulary_of(info.settings).shared(given.tags)
    # What the server made of one part follows that part, unless the caller changes both.
    if current.text_composed and given.text == before.text:
        given.text = ""
    is_reworded = given.text not in ("", before.text)
    if current.claim_inferred and given.claim == before.claim and is_reworded:
        given.ClearField("claim")
    # Sent back as they were read, perhaps with more: the extracted ones are still not the caller's.
    if given.entities[: len(before.entities)] == before.entities:
        del given.entities[current.given_entity_count : len(before.entities)]
    check_memory("memory", given, resources.limits)

    parts = ("speaker", "claim", "experience")
    reads_the_same = not is_reworded and all(
        getattr(given, it) == getattr(before, it) for it in parts
    )
    was_given = current.vector_state == VECTOR_STATE_GIVEN
    keeps_vector = "vector" not in paths and (reads_the_same or info.embedder == CALLER)
    if keeps_vector and was_given and embedding is not None:
        given.vector.extend(embedding.vectors[0].tolist())
    default_time = before.create_time if "event_time" in paths else before.event_time
    draft = draft_memory(given, before.time_zone, micros_of(default_time))
    draft.record.memory.entity_links.extend(
        link for link in before.entity_links if link.entity in draft.record.memory.entities
    )
    draft.record.claim_inferred |= current.claim_inferred and given.claim == before.claim
    if not reads_the_same or "importance" in paths:
        score(draft, 1.0, resources.policy(info))
    else:
        draft.record.memory.importance = before.importance
    if keeps_vector and not was_given:
        draft.embedding = embedding
    elif draft.embedding is None:
        check_embedder(info, resources.embedder_for(info))
        embed_drafts(resources, info, [draft])
    return draft


def _apply(changes: Memory, paths: Sequence[str], target: Memory) -> None:
    for path in paths:
        if not path.startswith(_METADATA_KEY):
            name = path.partition(".")[0]
            if name == path:
                target.ClearField(name)  # type: ignore[arg-type]
            if name != path or _is_set(changes, name):
                FieldMask(paths=[path]).MergeMessage(changes, target, replace_repeated_field=True)
        else:
            _set_metadata(path.removeprefix(_METADATA_KEY), changes.metadata, target.metadata)


def _set_metadata(path: str, changes: Struct, target: Struct) -> None:
    """A dot reaches into a nested object, unless a key itself holds the dot."""
    head, dot, rest = path.partition(".")
    if path in changes.fields:
        target.fields[path].CopyFrom(changes.fields[path])
    elif path in target.fields:
        del target.fields[path]
    elif dot and (_holds_object(changes, head) or _holds_object(target, head)):
        inner = changes.fields[head].struct_value if _holds_object(changes, head) else Struct()
        target.fields[head].struct_value.SetInParent()
        _set_metadata(rest, inner, target.fields[head].struct_value)


def _holds_object(struct: Struct, key: str) -> bool:
    return key in struct.fields and struct.fields[key].HasField("struct_value")


def _is_set(memory: Memory, name: str) -> bool:
    return any(field.name == name for field, _ in memory.ListFields())


def _paths(request: UpdateRequest) -> list[str]:
    if not request.update_mask.paths:
        if paths := [name for name in _UPDATABLE if _is_set(request.memory, name)]:
            return paths
        raise invalid("update_mask", "is empty, and memory sets no field to change")
    for position, path in enumerate(request.update_mask.paths):
        name = path.partition(".")[0]
        is_part = name in ("claim", "experience") and FieldMask(paths=[path]).IsValidForDescriptor(
            Memory.DESCRIPTOR
        )
        if not (path in _UPDATABLE or is_part or path.startswith(_METADATA_KEY)):
            raise invalid(
                f"update_mask.paths[{position}]",
                f"{quote(path)} cannot be updated; choose from {', '.join(_UPDATABLE)}",
            )
    return list(dict.fromkeys(request.update_mask.paths))


def _check_version(request: UpdateRequest, current: Memory) -> None:
    if request.expected_version not in (0, current.version):
        raise CallError(
            errors_pb2.ERROR_REASON_VERSION_CONFLICT,
            f"is {request.expected_version}, but memory {quote(current.id)} is at version"
            f" {current.version}: read it again, and retry",
            "expected_version",
        )


def _earlier_reply(
    attempt: Attempt, stored: NamespaceReader, current: MemoryRecord
) -> UpdateResponse | None:
    reply = attempt.earlier_reply(stored, UpdateResponse)
    if reply is not None:
        if reply.memory.create_time != current.memory.create_time:
            raise CallError(
                errors_pb2.ERROR_REASON_MEMORY_NOT_FOUND,
                f"the memory {quote(current.memory.id)} that this key updated was since deleted",
            )
        versions = stored.history(current.sequence, reply.memory.version + 1)
        is_latest = reply.memory.version == current.memory.version
        reply.memory.CopyFrom(current.memory if is_latest else next(versions, current.memory))
    return reply
