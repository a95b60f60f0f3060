"""The word codes of recently searched passages. The store holds them all."""

from collections.abc import Callable

_MOST_BYTES = 16 * 1024 * 1024
_REPORTED_STEP_BYTES = 32 * 1024
_BYTES_PER_ENTRY = 130


class CodeCache:
    """Readers fill it side by side. A passage's codes never change, so a race does no harm."""

    def __init__(self) -> None:
        self.nbytes = 0
        self._reported_bytes = 0
        self._by_passage: dict[int, bytes] = {}

    def has_grown(self) -> bool:
        """Whether it has grown enough, since this was last so, to be weighed again."""
        if abs(self.nbytes - self._reported_bytes) < _REPORTED_STEP_BYTES:
            return False
        self._reported_bytes = self.nbytes
        return True

    def get(self, passages: list[int], read: Callable[[list[int]], list[bytes]]) -> list[bytes]:
        known = self._by_passage
        if missing := [passage for passage in passages if passage not in known]:
            found = read(missing)
            known.update(zip(missing, found, strict=True))
            self.nbytes += sum(map(len, found)) + _BYTES_PER_ENTRY * len(found)
            if self.nbytes > _MOST_BYTES:
                self.nbytes, self._by_passage = 0, {}
        return [known[passage] for passage in passages]
