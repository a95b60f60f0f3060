"""The versions of the tables. Each file in migrations/ makes one, and is fixed once released."""

import logging
from importlib.resources import files

from rearview_server.errors import StartupError
from rearview_server.storage.postgres.session import Session

log = logging.getLogger(__name__)

_MIGRATIONS = sorted(files(__package__).joinpath("migrations").iterdir(), key=lambda it: it.name)
SCHEMA_VERSION = len(_MIGRATIONS)
OLDEST_NODE = "(SELECT max(oldest_node) FROM rearview.migrations)"
"""The lowest schema version of a node that may still serve. A migration that only adds can set it
below its own, and so allow a rolling upgrade. A new format version of the values needs one too."""

_LOCK = int.from_bytes(b"rearview", "big")
_LEDGER = """
    CREATE TABLE rearview.migrations (
        version integer PRIMARY KEY,
        oldest_node integer NOT NULL,
        applied timestamptz NOT NULL DEFAULT now()
    )
"""


def migrate(session: Session) -> None:
    """One transaction, for which nodes that start together take turns."""
    if _version(session) >= SCHEMA_VERSION:
        return
    session.run_script(f"BEGIN; SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({_LOCK})")
    version = _version(session)
    if not version:
        # With IF NOT EXISTS, it would need a right that the owner of a ready schema may lack.
        if not session.run("SELECT 1 FROM pg_namespace WHERE nspname = 'rearview'"):
            session.run_script("CREATE SCHEMA rearview")
        session.run_script(_LEDGER)
    for number, file in enumerate(_MIGRATIONS[version:], version + 1):
        session.run_script(f"INSERT INTO rearview.migrations VALUES ({number}, {number})")
        session.run_script(file.read_text())
        log.info("The database's schema goes to version %d", number)
    session.commit()


def check_may_serve(oldest_node: int) -> None:
    if oldest_node > SCHEMA_VERSION:
        raise StartupError(
            f"the database's schema needs version {oldest_node} or later, and this Rearview has"
            f" version {SCHEMA_VERSION}: use the newer one that migrated it"
        )


def _version(session: Session) -> int:
    exists = "SELECT 1 FROM pg_tables WHERE schemaname = 'rearview' AND tablename = 'migrations'"
    if not session.run(exists):
        return 0
    [(version, oldest_node)] = session.run(
        f"SELECT max(version), {OLDEST_NODE} FROM rearview.migrations"
    )
    check_may_serve(oldest_node)
    return int(version)
