"""Finds the primary, and brings its schema up to date."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from rearview_server.errors import CallError, StartupError
from rearview_server.storage.postgres.dialing import Dial, host_of, in_one_line
from rearview_server.storage.postgres.link import Link
from rearview_server.storage.postgres.schema import migrate
from rearview_server.storage.postgres.session import Session

_OLDEST_POSTGRESQL = 14


@contextmanager
def set_up_session(dial: Dial, most_wait_seconds: float) -> Iterator[Session]:
    """For an operator, who is told of a failure in the database's own words."""
    with (
        closing(dial.connect_patiently(most_wait_seconds)) as connection,
        closing(Session(connection)) as session,
    ):
        if (version := connection.info.server_version // 10_000) < _OLDEST_POSTGRESQL:
            raise StartupError(
                f"the database is PostgreSQL {version}: use {_OLDEST_POSTGRESQL} or later"
            )
        try:
            session.run_script(dial.setup)
            migrate(session)
            yield session
        except CallError as error:
            cause = in_one_line(error.__cause__ or error)
            raise StartupError(f"cannot use the database of --database-url: {cause}") from None


def open_link(dial: Dial, most_connections: int, most_wait_seconds: float) -> Link:
    with set_up_session(dial, most_wait_seconds) as session:
        link = Link(dial, most_connections)
        link.open(host_of(session.connection))
        return link
