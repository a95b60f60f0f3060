"""A cluster's API keys. Each node has them all in memory, and each head check renews them."""

from collections.abc import Iterable, Iterator

from rearview_server.storage.postgres.link import Link
from rearview_server.storage.postgres.session import Row, Session
from rearview_server.storage.records_pb2 import ApiKeyRecord

KEYS_VERSION = "(SELECT coalesce(max(version), 0) FROM rearview.api_keys)"
KEYS_AFTER = "SELECT version, record FROM rearview.api_keys WHERE version > %(version)s"


def lock_keys(session: Session) -> None:
    """So that versions commit in order. It holds up no reader."""
    session.run("LOCK TABLE rearview.api_keys IN EXCLUSIVE MODE")


def write_key(session: Session, record: ApiKeyRecord) -> None:
    """The version follows the clock, so that a restored database gives none out again."""
    session.run(
        f"""
        INSERT INTO rearview.api_keys VALUES (
            %(id)s,
            greatest({KEYS_VERSION} + 1, (1e6 * extract(epoch FROM clock_timestamp()))::bigint),
            %(record)s
        ) ON CONFLICT (id) DO UPDATE SET version = excluded.version, record = excluded.record
        """,
        {"id": record.key.id, "record": record.SerializeToString()},
    )


def read_keys(session: Session) -> list[ApiKeyRecord]:
    return [ApiKeyRecord.FromString(data) for _, data in session.run(KEYS_AFTER, {"version": 0})]


class SharedKeyStore:
    def __init__(self, link: Link) -> None:
        self.version = 0
        self._link = link
        self._records: dict[str, ApiKeyRecord] = {}
        self.take_in(link.run(KEYS_AFTER, {"version": 0}), are_all=True)

    def get(self, key_id: str) -> ApiKeyRecord | None:
        known = self._records.get(key_id)
        return known and ApiKeyRecord.FromString(known.SerializeToString())

    def records(self) -> Iterator[ApiKeyRecord]:
        return iter(list(self._records.values()))

    def put(self, record: ApiKeyRecord) -> None:
        with self._link.transaction() as session:
            lock_keys(session)
            write_key(session, record)
            self._link.commit(session)
        if record.key.HasField("revoke_time") or record.key.id not in self._records:
            self._records[record.key.id] = record

    def take_in(self, rows: Iterable[Row], are_all: bool) -> set[str]:
        """Rows of KEYS_AFTER. Gives the ids of the keys that may have changed."""
        arrived = {version: ApiKeyRecord.FromString(data) for version, data in rows}
        records = {record.key.id: record for record in arrived.values()}
        changed = {*records, *(self._records if are_all else ())}
        if are_all:
            self._records, self.version = records, 0
        else:
            self._records.update(records)
        self.version = max([self.version, *arrived])
        return changed
