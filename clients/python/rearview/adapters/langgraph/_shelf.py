"""Reads and writes the items of one Rearview namespace."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rearview import Client, Condition, InternalError, Memory, NotFoundError, StoredMemory
from rearview.adapters.langgraph import _records as records
from rearview.adapters.langgraph._records import IS_FURTHER_PART, IS_ITEM, Record, where

# The most ids in a filter, and a size that leaves a Write well within its limit.
_MAX_IDS = 256
_WRITE_BYTES = 4 * 1024 * 1024


@dataclass(frozen=True)
class Shelf:
    client: Client
    namespace: str

    def get(self, id: str) -> Record | None:
        note = self._note(id)
        return None if note is None else self.read(note)

    def notes(self, *conditions: Condition, page_size: int) -> Iterator[StoredMemory]:
        chosen = where(IS_ITEM, *conditions)
        return self.client.list(filter=chosen, page_size=page_size, namespace=self.namespace)

    def first_note(self) -> StoredMemory | None:
        return next(self.notes(page_size=1), None)

    def read(self, note: StoredMemory) -> Record | None:
        """None if the note is no item, or the item has been deleted since."""
        while count := records.part_count(note):
            parts = self._parts(records.written_with(note)) if count > 1 else []
            if len(parts) == count - 1:
                return records.decode(note, parts)
            # Another put has taken the parts away, unless someone deleted them.
            latest = self._note(note.id)
            if latest is None:
                return None
            if latest.metadata == note.metadata:
                raise InternalError(
                    f"a part of {note.id!r} in {self.namespace!r} was deleted from outside the "
                    "store: put the item again, or delete it"
                )
            note = latest
        return None

    def put(self, items: Iterable[list[Memory]]) -> None:
        for group in _in_writes(items):
            # Listed first, so that the parts of a put that overtakes this one are never among them.
            outdated = self._parts(records.belongs_to([str(item[0].id) for item in group]))
            memories = [memory for item in group for memory in item]
            self.client.write(memories, force=True, namespace=self.namespace)
            for ids in _in_runs([part.id for part in outdated]):
                self.client.delete(ids, namespace=self.namespace)

    def delete(self, ids: Sequence[str]) -> None:
        for run in _in_runs(ids):
            self.client.delete(filter=where(records.belongs_to(run)), namespace=self.namespace)

    def _note(self, id: str) -> StoredMemory | None:
        try:
            return self.client.get(id, namespace=self.namespace)
        except NotFoundError:
            return None

    def _parts(self, condition: Condition) -> list[StoredMemory]:
        chosen = where(IS_FURTHER_PART, condition)
        return list(self.client.list(filter=chosen, namespace=self.namespace))


def _in_runs(ids: Sequence[str]) -> list[Sequence[str]]:
    return [ids[start : start + _MAX_IDS] for start in range(0, len(ids), _MAX_IDS)]


def _in_writes(items: Iterable[list[Memory]]) -> Iterator[list[list[Memory]]]:
    """An item's parts stay in one Write, so it is stored whole or not at all."""
    group: list[list[Memory]] = []
    total = 0
    for item in items:
        size = sum(map(records.size_of, item))
        if group and (len(group) == _MAX_IDS or total + size > _WRITE_BYTES):
            yield group
            group, total = [], 0
        group.append(item)
        total += size
    if group:
        yield group
