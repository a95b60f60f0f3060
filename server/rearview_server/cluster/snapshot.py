"""Copies a whole cluster, as of one moment, into a single machine's store, for a backup."""

import shutil
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rearview_server.cluster.differences import in_batches
from rearview_server.errors import StartupError, server_stopping
from rearview_server.precedence import giving_way, let_searches_pass
from rearview_server.storage import keys
from rearview_server.storage.commit import Edits
from rearview_server.storage.data_folder import RESTORING
from rearview_server.storage.database import Database, unavailable
from rearview_server.storage.postgres.api_keys import read_keys
from rearview_server.storage.postgres.commits import all_entries
from rearview_server.storage.postgres.heads import all_heads
from rearview_server.storage.postgres.link import Link
from rearview_server.storage.postgres.past import all_past
from rearview_server.storage.postgres.session import Row, Session

_one_at_a_time = threading.Lock()


@contextmanager
def whole_store(link: Link, data_dir: Path, is_stopping: Callable[[], bool]) -> Iterator[Database]:
    """It lies in a part of the node's folder that a start removes."""
    folder = data_dir / RESTORING
    with _one_at_a_time:
        try:
            with closing(Database(folder)) as store:
                with giving_way(), link.snapshot() as session, closing(_all_keys(session)) as rows:
                    for values, _ in in_batches(rows):
                        if is_stopping():
                            raise server_stopping()
                        store.write(Edits(values).as_batch())
                        let_searches_pass()
                yield store
        except StartupError as error:
            raise unavailable("backup", error) from None
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _all_keys(session: Session) -> Generator[Row, None, None]:
    for record in read_keys(session):
        yield keys.API_KEYS + record.key.id.encode(), record.SerializeToString()
    for namespace, head in all_heads(session):
        if head.record is not None:
            yield keys.NAMESPACES + namespace, head.record.SerializeToString()
            yield from all_entries(session, namespace)
        if head.erasure is not None:
            yield keys.ERASURES + namespace, head.erasure
        with closing(all_past(session, namespace)) as past:
            for key, value, expiry in past:
                yield key, value
                if expiry is not None:
                    yield expiry + key, b""
