"""Starts Reflect jobs: when asked to, or when a session has enough new turns."""

from collections import defaultdict
from collections.abc import Collection

from rearview.v1.admin_service_pb2 import NamespaceSettings
from rearview.v1.job_pb2 import JOB_STATE_PENDING
from rearview.v1.memory_pb2 import KIND_TURN, ROLE_SYSTEM, Memory
from rearview_server.index.traits import is_by_user
from rearview_server.storage.records_pb2 import JobRecord, SessionRecord
from rearview_server.text.token_count import estimate_tokens
from rearview_server.write.transaction import Transaction, new_id


def start_job(
    transaction: Transaction, session_id: str, *, force: bool = False, automatic: bool = False
) -> str:
    """With no session, a job that is asked for takes them all."""
    record = JobRecord(force=force)
    job = record.job
    job.id, job.state = new_id(), JOB_STATE_PENDING
    job.session_id, job.automatic = session_id, automatic
    job.create_time.CopyFrom(transaction.now)
    transaction.changes.jobs.append(record)
    if session_id or automatic:
        session = transaction.ledger.session(session_id)
        session.last_job_id, session.new_user_turns, session.new_tokens = job.id, 0, 0
        transaction.ledger.set_session(session_id, session)
    return job.id


def start_due_jobs(
    transaction: Transaction, policy: NamespaceSettings, but_for: Collection[str]
) -> list[str]:
    """Counts the transaction's new turns, and returns the ids of the jobs that they start."""
    turns: defaultdict[str, list[Memory]] = defaultdict(list)
    for put in transaction.changes.puts:
        memory = put.record.memory
        if put.previous is None and memory.kind == KIND_TURN and memory.role != ROLE_SYSTEM:
            turns[memory.session_id].append(memory)
    started = []
    for session_id in (each for each in turns if each not in but_for):
        session = transaction.ledger.session(session_id)
        session.new_user_turns += sum(map(is_by_user, turns[session_id]))
        session.new_tokens += sum(estimate_tokens(turn.text) for turn in turns[session_id])
        transaction.ledger.set_session(session_id, session)
        if is_due(session, policy):
            last = transaction.stored.job(session.last_job_id)
            if last is None or last.job.HasField("finish_time"):
                started.append(start_job(transaction, session_id, automatic=True))
    return started


def is_due(session: SessionRecord, policy: NamespaceSettings) -> bool:
    return (
        0 < policy.reflect_every_turns <= session.new_user_turns
        or 0 < policy.reflect_every_tokens <= session.new_tokens
    )
