"""Notes which memories are retrieved. A search only touches memory: the store hears later."""

import threading
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from rearview_server.clock import now_micros
from rearview_server.index.namespaces import IndexedView, View
from rearview_server.storage.ledger import Ledger, Use

Owner = tuple[str, bytes]
"""A namespace's name and incarnation."""


def combined(one: Use, other: Use) -> Use:
    return Use(max(one.micros, other.micros), one.times + other.times)


class _Unsaved(NamedTuple):
    """By sequence."""

    micros: dict[int, int]
    times: dict[int, int]

    def use(self, sequence: int) -> Use:
        return Use(self.micros.get(sequence, 0), self.times.get(sequence, 0))


class Uses:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._unsaved: dict[Owner, _Unsaved] = {}

    def note(self, view: IndexedView, sequences: Sequence[int]) -> None:
        now, owner = now_micros(), owner_of(view)
        view.index.mark_retrieved_now(sequences, now)
        with self._lock:
            if owner not in self._unsaved:
                self._unsaved[owner] = _Unsaved({}, {})
            micros, times = self._unsaved[owner]
            for sequence in sequences:
                micros[sequence] = now
                times[sequence] = times.get(sequence, 0) + 1

    def of(self, view: View, sequence: int) -> Use:
        with self._lock:
            unsaved = self._unsaved.get(owner_of(view), _Unsaved({}, {})).use(sequence)
        return combined(Ledger(view.stored).use(sequence), unsaved)

    def owners(self) -> list[Owner]:
        with self._lock:
            return list(self._unsaved)

    def count(self, owner: Owner) -> int:
        with self._lock:
            return len(self._unsaved[owner].times) if owner in self._unsaved else 0

    def take(self, owner: Owner, most: int) -> dict[int, Use]:
        """Those that have waited longest."""
        with self._lock:
            micros, times = self._unsaved.get(owner, ({}, {}))
            taken = {it: Use(micros.pop(it), times.pop(it)) for it in list(islice(times, most))}
            if not times:
                self._unsaved.pop(owner, None)
            return taken


def owner_of(view: View) -> Owner:
    return view.record.info.name, view.record.incarnation
