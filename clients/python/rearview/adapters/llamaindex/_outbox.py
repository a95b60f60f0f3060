"""Stores each message once, in order, even if a put fails or is repeated."""

import threading
import uuid
import weakref
from collections import Counter, deque
from collections.abc import Sequence

from llama_index.core.base.llms.types import ChatMessage

from rearview import Client, InvalidArgumentError, Memory
from rearview.adapters._text import pieces
from rearview.adapters.llamaindex._messages import role_of, text_of

# Together these keep a Write within the server's limits.
_TURN_BYTES = 128 * 1024
_TURNS_IN_A_WRITE = 100

# A message has no id, and its words may be said again, so a retry is known by the object. Its
# additional_kwargs are no place for a mark, since they are sent on to the LLM.
_marks: dict[int, uuid.UUID] = {}


def turns_of(messages: Sequence[ChatMessage], block_name: str) -> list[Memory]:
    turns = []
    times: Counter[int] = Counter()
    for message in messages:
        times[id(message)] += 1
        session_id = message.additional_kwargs.get("session_id")
        role = role_of(message)
        for number, text in enumerate(pieces(text_of(message, block_name), _TURN_BYTES)):
            content = repr((session_id, role, times[id(message)], number, text))
            turn_id = uuid.uuid5(_mark_of(message), content).hex
            if text.strip():
                turns.append(
                    Memory(text, id=turn_id, kind="turn", role=role, session_id=session_id)
                )
    return turns


def _mark_of(message: ChatMessage) -> uuid.UUID:
    if id(message) not in _marks:
        weakref.finalize(message, _marks.pop, id(message), None)
    return _marks.setdefault(id(message), uuid.uuid4())


class Outbox:
    """Memory flushes a message only once, so a turn that could not be stored waits here."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: deque[tuple[str | None, Sequence[Memory]]] = deque()

    def send(self, client: Client, namespace: str | None, turns: Sequence[Memory]) -> None:
        with self._lock:
            for start in range(0, len(turns), _TURNS_IN_A_WRITE):
                self._waiting.append((namespace, turns[start : start + _TURNS_IN_A_WRITE]))
            while self._waiting:
                destination, batch = self._waiting[0]
                try:
                    client.write(batch, namespace=destination)
                except InvalidArgumentError:
                    # It would be refused again, and hold up every later turn.
                    self._waiting.popleft()
                    raise
                self._waiting.popleft()
