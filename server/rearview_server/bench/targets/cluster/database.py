"""What the benchmark reads from PostgreSQL itself. It needs the driver."""

from typing import Any

import psycopg

from rearview_server.bench.load.connection import BenchError
from rearview_server.storage.postgres.dialing import Dial, in_one_line

_TIMEOUT_SECONDS = 10
_SETTINGS = (
    "server_version",
    "fsync",
    "synchronous_standby_names",
    "shared_buffers",
    "max_wal_size",
    "wal_compression",
)
_UNDER = "position(%(prefix)s::bytea IN name) = 1"
_ROW_BYTES = " + ".join(
    f"(SELECT coalesce(sum(pg_column_size(it.*)), 0) FROM rearview.{table} AS it"
    " WHERE it.namespace = namespaces.namespace)"
    for table in ("entries", "past", "commits")
)


class Database:
    def __init__(self, url: str) -> None:
        dial = Dial.of(url, _TIMEOUT_SECONDS, _TIMEOUT_SECONDS)
        self._connection = dial.connect_patiently(0)

    def close(self) -> None:
        self._connection.close()

    def settings(self) -> dict[str, str]:
        return {name: self._value(f"SHOW {name}") for name in _SETTINGS}

    def has_namespaces_outside(self, prefix: str) -> bool:
        if self._value("SELECT to_regclass('rearview.namespaces') IS NULL"):
            return False
        others = f"SELECT EXISTS (SELECT FROM rearview.namespaces WHERE NOT {_UNDER})"
        return bool(self._value(others, prefix=prefix.encode()))

    def wal_bytes(self) -> int:
        return int(self._value("SELECT pg_current_wal_insert_lsn() - '0/0'"))

    def table_bytes(self) -> int:
        """Of the files, with indexes and dead rows."""
        return int(
            self._value(
                "SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
                " WHERE relnamespace = 'rearview'::regnamespace AND relkind = 'r'"
            )
        )

    def row_bytes(self, prefix: str) -> int:
        return self._sum(_ROW_BYTES, prefix)

    def commits(self, prefix: str) -> int:
        return self._sum("number", prefix)

    def _sum(self, term: str, prefix: str) -> int:
        statement = f"SELECT coalesce(sum({term}), 0) FROM rearview.namespaces WHERE {_UNDER}"
        return int(self._value(statement, prefix=prefix.encode()))

    def _value(self, statement: str, **parameters: bytes) -> Any:
        try:
            [(value,)] = self._connection.execute(statement, parameters or None).fetchall()
        except psycopg.Error as error:
            raise BenchError(f"the database failed a query: {in_one_line(error)}") from None
        return value
