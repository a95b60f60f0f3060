"""A server's backups: those that callers ask for, and those on its own schedule."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import BinaryIO

from rearview_server.background import BackgroundLoop
from rearview_server.errors import CallError, StartupError, server_stopping
from rearview_server.safekeeping.backup_file import Backup
from rearview_server.safekeeping.backup_folder import add_backup, backups_in, time_of
from rearview_server.settings import Settings
from rearview_server.storage.database import Database

log = logging.getLogger(__name__)

_PAUSE_AFTER_FAULT_SECONDS = 60.0
_LONGEST_PAUSE_SECONDS = 600.0  # A timer does not count the time that a machine sleeps.


WholeStore = Callable[[Callable[[], bool]], AbstractContextManager[Database]]
"""Gives a store that holds everything. It takes a test of whether to give up."""


class Backups:
    def __init__(self, whole_store: WholeStore, data_dir: Path, settings: Settings) -> None:
        self.loop = BackgroundLoop("backup", self._step)
        self.last_success: float | None = None
        """When the last whole backup was begun, in seconds from 1970."""
        self._whole_store = whole_store
        self._every_seconds, self._keep = settings.backup_every_seconds, settings.backup_keep
        self._folder = (
            _usable_folder(settings.backup_dir, data_dir) if settings.backup_dir else None
        )
        if self._folder is not None:
            times = (it for it in map(time_of, backups_in(self._folder)) if it <= time.time())
            self.last_success = max(times, default=None)
        self._due = (self.last_success or -self._every_seconds) + self._every_seconds

    def take(self) -> Backup:
        with self._whole_store(lambda: self.loop.stopping) as store:
            return Backup(store)

    def _step(self) -> float | None:
        if self._folder is None:
            return None
        if (wait := self._due - (started := time.time())) > 0:
            return min(wait, _LONGEST_PAUSE_SECONDS)
        try:
            path = add_backup(self._folder, self._write, self._keep)
        except (OSError, CallError) as error:
            if not self.loop.stopping:
                log.error(
                    "The backup to %s failed, and will be tried again: %s", self._folder, error
                )
            return min(self._every_seconds, _PAUSE_AFTER_FAULT_SECONDS)
        self.last_success, self._due = started, started + self._every_seconds
        log.info("Backed up to %s in %.1f s", path, time.time() - started)
        return 0

    def _write(self, file: BinaryIO) -> None:
        with closing(self.take()) as backup:
            while piece := backup.read():
                if self.loop.stopping:
                    raise server_stopping()
                file.write(piece)


def _usable_folder(given: str, data_dir: Path) -> Path:
    folder = Path(given).expanduser().resolve()
    if folder.is_relative_to(data_dir.resolve()):
        raise StartupError(
            f"--backup-dir {given} is inside the data folder: choose one that a loss of that folder"
            " would spare"
        )
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StartupError(f"cannot use --backup-dir {given}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise StartupError(f"cannot use --backup-dir {given}: it is not writable")
    return folder
