"""Stores the two turns of a Chat, each once, however often the call is retried.

The receipt holds ids and counts. Text is read from the memories, so that it ends with them.
"""

from collections.abc import Callable, Iterator

from rearview.v1.context_pb2 import ChatRequest, ChatResponse, ContextMemory
from rearview.v1.errors_pb2 import ERROR_REASON_VERSION_CONFLICT
from rearview.v1.memory_pb2 import KIND_TURN, ROLE_ASSISTANT, ROLE_USER, Memory
from rearview_server.errors import CallError, memory_not_found, namespace_not_found
from rearview_server.resources import Resources
from rearview_server.storage.reader import NamespaceReader
from rearview_server.storage.records_pb2 import MemoryRecord
from rearview_server.write.idempotency import Attempt
from rearview_server.write.intake import Intake
from rearview_server.write.jobs import start_due_jobs
from rearview_server.write.transaction import Transaction, changing, new_id


class Exchange:
    def __init__(self, resources: Resources, request: ChatRequest) -> None:
        self.receipt = ChatResponse()
        self._resources = resources
        self._request = request
        self._attempt = Attempt.of(request, request.idempotency_key)
        self._incarnation = b""

    def store_question(self) -> None:
        """On a retry it stores nothing, and the receipt says how far the first call came."""
        request = self._request
        session_id = request.session_id or new_id()
        turn = Memory(text=request.text, role=ROLE_USER, speaker=request.speaker)
        intake = self._prepared(turn, session_id, self._attempt)
        with changing(self._resources.namespaces, request.namespace) as transaction:
            self._incarnation = transaction.changes.namespace.incarnation
            if earlier := self._attempt.earlier_reply(transaction.stored, ChatResponse):
                self.receipt = earlier
                return
            turn_id = self._store(intake, transaction)
            self.receipt = ChatResponse(session_id=session_id, user_turn_id=turn_id)
            self.receipt.warnings.extend(intake.warnings)
            transaction.remember(self._attempt, self.receipt)

    def question(self) -> MemoryRecord:
        """Fails if it has been deleted."""
        with self._resources.namespaces.reading(self._request.namespace) as view:
            if view is None:
                raise namespace_not_found(self._request.namespace)
            return self._turn(view.stored, view.record.incarnation, self.receipt.user_turn_id)

    def store_answer(
        self, text: str, citations: list[ContextMemory], is_stale: Callable[[], bool]
    ) -> None:
        """`is_stale` tells whether a purge may have taken what the answer was made from."""
        request, receipt = self._request, self.receipt
        turn = Memory(text=text, role=ROLE_ASSISTANT, speaker=request.assistant_name)
        for citation in self._still_stored(citations):
            citation.memory.CopyFrom(Memory(id=citation.memory.id))
            receipt.citations.append(citation)
            if citation.namespace == request.namespace:
                turn.source_ids.append(citation.memory.id)
        intake = self._prepared(turn, receipt.session_id, Attempt())
        intake.meets_quota = False  # Its question did, and the LLM has been paid.
        with changing(self._resources.namespaces, request.namespace) as transaction:
            # An answer would bring back what was deleted while the LLM was writing it.
            self._turn(
                transaction.stored, transaction.changes.namespace.incarnation, receipt.user_turn_id
            )
            earlier = self._attempt.earlier_reply(transaction.stored, ChatResponse)
            if earlier is not None and earlier.assistant_turn_id:  # By a retry on another node.
                self.receipt = earlier
                return
            if is_stale():
                raise CallError(
                    ERROR_REASON_VERSION_CONFLICT,
                    "memories were purged while the LLM was answering, so its answer was dropped."
                    " Retry under the same idempotency_key, which does not store the turn again",
                )
            receipt.assistant_turn_id = self._store(intake, transaction)
            receipt.warnings.extend([it for it in intake.warnings if it not in receipt.warnings])
            transaction.remember(self._attempt, receipt)

    def answer(self) -> str:
        """As it was first stored."""
        with self._resources.namespaces.reading(self._request.namespace) as view:
            if view is None:
                raise namespace_not_found(self._request.namespace)
            turn = self._turn(view.stored, view.record.incarnation, self.receipt.assistant_turn_id)
            return next(view.stored.history(turn.sequence, 2), turn.memory).text

    def citations(self) -> Iterator[ContextMemory]:
        return self._still_stored(list(self.receipt.citations))

    def _still_stored(self, citations: list[ContextMemory]) -> Iterator[ContextMemory]:
        for citation in citations:
            with self._resources.namespaces.reading(citation.namespace) as view:
                record = view.stored.record_by_id(citation.memory.id) if view else None
            if record is not None:
                fresh = ContextMemory()
                fresh.CopyFrom(citation)
                fresh.memory.CopyFrom(record.memory)
                yield fresh

    def _prepared(self, turn: Memory, session_id: str, attempt: Attempt) -> Intake:
        turn.kind, turn.session_id = KIND_TURN, session_id
        intake = Intake(self._resources, "turns", [turn], self._request.time_zone)
        intake.prepare(self._request.namespace, attempt)
        return intake

    def _store(self, intake: Intake, transaction: Transaction) -> str:
        [result] = intake.store(transaction)
        start_due_jobs(transaction, self._resources.policy(transaction.info), but_for=())
        return result.id

    def _turn(self, stored: NamespaceReader, incarnation: bytes, turn_id: str) -> MemoryRecord:
        if incarnation != self._incarnation:
            raise namespace_not_found(self._request.namespace)
        if (record := stored.record_by_id(turn_id)) is None:
            raise memory_not_found(self._request.namespace, turn_id)
        return record
