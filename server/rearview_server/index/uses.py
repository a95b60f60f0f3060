"""Notes which memories are retrieved. A search only touches memory: the store hears later."""

import threading
from collections.abc import Sequence

from rearview_server.clock import now_micros
from rearview_server.index.namespaces import IndexedView, View
from rearview_server.storage.ledger import Ledger, Use

Owner = tuple[str, bytes]
"""A namespace's name and incarnation."""


def combined(one: Use, other: Use) -> Use:
    return Use(max(one.micros, other.micros), one.times + other.times)


class Uses:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._unsaved: dict[Owner, dict[int, Use]] = {}

    def note(self, view: IndexedView, sequences: Sequence[int]) -> None:
        now = now_micros()
        view.index.mark_retrieved(view.index.rows_of(sequences), now)
        with self._lock:
            unsaved = self._unsaved.setdefault(owner_of(view), {})
            for sequence in sequences:
                earlier = unsaved.get(sequence)
                unsaved[sequence] = Use(now, 1 if earlier is None else earlier.times + 1)

    def of(self, view: View, sequence: int) -> Use:
        with self._lock:
            unsaved = self._unsaved.get(owner_of(view), {}).get(sequence, Use())
        return combined(Ledger(view.stored).use(sequence), unsaved)

    def owners(self) -> list[Owner]:
        with self._lock:
            return list(self._unsaved)

    def take(self, owner: Owner) -> dict[int, Use]:
        with self._lock:
            return self._unsaved.pop(owner, {})


def owner_of(view: View) -> Owner:
    return view.record.info.name, view.record.incarnation
