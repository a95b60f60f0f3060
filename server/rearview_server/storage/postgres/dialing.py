"""How a connection to the primary is made and set up, and how its failures are told."""

import logging
import math
import re
import struct
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.adapt import AdaptersMap, Dumper
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import Format
from psycopg.types.numeric import Int8BinaryDumper

from rearview_server.errors import CallError, StartupError, database_unavailable

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.5
_ARRAY_HEAD, _LENGTH = struct.Struct(">iiiii"), struct.Struct(">i")
_BYTEA = psycopg.postgres.types["bytea"]
# libpq gives no code for a refused connection. These refusals do not pass by themselves.
_LASTING_REFUSAL = re.compile(
    r"authentication failed|does not exist|pg_hba\.conf|no password supplied|permission denied"
    r"|invalid \w+ value|invalid (port number|integer value)|does not support SSL"
)


class Blobs(list[bytes]):
    """A parameter of type bytea[]. The driver's own lists are slow, and have no type if empty."""


def as_array(blobs: Collection[bytes]) -> bytes:
    """A bytea[] in PostgreSQL's binary form."""
    parts = [_ARRAY_HEAD.pack(1, 0, _BYTEA.oid, len(blobs), 1)]
    for item in blobs:
        parts += _LENGTH.pack(len(item)), item
    return b"".join(parts)


class _BlobsDumper(Dumper):
    format, oid = Format.BINARY, _BYTEA.array_oid

    def dump(self, obj: Blobs) -> bytes:
        return as_array(obj)


_ADAPTERS = AdaptersMap(psycopg.adapters)
_ADAPTERS.register_dumper(Blobs, _BlobsDumper)
_ADAPTERS.register_dumper(int, Int8BinaryDumper)  # Or each size would prepare a statement anew.


@dataclass(frozen=True, slots=True)
class Dial:
    """settings.py gives the meaning of the times."""

    parameters: dict[str, Any]
    timeout_seconds: float
    lease_seconds: float

    @classmethod
    def of(cls, url: str, timeout_seconds: float, lease_seconds: float) -> "Dial":
        if (given := _parsed(url)) is None:
            raise StartupError(
                "--database-url is not a PostgreSQL URL. It should read like"
                " postgresql://user:password@host1:5432,host2:5432/database, with any of"
                " @ : / ? % in the password percent-encoded"
            )
        defaults = {
            "application_name": "rearview",
            "connect_timeout": math.ceil(timeout_seconds),
            "keepalives_idle": math.ceil(lease_seconds),
            "keepalives_interval": 1,
            "tcp_user_timeout": int(2000 * lease_seconds),
        }
        # A standby that is behind would pass for a restored database.
        parameters = defaults | given | {"target_session_attrs": "read-write"}
        return cls(parameters, timeout_seconds, lease_seconds)

    def options(self, **overrides: Any) -> dict[str, Any]:
        """For psycopg's `connect`."""
        driver = {"autocommit": True, "prepare_threshold": 0, "context": _ADAPTERS}
        return self.parameters | driver | overrides

    @property
    def setup(self) -> str:
        """The statement that each new connection runs."""
        lease_ms = int(1000 * self.lease_seconds)
        settings = {
            # A node that has frozen must let go of a namespace, and those who wait must outlast it.
            "idle_in_transaction_session_timeout": lease_ms,
            "tcp_user_timeout": lease_ms,
            "lock_timeout": lease_ms + int(1000 * self.timeout_seconds),
            "statement_timeout": 0,
            "default_transaction_isolation": "read committed",
            # A plan is kept for good, and may have been made while the tables were empty.
            "plan_cache_mode": "force_generic_plan",
            "enable_seqscan": "off",
            "enable_bitmapscan": "off",
            "jit": "off",
            # An error would put users' memories in the database's log.
            "log_parameter_max_length_on_error": 0,
        }
        calls = ", ".join(f"set_config('{name}', '{to}', false)" for name, to in settings.items())
        return (
            f"SELECT {calls}, CASE WHEN current_setting('synchronous_commit') IN ('off', 'local')"
            " THEN set_config('synchronous_commit', 'on', false) END"
        )

    def connect_patiently(self, most_seconds: float) -> psycopg.Connection[Any]:
        """For a start, at which the database may be starting too."""
        end, has_warned = time.monotonic() + most_seconds, False
        while True:
            try:
                return psycopg.connect(**self.options())
            except psycopg.Error as error:
                cause = in_one_line(error)
            if _LASTING_REFUSAL.search(cause) or time.monotonic() >= end:
                raise StartupError(f"cannot use the database of --database-url: {cause}")
            if not has_warned:
                log.warning("Waiting up to %.0f s for the database: %s", most_seconds, cause)
                has_warned = True
            time.sleep(_PAUSE_SECONDS)


def _parsed(url: str) -> dict[str, Any] | None:
    try:
        given = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):  # Its message may quote the password.
        return None
    # A bare @ or / in the password spills the rest of it into these, which errors quote.
    spilt = "@" in f"{given.get('host')}{given.get('dbname')}"
    return None if spilt or not re.fullmatch(r"[0-9,]*", str(given.get("port", ""))) else given


def host_of(connection: psycopg.BaseConnection[Any]) -> dict[str, Any]:
    """Options for more connections to the very server that this one found."""
    info = connection.info
    return {"host": info.host, "hostaddr": info.hostaddr, "port": info.port}


def in_one_line(error: BaseException) -> str:
    """Without a server's detail, which may quote what was stored."""
    primary = error.diag.message_primary if isinstance(error, psycopg.Error) else None
    lines: Iterable[str] = (primary or str(error) or type(error).__name__).splitlines()
    return " ".join(dict.fromkeys(line.strip() for line in lines))


def for_caller(error: psycopg.Error) -> CallError:
    """The driver's words name hosts, so only the log gets them."""
    log.warning("The database failed a statement: %s", in_one_line(error))
    if isinstance(error, psycopg.errors.LockNotAvailable):
        return database_unavailable("is still busy with another change to this namespace")
    if error.sqlstate is None:
        return database_unavailable()
    return database_unavailable(f"failed with {type(error).__name__}")
