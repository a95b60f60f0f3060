"""Which namespaces' background work this node has claimed.

One node does all of a namespace's, so its jobs take turns as they do on a single machine. A commit
that leaves work claims it, which keeps the work where the namespace is loaded.
"""

import threading
import time
from collections.abc import Callable

from rearview_server.clock import now_micros
from rearview_server.storage import keys
from rearview_server.storage.postgres.claims import Claims, Duty, post_duty
from rearview_server.storage.postgres.heads import Head
from rearview_server.storage.postgres.session import Session
from rearview_server.storage.records_pb2 import NamespaceRecord

DutyOf = Callable[[NamespaceRecord, bool], Duty]
"""Takes a namespace, and whether it has unfinished jobs."""


def is_due(duty: Duty) -> bool:
    return duty.due_micros is not None and duty.due_micros <= now_micros()


class Duties:
    duty_of: DutyOf

    def __init__(self, claims: Claims, lease_seconds: float) -> None:
        self._claims, self._lease_seconds = claims, lease_seconds
        self._lock = threading.Lock()
        self._lease_ends: dict[str, float] = {}
        """By this node's clock, from before it asked. So they end here first."""

    @property
    def held(self) -> list[str]:
        return list(self._lease_ends)

    def holds(self, name: str) -> bool:
        return self._lease_ends.get(name, 0) > time.monotonic()

    def record(self, session: Session, name: str, before: Head, after: Head) -> float | None:
        """In a commit. Gives the end of this node's lease if it has one, to `note` afterwards."""
        end, namespace = time.monotonic() + self._lease_seconds, keys.name_digest(name)
        if is_due(duty := self._duty_at(after)):
            return end if self._claims.claim(session, namespace) else None
        if name in self._lease_ends or duty != self._duty_at(before):
            post_duty(session, namespace, duty)
        return None

    def note(self, name: str, lease_end: float | None) -> None:
        with self._lock:
            if lease_end is None:
                self._lease_ends.pop(name, None)
            else:
                self._lease_ends[name] = lease_end

    def claim_due(self, limit: int) -> list[str]:
        end = time.monotonic() + self._lease_seconds
        names = self._claims.claim_due(limit)
        for name in names:
            self.note(name, end)
        return names

    def renew(self) -> None:
        end, asked = time.monotonic() + self._lease_seconds, self._lease_ends.copy()
        kept = self._claims.renew(list(map(keys.name_digest, asked))) if asked else {}
        with self._lock:
            for name, old_end in asked.items():
                if self._lease_ends.get(name) != old_end:  # A commit has had a later word.
                    continue
                if (was_renewed := kept.get(keys.name_digest(name))) is None:
                    del self._lease_ends[name]
                elif was_renewed:
                    self._lease_ends[name] = end

    def _duty_at(self, head: Head) -> Duty:
        return Duty() if head.record is None else self.duty_of(head.record, head.has_jobs)
