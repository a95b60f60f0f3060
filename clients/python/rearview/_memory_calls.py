"""The calls on memories. Each is written once here, and becomes a method of both clients."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from rearview import _decode as decode
from rearview import _encode as encode
from rearview import _unset as unset
from rearview import _values as values
from rearview._base import BaseClient, Call, key_or_new
from rearview._enums import Kind, Role, State
from rearview._memory import Claim, Experience, Memory, StoredMemory, Strings, Vector
from rearview._queries import Filter
from rearview._results import DeleteResult, Page, UpdateResult, WriteResult
from rearview._unset import UNSET, Unset
from rearview._zones import zone_of_batch
from rearview.v1 import memory_service_pb2 as pb


def write(
    self: BaseClient,
    memories: str | Memory | Iterable[str | Memory] = (),
    *,
    id: str | None = None,
    kind: Kind | str | None = None,
    session_id: str | None = None,
    speaker: str | None = None,
    role: Role | str | None = None,
    event_time: datetime | None = None,
    tags: Strings | None = None,
    entities: Strings | None = None,
    metadata: Mapping[str, Any] | None = None,
    pinned: bool | None = None,
    time_zone: str | None = None,
    force: bool = False,
    judge_experiences: bool = False,
    end_session: bool = False,
    defer_reflection: bool = False,
    idempotency_key: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[WriteResult]:
    """Store a string, a Memory or a list of them, all or none. They are searchable at once.

    The arguments from `id` to `pinned` apply to each memory that does not set its own.
    `time_zone` is where "yesterday" is read, and defaults to the zone of the event times.
    `judge_experiences` keeps a new experience only if it reaches the namespace's
    `experience_threshold`, and `force` keeps what is below any threshold. `end_session` starts a
    Reflect job for each session concerned. `defer_reflection` keeps these turns from starting one
    automatically, so that loading old conversations calls no LLM.
    """
    batch = encode.batch(
        memories,
        "memories",
        id=id,
        kind=kind,
        speaker=speaker,
        role=role,
        event_time=event_time,
        # Read once, since an iterator would serve only the first memory.
        tags=values.texts(tags, "tags"),
        entities=values.texts(entities, "entities"),
        metadata=metadata,
        pinned=pinned,
    )
    messages = encode.memories(batch, "memories")
    time_zone, warnings = (time_zone, []) if time_zone else zone_of_batch(batch)
    request = pb.WriteRequest(
        namespace=self._namespace_for(namespace),
        memories=messages,
        idempotency_key=key_or_new(idempotency_key),
        time_zone=values.text(time_zone, "time_zone"),
        force=bool(force),
        judge_experiences=bool(judge_experiences),
        end_session=bool(end_session),
        defer_reflection=bool(defer_reflection),
        session_id=values.text(session_id, "session_id"),
    )
    return Call(
        "MemoryService/Write",
        request,
        pb.WriteResponse,
        lambda reply: decode.write(reply, warnings),
        self._timeout_for(timeout, slow=True),
    )


def get(
    self: BaseClient,
    id: str,
    *,
    include_sources: bool = False,
    include_history: bool = False,
    include_vector: bool = False,
    history_before_version: int | None = None,
    allow_stale: bool = False,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[StoredMemory]:
    """Read one memory and its usage, whatever its state. Raises NotFoundError if there is none.

    `allow_stale` is as for `search`, but is of no help with `include_history`: only the database
    holds earlier versions.
    """
    request = pb.GetRequest(
        namespace=self._namespace_for(namespace),
        id=values.text(id, "id"),
        include_sources=bool(include_sources),
        include_history=bool(include_history),
        include_vector=bool(include_vector),
        history_before_version=values.integer(history_before_version, "history_before_version", 64),
        allow_stale=bool(allow_stale),
    )
    return Call(
        "MemoryService/Get",
        request,
        pb.GetResponse,
        decode.get,
        self._timeout_for(timeout),
    )


def list_memories(
    self: BaseClient,
    *,
    filter: Filter | None = None,
    never_retrieved: bool = False,
    newest_first: bool = False,
    include_vectors: bool = False,
    allow_stale: bool = False,
    page_size: int | None = None,
    page_token: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[Page[StoredMemory]]:
    """Iterate over memories in the order in which they were written. `timeout` is for each page.

    `never_retrieved` keeps only those whose `usage.use_count` is 0. `allow_stale` is as for
    `search`, and marks a page and each of its memories as `stale`.
    """
    request = pb.ListRequest(
        namespace=self._namespace_for(namespace),
        filter=encode.memory_filter(filter),
        page_size=values.integer(page_size, "page_size"),
        page_token=values.text(page_token, "page_token"),
        newest_first=bool(newest_first),
        include_vectors=bool(include_vectors),
        never_retrieved=bool(never_retrieved),
        allow_stale=bool(allow_stale),
    )
    return Call(
        "MemoryService/List",
        request,
        pb.ListResponse,
        decode.memory_page,
        self._timeout_for(timeout),
    )


def update(
    self: BaseClient,
    id: str,
    *,
    text: str | Unset = UNSET,
    kind: Kind | str | Unset | None = UNSET,
    session_id: str | Unset | None = UNSET,
    speaker: str | Unset | None = UNSET,
    role: Role | str | Unset | None = UNSET,
    event_time: datetime | Unset = UNSET,
    expire_time: datetime | Unset | None = UNSET,
    tags: Strings | Unset | None = UNSET,
    entities: Strings | Unset | None = UNSET,
    metadata: Mapping[str, Any] | Unset | None = UNSET,
    claim: Claim | Unset | None = UNSET,
    experience: Experience | Unset | None = UNSET,
    source_ids: Strings | Unset | None = UNSET,
    importance: float | Unset | None = UNSET,
    state: State | str | Unset | None = UNSET,
    pinned: bool | Unset | None = UNSET,
    vector: Vector | Unset | None = UNSET,
    set_metadata: Mapping[str, Any] | None = None,
    remove_metadata: Strings | None = None,
    expected_version: int | None = None,
    idempotency_key: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[UpdateResult]:
    """Replace the fields that are given, and keep the rest. None clears a field.

    `metadata` replaces all of the metadata; `set_metadata` and `remove_metadata` touch only the
    keys they name. With `expected_version`, raises AbortedError if the memory has changed since.
    """
    changes = unset.given(
        text=text,
        kind=kind,
        session_id=session_id,
        speaker=speaker,
        role=role,
        event_time=event_time,
        expire_time=expire_time,
        tags=tags,
        entities=entities,
        metadata=metadata,
        claim=claim,
        experience=experience,
        source_ids=source_ids,
        importance=importance,
        state=state,
        pinned=pinned,
        vector=vector,
    )
    memory, mask = encode.change(id, changes, set_metadata, remove_metadata)
    request = pb.UpdateRequest(
        namespace=self._namespace_for(namespace),
        memory=memory,
        update_mask=mask,
        expected_version=values.integer(expected_version, "expected_version", 64),
        idempotency_key=key_or_new(idempotency_key),
    )
    return Call(
        "MemoryService/Update",
        request,
        pb.UpdateResponse,
        decode.update,
        self._timeout_for(timeout, slow=True),
    )


def delete(
    self: BaseClient,
    ids: Strings | None = None,
    *,
    filter: Filter | None = None,
    purge: bool = False,
    idempotency_key: str | None = None,
    namespace: str | None = None,
    timeout: float | None = None,
) -> Call[DeleteResult]:
    """Remove memories with their history, by id or by filter. An unknown id is passed over.

    `purge` returns only once all that has been deleted from the namespace is in no file of the
    server's. It also clears the trace, and a filter then takes archived and superseded memories.
    """
    request = pb.DeleteRequest(
        namespace=self._namespace_for(namespace),
        ids=values.texts(ids, "ids"),
        filter=encode.deletion_filter(filter),
        purge=bool(purge),
        idempotency_key=key_or_new(idempotency_key),
    )
    return Call(
        "MemoryService/Delete",
        request,
        pb.DeleteResponse,
        decode.delete,
        self._timeout_for(timeout, slow=True),
    )
