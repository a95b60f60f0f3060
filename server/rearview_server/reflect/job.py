"""One Reflect job: a pass by the rules over its sessions, and then one by the LLM if there is one.

Each step reads a stretch of a session, and commits what it learned together with its progress.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from rearview.v1.job_pb2 import PassedOver
from rearview.v1.memory_pb2 import REFLECTOR_LLM, REFLECTOR_RULES
from rearview_server.clock import micros_of
from rearview_server.index.namespaces import IndexedView
from rearview_server.models.llm import LlmError
from rearview_server.reflect import job_records
from rearview_server.reflect.exchanges import as_meant, find_disowned
from rearview_server.reflect.learning import Learning
from rearview_server.reflect.llm.reflector import LlmReflector
from rearview_server.reflect.patterns import Induction
from rearview_server.reflect.reflector import Reflection, Window
from rearview_server.reflect.rules.reflector import RulesReflector
from rearview_server.reflect.sessions import Reach, Stretch, advance, read_stretch, session_ids
from rearview_server.resources import Resources
from rearview_server.storage.ledger import Ledger
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import Cursor, JobRecord
from rearview_server.write.jobs import is_due, start_job
from rearview_server.write.metering import MeteredLlm, may_use_llm
from rearview_server.write.tracing import trace_reflection
from rearview_server.write.transaction import Transaction, changing

_RULES_REACH = Reach(unread=(200, 20_000), earlier=(200, 20_000), rereads_summary_sources=True)
_MOST_TURNS_FOR_LLM, _EARLIER_TURNS_FOR_LLM = 60, 12
_STALE_ANSWERS_FORGIVEN = 2


class _GoneError(Exception):
    """The job's namespace was deleted, or its work has passed to another node."""


class _OvertakenError(Exception):
    """The stored job is not as this worker left it. It has been taken up from there."""


