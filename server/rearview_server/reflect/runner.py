"""Runs stored jobs on a background thread, a session at a time and in turn."""

import logging
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rearview.v1.job_pb2 import JOB_STATE_PENDING
from rearview_server.background import BackgroundLoop
from rearview_server.clock import micros_of
from rearview_server.errors import CallError
from rearview_server.reflect.job import ReflectJob
from rearview_server.resources import Resources
from rearview_server.storage import keys
from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.reader import NamespaceReader, read_namespaces_with

log = logging.getLogger(__name__)


class JobRunner:
    def __init__(self, resources: Resources) -> None:
        self.loop = BackgroundLoop("reflect", self._step)
        self._resources = resources
        self._lock = threading.Lock()
        self._queue = deque(_unfinished_jobs(resources))
        self._unfinished = {(job.namespace, job.id): job for job in self._queue}
        self._watchers: defaultdict[tuple[str, str], list[Callable[[], object]]] = defaultdict(list)

    def notice(self, changes: ChangeSet) -> None:
        namespace = changes.namespace.info.name
        for job in (record.job for record in changes.jobs):
            with self._lock:
                if job.state == JOB_STATE_PENDING and (namespace, job.id) not in self._unfinished:
                    accepted = ReflectJob(self._resources, namespace, job.id)
                    self._unfinished[namespace, job.id] = accepted
                    self._queue.append(accepted)
            self.loop.wake()

    def is_running(self, namespace: str, job_id: str) -> bool:
        job = self._unfinished.get((namespace, job_id))
        return job is not None and job.has_started

    @contextmanager
    def watching(self, namespace: str, job_id: str, on_end: Callable[[], object]) -> Iterator[None]:
        """Calls `on_end`, from another thread, if the job ends while the block runs."""
        with self._lock:
            self._watchers[namespace, job_id].append(on_end)
        try:
            yield
        finally:
            with self._lock:
                self._watchers[namespace, job_id].remove(on_end)
                if not self._watchers[namespace, job_id]:
                    del self._watchers[namespace, job_id]

    def _step(self) -> float | None:
        if not self._queue:
            return None
        job = self._queue[0]
        try:
            has_ended = job.step()
        except Exception as error:
            log.exception("Job %s failed", job.id)
            # If even this cannot be stored, the job stays queued, and the loop tries again later.
            job.fail(str(error) if isinstance(error, CallError) else "a fault in the server")
            has_ended = True
        with self._lock:
            self._queue.popleft()
            if has_ended:
                del self._unfinished[job.namespace, job.id]
                for on_end in self._watchers.get((job.namespace, job.id), ()):
                    on_end()
            else:
                self._queue.append(job)
        return 0


def _unfinished_jobs(resources: Resources) -> list[ReflectJob]:
    database = resources.namespaces.database
    found = sorted(
        (micros_of(record.job.create_time), namespace.info.name, record.job.id)
        for namespace in read_namespaces_with(database, keys.UNFINISHED_JOBS)
        for record in NamespaceReader(database, namespace).unfinished_jobs()
    )
    return [ReflectJob(resources, namespace, job_id) for _, namespace, job_id in found]
