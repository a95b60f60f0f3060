"""What searches have lately read from the store, by passage. A passage never changes."""

from collections.abc import Callable
from typing import Generic, TypeVar

_Item = TypeVar("_Item")

_MOST_BYTES = 16 * 1024 * 1024
_BYTES_PER_ENTRY = 200


class PassageCache(Generic[_Item]):
    """Readers fill it side by side, and a race does no harm. When it is full, it starts again."""

    def __init__(self, size_of: Callable[[_Item], int]) -> None:
        self.nbytes = 0
        self._size_of = size_of
        self.known: dict[int, _Item] = {}

    def get(self, passages: list[int], read: Callable[[list[int]], list[_Item]]) -> list[_Item]:
        known = self.known
        try:
            return [known[passage] for passage in passages]
        except KeyError:
            missing = [passage for passage in passages if passage not in known]
        found = dict(zip(missing, read(missing), strict=True))
        for passage, item in found.items():
            self.keep(passage, item)
        return [found[it] if it in found else known[it] for it in passages]

    def keep(self, passage: int, item: _Item) -> _Item:
        size = self._size_of(item) + _BYTES_PER_ENTRY
        if self.nbytes + size > _MOST_BYTES:
            self.nbytes, self.known = 0, {}
        self.nbytes += size
        self.known[passage] = item
        return item
