"""Rids a node of its copies of what others have erased, and of those that it no longer uses."""

import time
from collections.abc import Callable
from itertools import islice

from rearview_server.background import BackgroundLoop
from rearview_server.clock import MICROS_PER_SECOND, now_micros
from rearview_server.cluster.cache import Cache
from rearview_server.cluster.copies import Arrival, Copies
from rearview_server.cluster.marks import TORN, Mark, read_mark, read_marks
from rearview_server.storage import keys
from rearview_server.storage.postgres import heads
from rearview_server.storage.postgres.link import Link
from rearview_server.storage.records_pb2 import NamespaceRecord

_PAUSE_SECONDS = 1.0
# An epoch is set a moment before its commit shows. The pass over all finds any that took longer.
_RECENT_SECONDS = 30.0
_LONGEST_BETWEEN_PASSES_SECONDS = 3600.0
_MARKS_PER_QUERY = 500


class Sweeps:
    def __init__(
        self,
        copies: Copies,
        cache: Cache,
        link: Link,
        idle_seconds: float,
        purge: Callable[[], None],
    ) -> None:
        self.loop = BackgroundLoop("sweep", self._step)
        self._copies, self._cache, self._link, self._purge = copies, cache, link, purge
        self._idle_seconds = idle_seconds
        self._last_look = self._next_pass = 0.0
        self._just_loaded: set[bytes] = set()
        copies.on_arrival.append(self._notice)

    def doubt_all(self) -> None:
        """After an outage, in which the database may have been restored."""
        self._next_pass = 0

    def pass_over_all(self) -> None:
        started, after = time.monotonic(), b""
        self._next_pass = started + min(self._idle_seconds, _LONGEST_BETWEEN_PASSES_SECONDS)
        oldest = now_micros() - int(self._idle_seconds * MICROS_PER_SECOND)
        try:
            while found := list(islice(read_marks(self._cache, after), _MARKS_PER_QUERY)):
                epochs = heads.epochs_of(self._link, [namespace for namespace, _ in found])
                for namespace, mark in found:
                    if mark.changed_micros < oldest or mark.commit == TORN:
                        self._drop(namespace, mark)
                    self._follow(namespace, epochs.get(namespace))
                after = found[-1][0]
        except BaseException:
            self.doubt_all()
            raise
        self._last_look = started

    def _step(self) -> float:
        self._cache.try_again()
        if (now := time.monotonic()) >= self._next_pass:
            self.pass_over_all()
            return _PAUSE_SECONDS
        recent = heads.recent_epochs(self._link, now - self._last_look + _RECENT_SECONDS)
        if loaded := list(self._just_loaded):
            recent |= heads.epochs_of(self._link, loaded)
        for namespace, epoch in recent.items():
            self._follow(namespace, epoch)
        self._just_loaded.difference_update(loaded)
        self._last_look = now
        return _PAUSE_SECONDS

    def _follow(self, namespace: bytes, epoch: int | None) -> None:
        """None is for a namespace that the database has never had."""
        mark = read_mark(self._cache, namespace)
        if not mark.incarnation or mark.epoch == epoch:
            return
        if (record := self._cache.get(keys.NAMESPACES + namespace)) is None:
            self._drop(namespace, mark)
        else:
            self._copies.catch_up(NamespaceRecord.FromString(record).info.name)

    def _drop(self, namespace: bytes, mark: Mark) -> None:
        if self._copies.drop_unless_open(namespace, mark):
            self._purge()

    def _notice(self, arrival: Arrival) -> None:
        """An erasure during a long load may no longer be recent by its end."""
        if arrival.may_have_deleted:
            self._just_loaded.add(keys.name_digest(arrival.name))
