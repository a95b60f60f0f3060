"""A cluster's table of the past."""

import heapq
from collections.abc import Generator, Iterator
from itertools import groupby
from operator import itemgetter

from rearview_server.storage import keys
from rearview_server.storage.past import Past
from rearview_server.storage.postgres.link import Link
from rearview_server.storage.postgres.session import Row, Session

# Most scans want a row or two, and a row may be a megabyte.
_FIRST_PAGE, _LARGEST_PAGE = 4, 256
_WITHIN = """
    SELECT key, value FROM rearview.past
    WHERE namespace = %(namespace)s AND key >= %(start)s AND key < %(end)s
"""


class SharedPast:
    def __init__(self, link: Link, copy: Past) -> None:
        """The node's `copy` has the jobs that were unfinished then, and is asked first."""
        self._link, self._copy = link, copy

    def get(self, name: str, key: bytes) -> bytes | None:
        if keys.is_job(key) and (value := self._copy.get(name, key)) is not None:
            return value
        rows = self._link.run(
            "SELECT value FROM rearview.past WHERE namespace = %(namespace)s AND key = %(key)s",
            {"namespace": keys.name_digest(name), "key": key},
        )
        return rows[0][0] if rows else None

    def scan(self, name: str, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        shared = self._pages(name, start or prefix, keys.span(prefix)[1], descending=False)
        if not keys.is_job(prefix):
            return shared
        both = heapq.merge(self._copy.scan(name, prefix, start), shared, key=itemgetter(0))
        return (next(alike) for _, alike in groupby(both, itemgetter(0)))

    def numbered_below(self, name: str, prefix: bytes, number: int) -> Iterator[bytes]:
        if number > 1:
            rows = self._pages(name, prefix, prefix + keys.pack(number), descending=True)
            yield from (value for _, value in rows)

    def _pages(
        self, name: str, start: bytes, end: bytes, descending: bool
    ) -> Iterator[tuple[bytes, bytes]]:
        statement = f"{_WITHIN} ORDER BY key {'DESC' if descending else ''} LIMIT %(count)s"
        namespace, count = keys.name_digest(name), _FIRST_PAGE
        while True:
            rows = self._link.run(
                statement, {"namespace": namespace, "start": start, "end": end, "count": count}
            )
            yield from rows
            if len(rows) < count:
                return
            start, end = (start, rows[-1][0]) if descending else (rows[-1][0] + b"\0", end)
            count = min(4 * count, _LARGEST_PAGE)


def all_past(session: Session, namespace: bytes) -> Generator[Row, None, None]:
    """Each key with its value, and its expiry if it has one."""
    return session.stream(
        "SELECT key, value, expiry FROM rearview.past WHERE namespace = %(namespace)s",
        {"namespace": namespace},
    )


def remove_expired(link: Link, queue: bytes, stored_before_micros: int, limit: int) -> int:
    gone = link.run(
        """
        DELETE FROM rearview.past WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM rearview.past WHERE expiry >= %(queue)s AND expiry < %(end)s
            ORDER BY expiry LIMIT %(limit)s FOR UPDATE SKIP LOCKED
        )) RETURNING 1
        """,
        {"queue": queue, "end": keys.expiry(queue, stored_before_micros, b""), "limit": limit},
    )
    return len(gone)
