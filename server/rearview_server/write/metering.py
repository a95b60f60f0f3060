"""Calls the LLM on a namespace's account."""

import threading
from collections import Counter

from rearview.v1.admin_service_pb2 import LlmUsage
from rearview_server.clock import MICROS_PER_DAY, MICROS_PER_SECOND, now_micros
from rearview_server.errors import quote
from rearview_server.models.llm import Completion, LlmError, Prompt
from rearview_server.resources import Resources
from rearview_server.storage.records_pb2 import NamespaceRecord
from rearview_server.telemetry.model_use import MODEL_USE
from rearview_server.text.token_count import estimate_tokens
from rearview_server.write.transaction import changing

# The tokens of calls in progress, by incarnation, so that calls made at once share one budget.
_reserved: Counter[bytes] = Counter()
_reserving = threading.Lock()


class BudgetSpentError(LlmError):
    """No call was made."""


def llm_usage_of(record: NamespaceRecord, micros: int) -> LlmUsage:
    usage, is_today = record.info.llm_usage, record.llm_usage_day == micros // MICROS_PER_DAY
    return LlmUsage(total_tokens=usage.total_tokens, tokens_today=usage.tokens_today * is_today)


def may_use_llm(resources: Resources, namespace: str) -> bool:
    """Whether there is an LLM, and the namespace lets its text go there."""
    record = resources.namespaces.open(namespace).record or NamespaceRecord()
    return resources.llm is not None and resources.policy(record.info).llm_daily_tokens > 0


class MeteredLlm:
    """For a namespace that exists. Call it with no lock held."""

    def __init__(self, resources: Resources, namespace: str) -> None:
        self.tokens_used = 0
        self._resources = resources
        self._namespace = namespace

    def complete(self, prompt: Prompt) -> Completion:
        assert self._resources.llm is not None
        expected = sum(estimate_tokens(message.text) for message in prompt.messages)
        incarnation = self._reserve(expected)
        spent = 0
        try:
            completion = self._resources.llm.complete(prompt)
            spent = completion.tokens
            return completion
        except LlmError as error:
            spent = error.tokens
            raise
        finally:
            try:
                self._charge(incarnation, spent)
            finally:
                with _reserving:
                    _reserved[incarnation] -= expected
                    if not _reserved[incarnation]:
                        del _reserved[incarnation]

    def _reserve(self, tokens: int) -> bytes:
        if self._resources.namespaces.is_cut_off:  # As in a stale search that is to be rewritten.
            raise LlmError("The LLM's tokens cannot be counted while the database is away.")
        with _reserving:
            record, now = self._resources.namespaces.open(self._namespace).record, now_micros()
            if record is None:
                raise LlmError(f"The namespace {quote(self._namespace)} was deleted.")
            budget = self._resources.policy(record.info).llm_daily_tokens
            used = llm_usage_of(record, now).tokens_today + _reserved[record.incarnation]
            if used + tokens > budget:
                MODEL_USE.llm_requests["over_budget"] += 1
                raise BudgetSpentError(
                    f"The namespace has used {used:,} of its budget of {budget:,} LLM tokens for"
                    f" today, and this request needs about {tokens:,}. Raise llm_daily_tokens, or"
                    " wait for midnight, UTC.",
                    retry_after_seconds=(MICROS_PER_DAY - now % MICROS_PER_DAY) / MICROS_PER_SECOND,
                )
            _reserved[record.incarnation] += tokens
            return record.incarnation

    def _charge(self, incarnation: bytes, tokens: int) -> None:
        if not tokens:
            return
        self.tokens_used += tokens
        with changing(self._resources.namespaces, self._namespace, syncs=False) as transaction:
            record, now = transaction.changes.namespace, transaction.changes.micros
            if record.incarnation == incarnation:
                usage = llm_usage_of(record, now)
                record.info.llm_usage.total_tokens = usage.total_tokens + tokens
                record.info.llm_usage.tokens_today = usage.tokens_today + tokens
                record.llm_usage_day = now // MICROS_PER_DAY
                transaction.changes.keeps_accounts = True
