"""A node's data folder, which holds only copies of what is in the database."""

import logging
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from rearview_server.errors import CallError, StartupError
from rearview_server.storage import data_folder
from rearview_server.storage.data_folder import FORMAT_FILE, INDEXES, NODE_FILE, STORE
from rearview_server.storage.database import DamagedStoreError, Database

log = logging.getLogger(__name__)


class Cache(Database):
    node_id: int
    """It outlasts a restart, so that the node takes its own jobs up again at once."""

    def sync(self) -> None:
        """What a power cut takes is fetched again: a copy's mark is in the batch of its changes."""

    def try_again(self) -> None:
        """Only a write shows that a disk has recovered, and a node that is not ready gets none."""
        if self.is_failing:
            with suppress(CallError):
                self._write_format()

    def _check_folder(self, data_dir: Path) -> None:
        file = data_dir / NODE_FILE
        if not file.exists() and any((data_dir / it).exists() for it in (STORE, FORMAT_FILE)):
            raise StartupError(
                f"the data folder {data_dir} holds a single machine's store, and a node needs a"
                " folder of its own for its cache: choose another --data-dir. `rearview migrate`"
                " copies the store into the cluster"
            )
        try:
            if not (file.exists() and file.read_bytes().strip().isdigit()):
                file.write_bytes(b"%d\n" % secrets.randbits(63))
                data_folder.sync_path(file)
                data_folder.sync_path(data_dir)
            self.node_id = int(file.read_bytes()[:20]) % 2**63
        except OSError as error:
            raise data_folder.unusable(data_dir, error) from None
        if not (data_dir / STORE / "CURRENT").exists():
            _empty(data_dir)


def open_cache(data_dir: Path) -> Cache:
    try:
        return Cache(data_dir)
    except DamagedStoreError:
        log.warning("The cache in %s is damaged, and is begun afresh", data_dir)
    with data_folder.claim_folder(data_dir):
        _empty(data_dir)
    return Cache(data_dir)


def _empty(data_dir: Path) -> None:
    for part in (INDEXES, STORE):
        shutil.rmtree(data_dir / part, ignore_errors=True)
