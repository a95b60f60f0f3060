"""What a change set leaves in the log that Watch reads, and by which a saved index catches up."""

from collections.abc import Iterator

from rearview.v1 import watch_pb2
from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.records_pb2 import LoggedChange, LogPart, MemoryRecord

CHANGES_PER_PART = 256
"""Part of the stored format: a change's index tells which part holds it."""


def log_parts(changes: ChangeSet) -> Iterator[LogPart]:
    """Each revision has a part, if only an empty one, so a missing part is one that has expired."""
    if not changes.advances_revision:
        return
    logged = list(_logged(changes))
    seen = {change.sequence for change in logged}
    unseen = [put.record.sequence for put in changes.puts if put.record.sequence not in seen]
    for start in range(0, len(logged) or 1, CHANGES_PER_PART):
        end = start + CHANGES_PER_PART
        yield LogPart(
            micros=changes.micros,
            changes=logged[start:end],
            is_last=end >= len(logged),
            unseen_sequences=[] if start else unseen,
        )


def _logged(changes: ChangeSet) -> Iterator[LoggedChange]:
    if changes.reconfigures:
        yield LoggedChange(type=watch_pb2.CHANGE_TYPE_NAMESPACE_CONFIGURED)
    for record in changes.removals:
        yield _naming(watch_pb2.CHANGE_TYPE_DELETED, record)
    for put in changes.puts:
        if put.previous is None:
            yield _naming(watch_pb2.CHANGE_TYPE_CREATED, put.record)
        # A vector that comes late changes nothing that a watcher sees.
        elif put.previous.memory != put.record.memory:
            change = _naming(watch_pb2.CHANGE_TYPE_UPDATED, put.record)
            if put.previous.memory.kind != change.kind:
                change.earlier_kind = put.previous.memory.kind
            yield change


def _naming(change_type: watch_pb2.ChangeType.ValueType, record: MemoryRecord) -> LoggedChange:
    memory = record.memory
    return LoggedChange(
        type=change_type,
        sequence=record.sequence,
        id=memory.id,
        version=memory.version,
        kind=memory.kind,
    )
