"""One Reflect job. Each step reflects on a session, and commits the result with its progress."""

from collections import deque

from rearview.v1.job_pb2 import JOB_STATE_FAILED, JOB_STATE_SUCCEEDED, JobState, PassedOver
from rearview_server.clock import timestamp_of
from rearview_server.reflect.sessions import Session, read_session, session_ids
from rearview_server.reflect.summary import draft_summary
from rearview_server.resources import Resources
from rearview_server.storage.records_pb2 import JobRecord
from rearview_server.write.drafts import Draft
from rearview_server.write.embedding import admit_vectors, embed_drafts
from rearview_server.write.transaction import Transaction, changing

_MOST_LISTED = 1000


class ReflectJob:
    """After a restart it begins again, and passes over the sessions that it had done."""

    def __init__(self, resources: Resources, namespace: str, job_id: str) -> None:
        self.namespace = namespace
        self.id = job_id
        self._resources = resources
        self._sessions: deque[str] | None = None

    @property
    def has_started(self) -> bool:
        return self._sessions is not None

    def step(self) -> bool:
        """Returns whether the job has ended."""
        namespaces = self._resources.namespaces
        with namespaces.searching(self.namespace) as views:
            record = views[0].stored.job(self.id) if views else None
            if record is None or record.job.HasField("finish_time"):
                return True  # Its namespace was deleted.
            if self._sessions is None:
                wanted = record.job.session_id
                self._sessions = deque([wanted] if wanted else session_ids(views[0]) or [""])
            session = read_session(views[0], self._sessions[0])

        result = self._reflect(session, record.force)
        with changing(namespaces, self.namespace) as transaction:
            if transaction.stored.job(self.id) is None:
                return True
            if isinstance(result, Draft) and not session.still_holds(transaction.stored, result):
                return False  # A source changed meanwhile. The next step reads the session again.
            _store(transaction, record, session, result)
            if len(self._sessions) == 1:
                _finish(transaction, record, JOB_STATE_SUCCEEDED)
            transaction.changes.jobs.append(record)
        self._sessions.popleft()
        return not self._sessions

    def fail(self, cause: str) -> None:
        with changing(self._resources.namespaces, self.namespace) as transaction:
            if (record := transaction.stored.job(self.id)) is not None:
                record.job.error = cause
                _finish(transaction, record, JOB_STATE_FAILED)
                transaction.changes.jobs.append(record)

    def _reflect(self, session: Session, force: bool) -> Draft | str:
        """The summary to store, or the reason why there is none."""
        if not session.turns:
            return "there are no turns to reflect on"
        current = session.summary
        draft = draft_summary(session)
        if draft is None:
            return "the turns say nothing to summarise"
        if current is not None and current.fingerprint == draft.record.fingerprint:
            return "the summary would be the same as it is"
        embed_drafts(self._resources, session.namespace, [draft])
        return draft


def _store(
    transaction: Transaction, record: JobRecord, session: Session, result: Draft | str
) -> None:
    if isinstance(result, str):
        if len(record.job.passed_over) < _MOST_LISTED:
            record.job.passed_over.append(PassedOver(session_id=session.id, reason=result))
        return
    admit_vectors(transaction.info, result, "summary")
    summary_id = result.record.memory.id
    transaction.put(result, transaction.stored.record_by_id(summary_id))
    if len(record.memory_ids) >= _MOST_LISTED:
        record.job.truncated = True
    elif summary_id not in record.memory_ids:
        record.memory_ids.append(summary_id)


def _finish(transaction: Transaction, record: JobRecord, state: JobState.ValueType) -> None:
    record.job.state = state
    record.job.finish_time.CopyFrom(timestamp_of(transaction.changes.micros))
