"""The data folder: its parts, its lock and the version of its format."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

import filelock

from rearview_server.errors import StartupError

FORMAT_VERSION = 1

FORMAT_FILE = "format"
"""It repeats the version that is in the store, as RocksDB cannot be opened without writing."""
STORE = "store"
INDEXES = "indexes"
CHECKPOINT = "checkpoint"
RESTORING = "restoring"
LOCK_FILE = "server.lock"
NODE_FILE = "cluster-node"
"""It marks the folder as a node's cache, and holds the node's id."""


def claim_folder(data_dir: Path) -> AbstractContextManager[object]:
    """Creates it if need be, and locks it. One of a newer format is left untouched."""
    try:
        if (data_dir / FORMAT_FILE).exists():
            check_format(read_format((data_dir / FORMAT_FILE).read_bytes(), data_dir), data_dir)
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        # RocksDB has a lock too, but rewrites some of its files before it takes it.
        return filelock.FileLock(data_dir / LOCK_FILE, thread_local=False).acquire(timeout=0)
    except filelock.Timeout:
        raise StartupError(
            f"the data folder {data_dir} is in use by another Rearview server:"
            " stop that one, or choose another --data-dir"
        ) from None
    except OSError as error:
        raise unusable(data_dir, error) from None


def check_is_no_cache(data_dir: Path) -> None:
    """It would pass for a store that has lost most of its memories."""
    if (data_dir / NODE_FILE).exists():
        raise StartupError(
            f"the data folder {data_dir} is the cache of a cluster's node, whose memories are in"
            " PostgreSQL: serve it with --database-url, or choose another --data-dir"
        )


def check_whole(data_dir: Path) -> None:
    """RocksDB would make an empty store, which would pass for a loss of every memory."""
    if (data_dir / STORE / "CURRENT").exists():
        return
    if (data_dir / RESTORING).exists():
        raise StartupError(f"a restore into {data_dir} did not finish: run it again")
    if (data_dir / FORMAT_FILE).exists():
        raise StartupError(
            f"the data folder {data_dir} has lost its store: restore a backup, or empty the folder"
            " to start afresh"
        )


def format_line() -> bytes:
    return b"%d\n" % FORMAT_VERSION


def read_format(line: bytes, holder: Path | str) -> int:
    if not line.strip().isdigit() or len(line) > 20:
        raise StartupError(f"the file {FORMAT_FILE!r} in {holder} does not hold a format version")
    return int(line)


def check_format(version: int, holder: Path | str) -> None:
    if version != FORMAT_VERSION:
        raise StartupError(
            f"the data in {holder} has format version {version}, and this Rearview reads version"
            f" {FORMAT_VERSION}: use the newer one that wrote it"
        )


def mark_format(data_dir: Path) -> None:
    if (data_dir / FORMAT_FILE).exists():
        return
    draft = data_dir / f"{FORMAT_FILE}.draft"
    try:
        draft.write_bytes(format_line())
        sync_path(draft)
        draft.replace(data_dir / FORMAT_FILE)
    except OSError as error:
        raise unusable(data_dir, error) from None


def sync_path(path: Path) -> None:
    """Makes a file's bytes, or a folder's list of names, outlast a power cut."""
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def unusable(data_dir: Path, error: OSError) -> StartupError:
    return StartupError(f"cannot use {data_dir} as the data folder: {error.strerror}")
