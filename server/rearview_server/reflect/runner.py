"""Runs stored jobs in the background, a step at a time and in turn.

The rules have a thread of their own, so that a slow LLM holds up none of their work.
"""

import heapq
import logging
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rearview.v1.errors_pb2 import ERROR_REASON_DATABASE_UNAVAILABLE
from rearview_server.background import BackgroundLoop
from rearview_server.clock import MICROS_PER_SECOND, micros_of, now_micros
from rearview_server.errors import CallError
from rearview_server.precedence import giving_way_if
from rearview_server.reflect.job import ReflectJob
from rearview_server.resources import Resources
from rearview_server.storage import keys
from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.reader import NamespaceReader, read_namespaces_with
from rearview_server.storage.records_pb2 import JobRecord, NamespaceRecord
from rearview_server.telemetry import stages
from rearview_server.telemetry.spans import background_trace

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 60.0  # The wall clock may be set meanwhile.

_timed_step = stages.REFLECT.timed(ReflectJob.step)


class JobRunner:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._lock = threading.Lock()
        self._unfinished: dict[tuple[str, str], ReflectJob] = {}
        self._for_rules: deque[ReflectJob] = deque()
        self._for_llm: deque[ReflectJob] = deque()
        self._with_llm: list[ReflectJob] = []
        self._to_redo: list[tuple[int, str, ReflectJob]] = []
        self.ended = {"succeeded": 0, "failed": 0}
        self._watchers: defaultdict[tuple[str, str], list[Callable[[], object]]] = defaultdict(list)

        # One of the LLM's places is left for Chat and rewrite, whose callers are waiting.
        workers = max(resources.llm_jobs.concurrency - 1, 1) if resources.llm else 1
        self._rules_loop = BackgroundLoop("reflect", self._step_by_rules)
        self._llm_loops = [BackgroundLoop("reflect-llm", self._step_by_llm) for _ in range(workers)]
        self.loops = [self._rules_loop, *self._llm_loops]
        for namespace, record in _unfinished_jobs(resources):
            self._accept(namespace, record)

    def notice(self, changes: ChangeSet) -> None:
        if changes.erases:
            self.notice_endings(changes.namespace.info.name, None)
        for record in changes.jobs:
            if not record.job.HasField("finish_time"):
                self._accept(changes.namespace.info.name, record)

    def take_up(self, namespace: NamespaceRecord) -> None:
        """Queues the jobs that other nodes have stored, or have left unfinished."""
        jobs = NamespaceReader(self._resources.namespaces.database, namespace).unfinished_jobs()
        for record in sorted(jobs, key=lambda each: micros_of(each.job.create_time)):
            self._accept(namespace.info.name, record)

    def notice_endings(self, name: str, namespace: NamespaceRecord | None) -> None:
        """Tells those who wait for jobs that another node has ended, or that have been erased."""
        with self._lock:
            awaited = {job_id for waited_in, job_id in self._watchers if waited_in == name}
        if awaited and namespace is not None:
            jobs = NamespaceReader(self._resources.namespaces.database, namespace).unfinished_jobs()
            awaited -= {it.job.id for it in jobs if not it.job.HasField("finish_time")}
        with self._lock:
            for job_id in awaited:
                self._tell_watchers(name, job_id)

    def counts(self) -> dict[str, int]:
        """Of unfinished jobs, by what they wait for."""
        with self._lock:
            waiting = {
                "rules": len(self._for_rules),
                "llm": len(self._for_llm),
                "retry": len(self._to_redo),
            }
            return waiting | {"running": len(self._unfinished) - sum(waiting.values())}

    def is_running(self, namespace: str, job_id: str) -> bool:
        job = self._unfinished.get((namespace, job_id))
        return job is not None and job.has_started

    @contextmanager
    def watching(self, namespace: str, job_id: str, on_end: Callable[[], object]) -> Iterator[None]:
        """Calls `on_end`, from another thread, if the job succeeds or fails meanwhile."""
        with self._lock:
            self._watchers[namespace, job_id].append(on_end)
        try:
            yield
        finally:
            with self._lock:
                self._watchers[namespace, job_id].remove(on_end)
                if not self._watchers[namespace, job_id]:
                    del self._watchers[namespace, job_id]

    def _accept(self, namespace: str, record: JobRecord) -> None:
        if not self._resources.namespaces.is_worker_for(namespace):
            return
        with self._lock:
            if (namespace, record.job.id) not in self._unfinished:
                job = ReflectJob(self._resources, namespace, record)
                self._unfinished[namespace, record.job.id] = job
                self._queue(job)

    def _step_by_rules(self) -> float | None:
        with self._lock:
            if not self._for_rules:
                return None
            job = self._for_rules.popleft()
        with giving_way_if(True):
            self._step(job)
        return 0

    def _step_by_llm(self) -> float | None:
        with self._lock:
            now = now_micros()
            while self._to_redo and self._to_redo[0][0] <= now:
                self._for_llm.append(heapq.heappop(self._to_redo)[2])
            if (job := self._next_for_llm()) is None:
                if not self._to_redo:
                    return None
                return min((self._to_redo[0][0] - now) / MICROS_PER_SECOND, _LONGEST_PAUSE_SECONDS)
            self._for_llm.remove(job)
            self._with_llm.append(job)
        self._step(job)
        return 0

    def _next_for_llm(self) -> ReflectJob | None:
        """The first of the namespace with the fewest at work, unless its session is at work."""
        at_work = Counter(job.namespace for job in self._with_llm)
        best = None
        for job in self._for_llm:
            if not at_work[job.namespace]:
                return job
            is_fairer = best is None or at_work[job.namespace] < at_work[best.namespace]
            if is_fairer and not any(_overlap(job, other) for other in self._with_llm):
                best = job
        return best

    def _step(self, job: ReflectJob) -> None:
        try:
            with background_trace("Reflect job", {"rearview.job_id": job.record.job.id}):
                _timed_step(job)
        except Exception as error:
            if isinstance(error, CallError) and error.reason == ERROR_REASON_DATABASE_UNAVAILABLE:
                raise  # No fault of the job's. It is queued again, and the loop pauses.
            log.exception("Job %s failed", job.record.job.id)
            # If even this cannot be stored, the job is queued again, and the loop pauses.
            job.fail(str(error) if isinstance(error, CallError) else "a fault in the server")
        finally:
            key = job.namespace, job.record.job.id
            with self._lock:
                if job in self._with_llm:
                    self._with_llm.remove(job)
                    self._wake_llm_loops()
                if job.has_ended:
                    del self._unfinished[key]
                    self.ended["failed" if job.record.job.error else "succeeded"] += not job.is_gone
                else:
                    self._queue(job)
                if job.record.job.HasField("finish_time"):
                    self._tell_watchers(*key)

    def _tell_watchers(self, namespace: str, job_id: str) -> None:
        for on_end in self._watchers.get((namespace, job_id), ()):
            on_end()

    def _queue(self, job: ReflectJob) -> None:
        if not job.record.rules_done:
            self._for_rules.append(job)
            self._rules_loop.wake()
            return
        if job.due_micros > now_micros():
            heapq.heappush(self._to_redo, (job.due_micros, job.record.job.id, job))
        else:
            self._for_llm.append(job)
        self._wake_llm_loops()

    def _wake_llm_loops(self) -> None:
        for loop in self._llm_loops:
            loop.wake()


def _overlap(one: ReflectJob, other: ReflectJob) -> bool:
    """Whether both may send the LLM the same turns."""
    sessions = {one.record.job.session_id, other.record.job.session_id}
    return one.namespace == other.namespace and (len(sessions) == 1 or "" in sessions)


def _unfinished_jobs(resources: Resources) -> list[tuple[str, JobRecord]]:
    database = resources.namespaces.database
    found = [
        (namespace.info.name, record)
        for namespace in read_namespaces_with(database, keys.UNFINISHED_JOBS)
        for record in NamespaceReader(database, namespace).unfinished_jobs()
    ]
    return sorted(found, key=lambda each: micros_of(each[1].job.create_time))
