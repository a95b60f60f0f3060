"""The table of namespaces: each one's head, which is its latest commit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rearview_server.storage.postgres.dialing import Blobs
from rearview_server.storage.postgres.link import Link
from rearview_server.storage.postgres.session import Row, Session
from rearview_server.storage.records_pb2 import NamespaceRecord

_NAMES_PER_PAGE = 1000
_READ = """
    SELECT number, token, epoch, record, erasure, has_jobs, origin
    FROM rearview.namespaces WHERE namespace = %(namespace)s
"""


class Commit(NamedTuple):
    """A point in one history of a namespace. The default is before its first commit."""

    number: int = 0
    token: int = 0


@dataclass(frozen=True, slots=True)
class Head:
    commit: Commit
    epoch: int = 0
    record: NamespaceRecord | None = None
    erasure: bytes | None = None
    has_jobs: bool = False
    origin: bytes | None = None


def read_head(session: Session, namespace: bytes) -> Head:
    rows = session.run(_READ, {"namespace": namespace})
    return _head_in(rows[0]) if rows else Head(Commit())


def lock_head(session: Session, namespace: bytes) -> Head:
    """Until the transaction ends. A new name gets a row, to be rolled back if it stays empty."""
    which = {"namespace": namespace}
    while not (rows := session.run(f"{_READ} FOR NO KEY UPDATE", which)):
        session.run(
            "INSERT INTO rearview.namespaces VALUES (%(namespace)s) ON CONFLICT DO NOTHING", which
        )
    return _head_in(rows[0])


def all_heads(session: Session) -> Iterator[tuple[bytes, Head]]:
    after = b""
    while rows := session.run(
        """
        SELECT namespace, number, token, epoch, record, erasure, has_jobs, origin
        FROM rearview.namespaces WHERE namespace > %(after)s ORDER BY namespace LIMIT %(count)s
        """,
        {"after": after, "count": _NAMES_PER_PAGE},
    ):
        yield from ((row[0], _head_in(row[1:])) for row in rows)
        after = rows[-1][0]


def records_by_name(
    link: Link, prefix: bytes, after: bytes, count: int
) -> Iterator[NamespaceRecord]:
    """In order. It fetches `count` first, and more only if they are asked for."""
    start, end = max(prefix, after + b"\0"), prefix + b"\xff"  # No UTF-8 has that byte.
    while True:
        rows = link.run(
            """
            SELECT name, record FROM rearview.namespaces
            WHERE name >= %(start)s AND name < %(end)s ORDER BY name LIMIT %(count)s
            """,
            {"start": start, "end": end, "count": count},
        )
        yield from (NamespaceRecord.FromString(record) for _, record in rows)
        if len(rows) < count:
            return
        start, count = rows[-1][0] + b"\0", _NAMES_PER_PAGE


def epochs_of(link: Link, namespaces: list[bytes]) -> dict[bytes, int]:
    statement = "SELECT namespace, epoch FROM rearview.namespaces WHERE namespace = ANY(%(all)s)"
    return dict(link.run(statement, {"all": Blobs(namespaces)}))


def recent_epochs(link: Link, seconds: float) -> dict[bytes, int]:
    rows = link.run(
        """
        SELECT namespace, epoch FROM rearview.namespaces
        WHERE epoch > 0 AND epoch > (1e6 * (extract(epoch FROM now()) - %(seconds)s))::bigint
        """,
        {"seconds": float(seconds)},
    )
    return dict(rows)


def _head_in(row: Row) -> Head:
    number, token, epoch, record, *rest = row
    parsed = None if record is None else NamespaceRecord.FromString(record)
    return Head(Commit(number, token), epoch, parsed, *rest)
