"""Writes a commit, and reads what commits have changed. The caller holds the head's lock, or a
snapshot."""

import secrets
from collections.abc import Generator
from dataclasses import replace

from rearview_server.storage.postgres.dialing import Blobs
from rearview_server.storage.postgres.heads import Commit, Head
from rearview_server.storage.postgres.link import Link
from rearview_server.storage.postgres.rows import Rows
from rearview_server.storage.postgres.session import Row, Session


def _deletion(table: str) -> str:
    """Key by key. For `key = ANY(...)`, the planner may choose to read the whole namespace."""
    return f"""
        DELETE FROM rearview.{table} WHERE ctid = ANY(ARRAY(
            SELECT (SELECT ctid FROM rearview.{table} WHERE namespace = %(namespace)s AND key = it)
            FROM unnest(%(old_{table})s) AS it
        ))
    """


_PUT_ROWS = f"""
    old_entries AS (
        {_deletion("entries")}
    ), new_entries AS (
        INSERT INTO rearview.entries
        SELECT %(namespace)s, * FROM unnest(%(entry_keys)s, %(entry_values)s)
        ON CONFLICT (namespace, key) DO UPDATE SET value = excluded.value
        WHERE entries.value <> excluded.value
    ), old_past AS (
        {_deletion("past")}
    ), new_past AS (
        INSERT INTO rearview.past
        SELECT %(namespace)s, key, value, nullif(expiry, '')
        FROM unnest(%(past_keys)s, %(past_values)s, %(expiries)s) AS new (key, value, expiry)
        ON CONFLICT (namespace, key) DO UPDATE SET value = excluded.value
    )
"""
_COMMIT = f"""
    WITH {_PUT_ROWS}, logged AS (
        INSERT INTO rearview.commits (namespace, number, parent_token, keys)
        VALUES (%(namespace)s, %(number)s, %(parent_token)s, CASE WHEN %(lists_keys)s
            THEN %(old_entries)s || %(entry_keys)s END)
    )
    UPDATE rearview.namespaces SET
        number = %(number)s, token = %(token)s, name = %(name)s, record = %(record)s,
        erasure = %(erasure)s, has_jobs = %(has_jobs)s, origin = %(origin)s,
        epoch = CASE WHEN %(purges)s
            THEN greatest(epoch + 1, (1e6 * extract(epoch FROM clock_timestamp()))::bigint)
            ELSE epoch END
    WHERE namespace = %(namespace)s
    RETURNING epoch
"""


def write_commit(
    session: Session,
    namespace: bytes,
    head: Head,
    rows: Rows,
    purges: bool,
    lists_keys: bool = True,
) -> Head:
    """`head` is as it will stand, but for its commit and epoch, which this moves on."""
    cleared_count = sum(_clear(session, namespace, *span) for span in rows.cleared)
    commit, record = Commit(head.commit.number + 1, secrets.randbits(63)), head.record
    [(epoch,)] = session.run(
        _COMMIT,
        _parameters_of(namespace, rows)
        | commit._asdict()
        | {
            "parent_token": head.commit.token,
            "lists_keys": lists_keys and not cleared_count,
            "name": record and record.info.name.encode(),
            "record": record and record.SerializeToString(),
            "erasure": head.erasure,
            "has_jobs": head.has_jobs,
            "origin": head.origin,
            "purges": purges,
        },
    )
    return replace(head, commit=commit, epoch=epoch)


def write_rows(session: Session, namespace: bytes, rows: Rows) -> None:
    """Ahead of a commit that lists no keys."""
    session.run(f"WITH {_PUT_ROWS} SELECT", _parameters_of(namespace, rows))


def leads_to(session: Session, namespace: bytes, start: Commit, end: Commit) -> bool:
    """Whether one history has both, and still tells all that changed between them."""
    [(count, is_same_history)] = session.run(
        """
        SELECT count(keys), bool_or(number = %(number)s + 1 AND parent_token = %(token)s)
        FROM rearview.commits WHERE namespace = %(namespace)s AND number > %(number)s
        """,
        {"namespace": namespace, **start._asdict()},
    )
    return bool(is_same_history and count == end.number - start.number)


def changed_entries(
    session: Session, namespace: bytes, since: Commit
) -> Generator[Row, None, None]:
    """Each key in order, with its value now, or None."""
    return session.stream(
        """
        SELECT key, (
            SELECT value FROM rearview.entries WHERE namespace = %(namespace)s AND key = changed.key
        ) FROM (
            SELECT DISTINCT unnest(keys) AS key FROM rearview.commits
            WHERE namespace = %(namespace)s AND number > %(number)s ORDER BY key
        ) AS changed
        """,
        {"namespace": namespace, "number": since.number},
    )


def all_entries(session: Session, namespace: bytes) -> Generator[Row, None, None]:
    """Each key in order, with its value."""
    return session.stream(
        "SELECT key, value FROM rearview.entries WHERE namespace = %(namespace)s ORDER BY key",
        {"namespace": namespace},
    )


def forget_commits(link: Link, made_before_micros: int, limit: int) -> int:
    """A node whose copy is older than those that are left compares the whole of it."""
    gone = link.run(
        """
        DELETE FROM rearview.commits WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM rearview.commits WHERE made < to_timestamp(%(before)s / 1e6)
            ORDER BY made LIMIT %(limit)s FOR UPDATE SKIP LOCKED
        )) RETURNING 1
        """,
        {"before": made_before_micros, "limit": limit},
    )
    return len(gone)


def _clear(session: Session, namespace: bytes, start: bytes, end: bytes) -> int:
    """Gives the count of the entries."""
    within = "namespace = %(namespace)s AND key >= %(start)s AND key < %(end)s"
    [(count,)] = session.run(
        f"""
        WITH entries AS (DELETE FROM rearview.entries WHERE {within} RETURNING 1),
            past AS (DELETE FROM rearview.past WHERE {within})
        SELECT count(*) FROM entries
        """,
        {"namespace": namespace, "start": start, "end": end},
    )
    return int(count)


def _parameters_of(namespace: bytes, rows: Rows) -> dict[str, object]:
    old_entries, entries = _deleted_and_put(rows.entries)
    old_past, past = _deleted_and_put(rows.past)
    return {
        "namespace": namespace,
        "old_entries": old_entries,
        "entry_keys": Blobs(entries),
        "entry_values": Blobs(entries.values()),
        "old_past": old_past,
        "past_keys": Blobs(past),
        "past_values": Blobs(past.values()),
        "expiries": Blobs(rows.expiries.get(key, b"") for key in past),
    }


def _deleted_and_put(values: dict[bytes, bytes | None]) -> tuple[Blobs, dict[bytes, bytes]]:
    """In order of key, so that rows which are read together lie together."""
    items = sorted(values.items())
    deleted = Blobs(key for key, value in items if value is None)
    return deleted, {key: value for key, value in items if value is not None}
