"""The table of claims on namespaces' background work. Leases go by the database's clock."""

from typing import NamedTuple

from rearview_server.storage.postgres.dialing import Blobs
from rearview_server.storage.postgres.link import Link
from rearview_server.storage.postgres.session import Session

_LEASE_END = "clock_timestamp() + make_interval(secs => %(lease)s)"


class Duty(NamedTuple):
    """What a namespace needs done."""

    due_micros: int | None = None
    awaits_embedder: bool = False


def post_duty(session: Session, namespace: bytes, duty: Duty) -> None:
    """Ends any claim. The caller holds the head's lock."""
    if duty == Duty():
        session.run("DELETE FROM rearview.claims WHERE namespace = %(it)s", {"it": namespace})
        return
    session.run(
        """
        INSERT INTO rearview.claims
        SELECT %(namespace)s, NULL, to_timestamp(%(due_micros)s::bigint / 1e6), %(awaits_embedder)s
        ON CONFLICT (namespace) DO UPDATE
        SET worker = NULL, due = excluded.due, awaits_embedder = excluded.awaits_embedder
        """,
        {"namespace": namespace, **duty._asdict()},
    )


class Claims:
    """Those of one worker."""

    def __init__(self, link: Link, worker: int) -> None:
        self._link = link
        self._own = {"worker": worker, "lease": float(link.dial.lease_seconds)}

    def claim(self, session: Session, namespace: bytes) -> bool:
        """Unless another worker's lease is running. The caller holds the head's lock."""
        is_taken = "claims.worker <> %(worker)s AND claims.due > clock_timestamp()"
        claimed = session.run(
            f"""
            INSERT INTO rearview.claims SELECT %(namespace)s, %(worker)s, {_LEASE_END}
            -- Spares the row a lock, at which its worker's renewal would skip it.
            WHERE NOT EXISTS (
                SELECT FROM rearview.claims WHERE namespace = %(namespace)s AND {is_taken}
            )
            ON CONFLICT (namespace) DO UPDATE SET worker = excluded.worker, due = excluded.due
            WHERE ({is_taken}) IS NOT TRUE
            RETURNING 1
            """,
            {"namespace": namespace, **self._own},
        )
        return bool(claimed)

    def claim_due(self, limit: int) -> list[str]:
        rows = self._link.run(
            f"""
            UPDATE rearview.claims SET worker = %(worker)s, due = {_LEASE_END}
            WHERE namespace = ANY(ARRAY(
                SELECT namespace FROM rearview.claims WHERE due < now()
                ORDER BY due LIMIT %(limit)s FOR UPDATE SKIP LOCKED
            ))
            RETURNING (SELECT name FROM rearview.namespaces WHERE namespace = claims.namespace)
            """,
            {"limit": limit, **self._own},
        )
        return [name.decode() for (name,) in rows if name is not None]

    def renew(self, namespaces: list[bytes]) -> dict[bytes, bool]:
        """Those still its own, and whether each was renewed: a commit may hold its lock."""
        own = "namespace = ANY(%(namespaces)s) AND worker = %(worker)s"
        rows = self._link.run(
            f"""
            WITH renewed AS (
                UPDATE rearview.claims SET due = {_LEASE_END} WHERE namespace = ANY(ARRAY(
                    SELECT namespace FROM rearview.claims WHERE {own} FOR UPDATE SKIP LOCKED
                )) RETURNING namespace
            )
            SELECT namespace, namespace IN (TABLE renewed) FROM rearview.claims WHERE {own}
            """,
            {"namespaces": Blobs(namespaces), **self._own},
        )
        return dict(rows)

    def give_up_all(self, wakes_unembedded: bool = False) -> None:
        """Makes them due for any node, and if asked those that await an embedder too."""
        self._link.run(
            """
            UPDATE rearview.claims SET worker = NULL, due = now() WHERE namespace = ANY(ARRAY(
                SELECT namespace FROM rearview.claims
                WHERE worker = %(worker)s OR (%(wakes)s AND awaits_embedder AND worker IS NULL)
                FOR UPDATE SKIP LOCKED
            ))
            """,
            {"wakes": wakes_unembedded, **self._own},
        )
