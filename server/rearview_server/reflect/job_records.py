"""What a job stores about itself: what it made, how it ended, and when it is to be redone."""

from collections.abc import Iterable

from rearview.v1.job_pb2 import JOB_STATE_FAILED, JOB_STATE_SUCCEEDED, PassedOver
from rearview_server.clock import MICROS_PER_DAY, MICROS_PER_SECOND, timestamp_of
from rearview_server.models.llm import LlmError
from rearview_server.resources import LlmJobRules
from rearview_server.storage.records_pb2 import JobRecord, SessionRecord
from rearview_server.write.metering import BudgetSpentError
from rearview_server.write.transaction import Transaction

_MOST_LISTED = 1000
_MOST_UNREPORTED = 200
_BACKOFF = 6


def report_made(record: JobRecord, memory_ids: Iterable[str]) -> None:
    listed = list(dict.fromkeys([*record.memory_ids, *memory_ids]))
    record.memory_ids[:] = listed[:_MOST_LISTED]
    record.job.truncated |= len(listed) > _MOST_LISTED


def hand_over(record: JobRecord, session: SessionRecord, memory_ids: list[str]) -> list[str]:
    """Nobody waits for an automatic job, so the next one that is asked for lists its work too."""
    unreported = list(dict.fromkeys([*session.unreported_ids, *memory_ids]))
    session.unreported_ids[:] = unreported[-_MOST_UNREPORTED:] if record.job.automatic else []
    return memory_ids if record.job.automatic else unreported


def report_passed_over(record: JobRecord, session_id: str, items: Iterable[PassedOver]) -> None:
    for item in items:
        item.session_id = session_id
        if len(record.job.passed_over) < _MOST_LISTED and item not in record.job.passed_over:
            record.job.passed_over.append(item)


def finish(transaction: Transaction, record: JobRecord, error: str = "") -> None:
    job = record.job
    job.state, job.error = JOB_STATE_FAILED if error else JOB_STATE_SUCCEEDED, error
    job.finish_time.CopyFrom(transaction.now)
    job.ClearField("retry_time")
    record.calling = False


def finish_for_now(
    transaction: Transaction, record: JobRecord, error: LlmError, rules: LlmJobRules
) -> None:
    """Fails the job, and sets it to be redone if it has attempts left."""
    job = record.job
    # A spent budget is no fault of the LLM, unless a new day has not mended it.
    was_waiting = job.HasField("retry_time") and not job.failed_attempts
    if not isinstance(error, BudgetSpentError) or was_waiting or job.failed_attempts:
        job.failed_attempts += 1
    is_given_up = job.failed_attempts >= rules.max_attempts
    outlook = "No attempts are left." if is_given_up else "The job will be redone."
    finish(transaction, record, f"{error} The rules stood in. {outlook}")
    if not is_given_up:
        pause = rules.retry_seconds * _BACKOFF ** max(job.failed_attempts - 1, 0)
        micros = min(max(pause, error.retry_after_seconds) * MICROS_PER_SECOND, MICROS_PER_DAY)
        job.retry_time.CopyFrom(timestamp_of(transaction.changes.micros + int(micros)))
