"""Archives the notes and derived memories that have gone unused for too long."""

import heapq
import threading

from rearview.v1.admin_service_pb2 import NamespaceSettings
from rearview.v1.memory_pb2 import STATE_ARCHIVED
from rearview.v1.trace_pb2 import ACTION_ARCHIVE
from rearview_server.background import BackgroundLoop
from rearview_server.clock import MICROS_PER_DAY, MICROS_PER_SECOND, micros_of, now_micros
from rearview_server.index.decay import archive_micros
from rearview_server.index.namespaces import View
from rearview_server.resources import Resources
from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.reader import NamespaceReader, read_namespaces
from rearview_server.storage.records_pb2 import IndexEntry, NamespaceRecord
from rearview_server.write.tracing import trace_changes
from rearview_server.write.transaction import changing

_MEMORIES_PER_CHANGE = 200
_MOST_SWEEPS_IN_A_PERIOD = 30
_SHORTEST_PAUSE_MICROS = MICROS_PER_SECOND // 4
_LONGEST_PAUSE_SECONDS = 60.0  # The wall clock may be set meanwhile.


class Archiver:
    """Each namespace records when it next needs a sweep, which loads no index."""

    def __init__(self, resources: Resources) -> None:
        self.loop = BackgroundLoop("archive", self._step)
        self._resources = resources
        self._lock = threading.Lock()
        self._due: dict[str, int | None] = {}
        self._queue: list[tuple[int, str]] = []
        self._has_listed = False

    def notice(self, changes: ChangeSet) -> None:
        if changes.erases:
            with self._lock:
                self._due.pop(changes.namespace.info.name, None)
        elif changes.reconfigures or changes.namespace.info.name not in self._due:
            self.take_up(changes.namespace)

    def take_up(self, record: NamespaceRecord) -> None:
        """Schedules its next sweep."""
        name, due = record.info.name, sweep_due_micros(record, self._resources.policy(record.info))
        with self._lock:
            was_due, self._due[name] = self._due.get(name), due
            if due is not None and due != was_due:
                heapq.heappush(self._queue, (due, name))
                if self._queue[0] == (due, name):
                    self.loop.wake()

    def _step(self) -> float | None:
        if not self._has_listed:
            for record in read_namespaces(self._resources.namespaces.database):
                if record.info.name not in self._due:
                    self.take_up(record)
            self._has_listed = True
        with self._lock:
            if not self._queue:
                return None
            due, name = self._queue[0]
            if (wait := (due - now_micros()) / MICROS_PER_SECOND) > 0:
                return min(wait, _LONGEST_PAUSE_SECONDS)
            heapq.heappop(self._queue)
            if self._due.get(name) != due:
                return 0
            # Should the sweep fail, the namespace's next change brings it back.
            del self._due[name]
        if self._resources.namespaces.is_worker_for(name):
            self._sweep(name)
        return 0

    def _sweep(self, name: str) -> None:
        namespaces = self._resources.namespaces
        if (record := namespaces.open(name).record) is None:
            return
        # With no lock held. Each memory that seems due is checked again under the lock.
        view = View(record, NamespaceReader(namespaces.database, record))
        policy, now = self._resources.policy(record.info), now_micros()
        period = _period_micros(policy)
        times = {it: self._time_of(view, it, entry, policy) for it, entry in view.stored.entries()}
        due = [sequence for sequence, time in times.items() if time is not None and time <= now]
        for start in range(0, len(due), _MEMORIES_PER_CHANGE):
            if self.loop.stopping:
                return
            self._archive(name, due[start : start + _MEMORIES_PER_CHANGE])

        soonest = min(
            (time for time in times.values() if time and time > now), default=now + period
        )
        pause = max(period // _MOST_SWEEPS_IN_A_PERIOD, _SHORTEST_PAUSE_MICROS)
        with changing(namespaces, name, syncs=False) as transaction:
            latest = transaction.changes.namespace
            if latest.incarnation == record.incarnation:
                if latest.info.settings == record.info.settings:
                    latest.archive_due_micros = max(soonest, now + pause)
                    transaction.changes.keeps_accounts = True
                self.take_up(latest)

    def _archive(self, name: str, sequences: list[int]) -> None:
        with changing(self._resources.namespaces, name) as transaction:
            view = View(transaction.changes.namespace, transaction.stored)
            policy = self._resources.policy(transaction.info)
            for sequence in sequences:
                time = self._time_of(view, sequence, view.stored.entry(sequence), policy)
                if time is not None and time <= transaction.changes.micros:
                    with transaction.amending(sequence) as memory:
                        memory.state = STATE_ARCHIVED
            trace_changes(self._resources.tracer, transaction, ACTION_ARCHIVE)

    def _time_of(
        self, view: View, sequence: int, entry: IndexEntry, policy: NamespaceSettings
    ) -> int | None:
        if archive_micros(entry, 0, policy) is None:
            return None
        return archive_micros(entry, self._resources.uses.of(view, sequence).micros, policy)


def sweep_due_micros(record: NamespaceRecord, policy: NamespaceSettings) -> int | None:
    """None if it archives nothing."""
    if not (period := _period_micros(policy)):
        return None
    return record.archive_due_micros or micros_of(record.info.create_time) + period


def _period_micros(policy: NamespaceSettings) -> int:
    return int(policy.archive_after_days * MICROS_PER_DAY)
