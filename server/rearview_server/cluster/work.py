"""Claims the background work that is due, and hands it to the threads that do it."""

from collections.abc import Callable, Sequence

from rearview.v1.admin_service_pb2 import NamespaceSettings
from rearview_server.background import BackgroundLoop
from rearview_server.cluster.copies import Arrival
from rearview_server.cluster.duties import Duties, is_due
from rearview_server.cluster.namespaces import SharedNamespaces
from rearview_server.lifecycle.archiving import sweep_due_micros
from rearview_server.lifecycle.backfill import can_fill
from rearview_server.resources import Resources
from rearview_server.storage.postgres.claims import Duty
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import NamespaceRecord

_RENEWALS_IN_A_LEASE = 5
_LONGEST_PAUSE_SECONDS = 1.0
_CLAIMS_AT_ONCE = 4
_BUSY_CLAIMS = 64  # With so many, a node leaves the rest to others for a while.


def duty_of(
    record: NamespaceRecord, has_jobs: bool, policy: NamespaceSettings, fills: bool
) -> Duty:
    """`fills` tells whether there is a model at hand for its missing vectors."""
    if has_jobs or fills or record.info.HasField("reembedding"):
        return Duty(0)
    return Duty(sweep_due_micros(record, policy), record.info.pending_vector_count > 0)


class Work:
    def __init__(
        self,
        resources: Resources,
        copies: SharedNamespaces,
        duties: Duties,
        lease_seconds: float,
        workers: Sequence[Callable[[NamespaceRecord], None]],
    ) -> None:
        """Each of the `workers` takes up what a namespace has for it, unless it already has."""
        self._resources, self._copies, self._duties = resources, copies, duties
        self._workers = workers
        self._pause = min(lease_seconds / _RENEWALS_IN_A_LEASE, _LONGEST_PAUSE_SECONDS)
        duties.duty_of = self._duty_of
        copies.on_arrival.append(self._notice)
        # Renewals have a thread of their own, as loading a namespace may outlast a lease.
        self.loops = [BackgroundLoop("leases", self._renew), BackgroundLoop("claims", self._claim)]

    def _duty_of(self, record: NamespaceRecord, has_jobs: bool) -> Duty:
        embedder = self._resources.embedder_for(record.info)
        fills = embedder is not None and can_fill(record.info, embedder)
        return duty_of(record, has_jobs, self._resources.policy(record.info), fills)

    def _renew(self) -> float:
        self._duties.renew()
        return self._pause

    def _claim(self) -> float:
        claimed = self._duties.claim_due(_CLAIMS_AT_ONCE)
        for name in claimed:
            self._copies.catch_up(name)
        for name in (held := self._duties.held):
            self._take_up(name)
        return 0 if len(claimed) == _CLAIMS_AT_ONCE and len(held) < _BUSY_CLAIMS else self._pause

    def _take_up(self, name: str) -> None:
        """Each round, as a worker lets go of its work in any lapse of the lease."""
        with self._copies.reading(name) as view:
            record = view.record if view else None
        if record is not None:
            has_jobs = any(NamespaceReader(self._copies.database, record).unfinished_jobs())
            if is_due(self._duty_of(record, has_jobs)):
                self._hand_over(record)
                return
        self._copies.settle_duty(name)

    def _notice(self, arrival: Arrival) -> None:
        if arrival.after is not None and self._duties.holds(arrival.name):
            self._hand_over(arrival.after)

    def _hand_over(self, record: NamespaceRecord) -> None:
        for take_up in self._workers:
            take_up(record)