class ReflectJob:
    """After a restart it goes through its sessions again, and finds those that it had done read."""

    def __init__(self, resources: Resources, namespace: str, record: JobRecord) -> None:
        self.namespace = namespace
        self.has_started = self.is_gone = False
        self._resources = resources
        self._start_from(record)

    def _start_from(self, record: JobRecord) -> None:
        self.record = JobRecord()
        """As last stored. Only the job changes it."""
        self.record.CopyFrom(record)
        self._stale_answers = 0
        self._sessions: deque[str | None] | None = None
        self._forced = Cursor()
        """How far a job with `force` has read the present session again."""

    @property
    def has_ended(self) -> bool:
        job = self.record.job
        return self.is_gone or (job.HasField("finish_time") and not job.HasField("retry_time"))

    @property
    def due_micros(self) -> int:
        return micros_of(self.record.job.retry_time)

    def step(self) -> None:
        self.has_started = True
        with self._while_ours():
            if not self._resources.namespaces.is_worker_for(self.namespace):
                raise _GoneError
            if self.record.rules_done and self._is_llm_left_out():
                self._end(self.record.job.error.replace("will be redone", "was not redone"))
            elif self.record.calling:
                self._fail_for_now(LlmError("The server stopped while the LLM was at work."))
            elif self._sessions is None or self._sessions:
                self._reflect_on_a_stretch()
            elif induction := Induction(self._resources, self.namespace):
                self._store_patterns(induction)
            else:
                self._end_pass()

    def fail(self, cause: str) -> None:
        with self._while_ours():
            self._end(cause)

    @contextmanager
    def _while_ours(self) -> Iterator[None]:
        try:
            yield
        except _GoneError:
            self.is_gone = True
        except _OvertakenError:
            self.is_gone = self.has_ended

    def _is_llm_left_out(self) -> bool:
        """It may have been turned off, or a later job of the session may have taken over."""
        job = self.record.job
        if not may_use_llm(self._resources, self.namespace):
            return True
        if not (job.HasField("retry_time") and job.session_id) or self.record.force:
            return False
        with self._resources.namespaces.reading(self.namespace) as view:
            return view is None or Ledger(view.stored).session(job.session_id).last_job_id != job.id

    def _reflect_on_a_stretch(self) -> None:
        stretch = self._read()
        by = REFLECTOR_LLM if self.record.rules_done else REFLECTOR_RULES
        disowned = find_disowned(stretch.window)
        window = as_meant(stretch.window, disowned)
        if by == REFLECTOR_RULES:
            reflection = RulesReflector().reflect(window)
        elif not stretch.unread:
            self._move_on(stretch)
            return
        elif (answer := self._ask_llm(stretch, window)) is None:
            return
        else:
            reflection = answer
        learning = Learning(self._resources, self.record, stretch, reflection, disowned, by)
        with self._changing() as (transaction, record):
            record.calling = False
            if holds := stretch.still_holds(transaction):  # If not, the next step reads it again.
                self._store(transaction, record, stretch, learning)
        if holds:
            self._move_on(stretch)
        elif by == REFLECTOR_LLM:
            self._stale_answers += 1
            if self._stale_answers > _STALE_ANSWERS_FORGIVEN:
                self._fail_for_now(LlmError("The turns kept changing while the LLM read them."))

    def _read(self) -> Stretch:
        record = self.record
        with self._resources.namespaces.searching(self.namespace) as views:
            if not views:
                raise _GoneError
            view = views[0]
            self._check_is_ours(view.stored)
            record.last_sequence = record.last_sequence or view.record.last_sequence
            if self._sessions is None:
                self._sessions = deque(self._sessions_in(view))
            session = Ledger(view.stored).session(self._sessions[0])
            cursor = session.llm if record.rules_done else session.rules
            return read_stretch(
                view,
                self._sessions[0],
                session,
                self._forced if record.force else cursor,
                record.last_sequence,
                self._llm_reach() if record.rules_done else _RULES_REACH,
                self._resources.policy(view.record.info),
            )

    def _sessions_in(self, view: IndexedView) -> list[str | None]:
        job, ledger = self.record.job, Ledger(view.stored)
        if job.session_id or job.automatic:
            return [job.session_id]
        # Those that the LLM cannot manage must not use up the attempts of the others.
        return sorted(session_ids(view), key=lambda it: ledger.session(it).llm.bad_answers) or [""]

    def _llm_reach(self) -> Reach:
        tokens = self._resources.llm_jobs.window_tokens
        unread, earlier = (
            (_MOST_TURNS_FOR_LLM, 3 * tokens // 4),
            (_EARLIER_TURNS_FOR_LLM, tokens // 4),
        )
        return Reach(unread, earlier, rereads_summary_sources=False)

    def _ask_llm(self, stretch: Stretch, window: Window) -> Reflection | None:
        # Stored first, so that an attempt counts even if the server dies in it.
        with self._changing(syncs=True) as (_, record):
            record.calling = True
        llm = MeteredLlm(self._resources, self.namespace)
        try:
            reflector = LlmReflector(llm, self._resources.llm_jobs.window_tokens)
            reflection = reflector.reflect(window)
        except LlmError as error:
            self.record.job.tokens_used += llm.tokens_used
            self._fail_for_now(error, stretch if llm.tokens_used else None)
            return None
        self.record.job.tokens_used += llm.tokens_used
        return reflection

    def _store(
        self, transaction: Transaction, record: JobRecord, stretch: Stretch, learning: Learning
    ) -> None:
        made = learning.store(transaction)
        session = transaction.ledger.session(stretch.session_id)
        advance(session.llm if record.rules_done else session.rules, stretch)
        if not record.rules_done:
            session.tokens_read += stretch.fresh_tokens
            session.summary_max_tokens = stretch.window.summary_limit
        made = job_records.hand_over(record, session, made)
        transaction.ledger.set_session(stretch.session_id, session)
        job_records.report_made(record, made)
        passed_over = learning.passed_over
        if not (made or passed_over or record.rules_done) and stretch.is_last:
            passed_over = [PassedOver(reason=_why_nothing(stretch))]
        job_records.report_passed_over(record, stretch.session_id or "", passed_over)
        # A job over many unchanged sessions must not flood the trace with that news.
        news = passed_over if stretch.unread else learning.passed_over
        tracer = self._resources.tracer
        trace_reflection(tracer, transaction, record.job.id, stretch.session_id or "", news)

    def _move_on(self, stretch: Stretch) -> None:
        assert self._sessions is not None
        advance(self._forced, stretch)
        if stretch.is_last:
            self._sessions.popleft()
            self._forced.Clear()

    def _store_patterns(self, induction: Induction) -> None:
        with self._changing() as (transaction, record):
            made = induction.store(transaction)
            if record.job.automatic:
                session = transaction.ledger.session(record.job.session_id)
                job_records.hand_over(record, session, made)
                transaction.ledger.set_session(record.job.session_id, session)
            job_records.report_made(record, made)
            job = record.job
            trace_reflection(self._resources.tracer, transaction, job.id, job.session_id)

    def _end_pass(self) -> None:
        if self.record.rules_done or not may_use_llm(self._resources, self.namespace):
            self._end()
            return
        with self._changing() as (_, record):
            record.rules_done = True
        self._sessions = None

    def _end(self, error: str = "") -> None:
        with self._changing() as (transaction, record):
            job_records.finish(transaction, record, error)
            self._start_next_if_due(transaction)

    def _fail_for_now(self, error: LlmError, badly_answered: Stretch | None = None) -> None:
        rules = self._resources.llm_jobs
        with self._changing() as (transaction, record):
            job_records.finish_for_now(transaction, record, error, rules)
            if badly_answered is not None:
                session = transaction.ledger.session(badly_answered.session_id)
                session.llm.bad_answers += 1
                # A stretch that the LLM cannot manage must not hold up the later ones for ever.
                if session.llm.bad_answers >= rules.max_attempts and not badly_answered.is_last:
                    advance(session.llm, badly_answered)
                transaction.ledger.set_session(badly_answered.session_id, session)
            self._start_next_if_due(transaction)
        if self._sessions and not self.record.force:
            self._sessions.rotate(-1)

    def _start_next_if_due(self, transaction: Transaction) -> None:
        """Turns that came while this job was pending have started none."""
        job = self.record.job
        session = transaction.ledger.session(job.session_id)
        policy = self._resources.policy(transaction.info)
        if session.last_job_id == job.id and is_due(session, policy):
            start_job(transaction, job.session_id, automatic=True)

    @contextmanager
    def _changing(self, syncs: bool = False) -> Iterator[tuple[Transaction, JobRecord]]:
        """What a crash takes with an unsynced step is done again, and GetJob syncs an ending."""
        record = JobRecord()
        record.CopyFrom(self.record)
        with changing(self._resources.namespaces, self.namespace, syncs) as transaction:
            self._check_is_ours(transaction.stored)
            yield transaction, record
            record.commit_count += 1
            transaction.changes.jobs.append(record)
        self.record = record

    def _check_is_ours(self, stored: NamespaceReader) -> None:
        """So that each step commits once, though a worker that seemed dead may wake."""
        record = stored.job(self.record.job.id)
        if record is None or not self._resources.namespaces.is_worker_for(self.namespace):
            raise _GoneError
        if record.commit_count != self.record.commit_count:
            self._start_from(record)
            raise _OvertakenError


def _why_nothing(stretch: Stretch) -> str:
    if stretch.unread:
        return "nothing in it is new, or worth keeping"
    if stretch.window.turns or stretch.session_id is None:
        return "nothing has changed since it was last reflected on"
    return "there are no turns to reflect on"
