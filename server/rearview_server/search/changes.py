"""Reads a namespace's changes for Watch, a message at a time.

It takes no lock, so a reader that is far behind delays no writer: the log is never rewritten, and
names each memory by its version.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rearview.v1 import errors_pb2, watch_pb2
from rearview.v1.watch_pb2 import Change, WatchRequest, WatchResponse
from rearview_server.clock import timestamp_of
from rearview_server.errors import CallError, quote
from rearview_server.index.namespaces import Namespaces
from rearview_server.limits import KIB
from rearview_server.storage.change_log import CHANGES_PER_PART
from rearview_server.storage.database import Database
from rearview_server.storage.reader import NamespaceReader, read_erasure, read_namespace
from rearview_server.storage.records_pb2 import LoggedChange, LogPart
from rearview_server.validation import fields
from rearview_server.validation.filters import check_kinds

# What a stalled watcher holds. A memory that is larger travels alone.
_MESSAGE_BYTES = 64 * KIB
_PARTS_PER_MESSAGE = 256
_WITH_MEMORY = (watch_pb2.CHANGE_TYPE_CREATED, watch_pb2.CHANGE_TYPE_UPDATED)


class Position(NamedTuple):
    revision: int
    """This one has been read whole."""
    next_index: int = 0
    """And so many changes of the next."""


def check_watch(request: WatchRequest) -> None:
    fields.check_name("namespace", request.namespace)
    fields.check_not_negative("after_revision", request.after_revision)
    check_kinds("kinds", request.kinds)


def start_watch(namespaces: Namespaces, request: WatchRequest) -> tuple[Position, int]:
    """Gives where the watch starts, and the namespace's revision."""
    database, name, after = namespaces.database, request.namespace, request.after_revision
    record = read_namespace(database, name)
    erased = read_erasure(database, name).revision
    head = max(erased, record.info.revision if record else 0)
    database.sync()
    if not request.HasField("after_revision"):
        return Position(head), head
    if after > head:
        raise CallError(
            errors_pb2.ERROR_REASON_REVISION_NOT_REACHED,
            f"is {after}, but namespace {quote(name)} is only at revision {head}",
            "after_revision",
        )
    if record and after < head and NamespaceReader(database, record).log_part(after + 1, 0) is None:
        namespaces.catch_up(name)
        _deletion_after(database, name, after)  # Refuses a start that is too old.
    return Position(after), head


def read_changes(
    namespaces: Namespaces, name: str, kinds: frozenset[int], start: Position
) -> tuple[WatchResponse, Position]:
    """The caller knows that there is a later revision."""
    database = namespaces.database
    reply, position = _read_page(database, name, kinds, start)
    if position == start:  # Another node may have erased the log.
        namespaces.catch_up(name)
        reply, position = _read_page(database, name, kinds, start)
    if position == start:
        deletion = _deletion_after(database, name, start.revision)
        reply.changes.append(deletion)
        position = Position(deletion.revision)
    reply.revision = position.revision
    # A commit shows before it is synced, and a power cut could yet give its revision to another.
    database.sync()
    return reply, position


def _read_page(
    database: Database, name: str, kinds: frozenset[int], start: Position
) -> tuple[WatchResponse, Position]:
    if (record := read_namespace(database, name)) is None:
        return WatchResponse(), start
    page = _Page(NamespaceReader(database, record), kinds, start)
    page.fill()
    return page.reply, page.position


class _Page:
    def __init__(self, stored: NamespaceReader, kinds: frozenset[int], start: Position) -> None:
        self._stored, self._kinds = stored, kinds
        self._bytes = 0
        self.position = start
        self.reply = WatchResponse()

    def fill(self) -> None:
        for part in self._parts():
            for logged in part.changes[self.position.next_index % CHANGES_PER_PART :]:
                if self._is_wanted(logged) and not self._add(logged, part.micros):
                    return
                self.position = Position(self.position.revision, self.position.next_index + 1)
            if part.is_last:
                self._end_revision()

    def _parts(self) -> Iterator[LogPart]:
        revision, index = self.position
        parts = self._stored.log_from(revision + 1, index // CHANGES_PER_PART)
        return islice(parts, _PARTS_PER_MESSAGE)

    def _is_wanted(self, logged: LoggedChange) -> bool:
        if not (self._kinds and logged.id):
            return True
        return logged.kind in self._kinds or (logged.earlier_kind or logged.kind) in self._kinds

    def _add(self, logged: LoggedChange, micros: int) -> bool:
        change = Change(
            type=logged.type,
            revision=self.position.revision + 1,
            index=self.position.next_index,
            resume_revision=self.position.revision,
            change_time=timestamp_of(micros),
            id=logged.id,
            kind=logged.kind,
            version=logged.version,
        )
        if logged.type in _WITH_MEMORY and (
            memory := self._stored.version(logged.sequence, logged.version)
        ):
            change.memory.CopyFrom(memory)
        self._bytes += change.ByteSize()
        if self._bytes > _MESSAGE_BYTES and self.reply.changes:
            return False
        self.reply.changes.append(change)
        return True

    def _end_revision(self) -> None:
        self.position = Position(self.position.revision + 1)
        if self.reply.changes and self.reply.changes[-1].revision == self.position.revision:
            self.reply.changes[-1].resume_revision = self.position.revision


def _deletion_after(database: Database, name: str, revision: int) -> Change:
    """Explains a gap in the log. Unless the namespace was deleted since, changes have expired."""
    erasure = read_erasure(database, name)
    if erasure.revision <= revision:
        raise CallError(
            errors_pb2.ERROR_REASON_REVISION_TOO_OLD,
            f"the changes of namespace {quote(name)} after revision {revision} are no longer kept"
            " (see --watch-retention-seconds): list it, and watch after that listing's revision",
            "after_revision",
        )
    return Change(
        type=watch_pb2.CHANGE_TYPE_NAMESPACE_DELETED,
        revision=erasure.revision,
        resume_revision=erasure.revision,
        change_time=timestamp_of(erasure.micros),
    )
