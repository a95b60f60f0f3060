"""Takes the namespaces that are moving to another model a step on, each in its turn."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from rearview_server.background import BackgroundLoop
from rearview_server.errors import CallError
from rearview_server.lifecycle.move import Move, MoveEndedError
from rearview_server.models.embedder import EmbedderError
from rearview_server.resources import Resources
from rearview_server.storage.changes import ChangeSet
from rearview_server.storage.reader import read_namespaces
from rearview_server.storage.records_pb2 import NamespaceRecord
from rearview_server.telemetry.redaction import namespace_hash

log = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30.0


@dataclass(slots=True)
class _Turn:
    move: Move
    due: float = 0.0
    pause: float = _FIRST_PAUSE_SECONDS


class Mover:
    def __init__(self, resources: Resources, exact_vectors: int) -> None:
        self.loop = BackgroundLoop("reembed", self._step)
        self._resources, self._exact_vectors = resources, exact_vectors
        self._lock = threading.Lock()
        self._turns: dict[str, _Turn] = {}
        for record in read_namespaces(resources.namespaces.database):
            self.take_up(record)

    def notice(self, changes: ChangeSet) -> None:
        if changes.drops_idle_vectors:
            self.take_up(changes.namespace)

    def take_up(self, record: NamespaceRecord) -> None:
        name = record.info.name
        if record.info.HasField("reembedding"):
            with self._lock:
                if name not in self._turns or not self._turns[name].move.is_that_of(record):
                    self._turns[name] = _Turn(Move(self._resources, record, self._exact_vectors))
                    self.loop.wake()

    def _step(self) -> float | None:
        with self._lock:
            if not self._turns:
                return None
            turn = min(self._turns.values(), key=lambda each: each.due)
        if (wait := turn.due - time.monotonic()) > 0:
            return wait
        # Set first, so that a namespace that raises gives way to the others.
        turn.due = time.monotonic() + _LONGEST_PAUSE_SECONDS
        try:
            turn.move.step(lambda: self.loop.stopping)
            turn.due, turn.pause = time.monotonic(), _FIRST_PAUSE_SECONDS
        except MoveEndedError:
            with self._lock:
                if self._turns[turn.move.name] is turn:
                    del self._turns[turn.move.name]
        except (EmbedderError, CallError) as error:
            if not self.loop.stopping:
                self._hold_up(turn, error)
        return 0

    def _hold_up(self, turn: _Turn, error: Exception) -> None:
        log.warning(
            "The move of namespace %s is held up: %s", namespace_hash(turn.move.name), error
        )
        turn.due = time.monotonic() + turn.pause
        turn.pause = min(2 * turn.pause, _LONGEST_PAUSE_SECONDS)
        with suppress(MoveEndedError, CallError):
            turn.move.report(str(error))
