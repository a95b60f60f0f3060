"""A namespace's past: earlier versions, the change log, receipts and finished jobs.

It grows with all that has ever been done, and no search reads it. So a node of a cluster leaves it
in PostgreSQL.
"""

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Protocol

from rearview_server.storage import keys


class Past(Protocol):
    """`name` is that of the namespace whose keys these are. In a cluster, a read may see changes
    that the node's copy has yet to get."""

    def get(self, name: str, key: bytes) -> bytes | None: ...

    def scan(self, name: str, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """In order of key."""

    def numbered_below(self, name: str, prefix: bytes, number: int) -> Iterator[bytes]:
        """The values of the keys that are the prefix and a lower number, from the highest."""


class LocalPast:
    def __init__(
        self,
        get: Callable[[bytes], bytes | None],
        scan: Callable[[bytes, bytes], Iterator[tuple[bytes, bytes]]],
    ) -> None:
        self._get, self._scan = get, scan

    def get(self, name: str, key: bytes) -> bytes | None:
        return self._get(key)

    def scan(self, name: str, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        return self._scan(prefix, start)

    def numbered_below(self, name: str, prefix: bytes, number: int) -> Iterator[bytes]:
        number -= 1
        while number > 0 and (value := self._get(prefix + keys.pack(number))) is not None:
            yield value
            number -= 1
        if number > 0:  # A gap, which in an imported memory may be of any width.
            stored = (keys.unpack(key) for key, _ in self._scan(prefix, b""))
            below = reversed(list(takewhile(number.__gt__, stored)))
            yield from filter(None, (self._get(prefix + keys.pack(it)) for it in below))
