"""RocksDB as a map of bytes, with group commit."""

import logging
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

import filelock
import rocksdict

from rearview.v1 import errors_pb2
from rearview_server.errors import CallError, StartupError
from rearview_server.limits import MIB
from rearview_server.storage import keys

log = logging.getLogger(__name__)

FORMAT_VERSION = 1

_BUFFERS = ("block-cache-usage", "size-all-mem-tables", "estimate-table-readers-mem")


def new_batch() -> rocksdict.WriteBatch:
    return rocksdict.WriteBatch(raw_mode=True)


class Database:
    def __init__(self, data_dir: Path) -> None:
        self._sync_lock = threading.Lock()
        self._write_lock = threading.Lock()
        self._write_options = rocksdict.WriteOptions()
        self._write_options.memtable_insert_hint_per_batch = True
        self._written = 0
        self._synced = 0
        with ExitStack() as resources:
            resources.enter_context(_lock_folder(data_dir))
            self._db: Any = _open(data_dir / "store")
            resources.callback(self._db.close)
            self._check_format(data_dir)
            self._resources = resources.pop_all()

    def get(self, key: bytes) -> bytes | None:
        value: bytes | None = self._db.get(key)
        return value

    def get_many(self, wanted: list[bytes]) -> list[bytes | None]:
        values: list[bytes | None] = self._db.get(wanted)
        return values

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        # rocksdict's iterator bounds are unreliable, so the prefix is checked here.
        cursor = self._db.iter()
        cursor.seek(start or prefix)
        while cursor.valid() and (key := cursor.key()).startswith(prefix):
            yield key, cursor.value()
            cursor.next()
        cursor.status()  # A damaged block must not pass for the end of the range.

    def write(self, batch: rocksdict.WriteBatch) -> None:
        """Applies a batch atomically. It is durable only after `sync`."""
        with self._write_lock:
            try:
                self._db.write(batch, self._write_options)
            except Exception as error:
                raise _unavailable("write", error) from error
            self._written += 1

    def sync(self) -> None:
        """Returns when all earlier writes are on disk. Callers that wait together share one sync.

        A synced write in rocksdict would hold the GIL for as long as the disk takes. This does not.
        """
        with self._write_lock:
            needed = self._written
        with self._sync_lock:
            if self._synced >= needed:
                return
            covered = self._written
            try:
                self._db.flush_wal(True)
            except Exception as error:
                raise _unavailable("sync", error) from error
            self._synced = covered

    def buffer_bytes(self) -> int:
        """The memory of RocksDB's cache, its unflushed writes and its files' indexes."""
        return sum(self._db.property_int_value(f"rocksdb.{name}") or 0 for name in _BUFFERS)

    def close(self) -> None:
        self._resources.close()

    def _check_format(self, data_dir: Path) -> None:
        stored = self.get(keys.FORMAT_VERSION)
        if stored is None:
            batch = new_batch()
            batch.put(keys.FORMAT_VERSION, keys.pack(FORMAT_VERSION))
            self.write(batch)
            self.sync()
        elif keys.unpack(stored) != FORMAT_VERSION:
            raise StartupError(
                f"the data in {data_dir} has format version {keys.unpack(stored)}, and this server"
                f" reads version {FORMAT_VERSION}: use the newer Rearview that wrote it"
            )


def _lock_folder(data_dir: Path) -> AbstractContextManager[object]:
    # RocksDB has a lock too, but rewrites some of its files before it takes it.
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return filelock.FileLock(data_dir / "server.lock", thread_local=False).acquire(timeout=0)
    except filelock.Timeout:
        raise StartupError(
            f"the data folder {data_dir} is in use by another Rearview server:"
            " stop that one, or choose another --data-dir"
        ) from None
    except OSError as error:
        raise StartupError(f"cannot use {data_dir} as the data folder: {error.strerror}") from None


def _open(path: Path) -> rocksdict.Rdict:
    table = rocksdict.BlockBasedOptions()
    table.set_bloom_filter(10, False)
    table.set_block_cache(rocksdict.Cache(32 * MIB))
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(table)
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_write_buffer_size(16 * MIB)
    options.set_max_write_buffer_number(4)
    # A Write looks up several keys for each memory, and finds none of them.
    options.set_memtable_whole_key_filtering(True)
    options.set_memtable_prefix_bloom_ratio(0.02)
    options.set_keep_log_file_num(3)
    options.set_max_log_file_size(4 * MIB)
    options.set_max_open_files(512)
    try:
        return rocksdict.Rdict(str(path), options)
    except Exception as error:
        raise StartupError(f"cannot open the store in {path}: {error}") from error


def _unavailable(action: str, error: Exception) -> CallError:
    log.error("The store could not %s: %s", action, error)
    # RocksDB ends its message with the system's cause. What comes before names the server's paths.
    cause = str(error).rpartition(": ")[2]
    return CallError(
        errors_pb2.ERROR_REASON_STORAGE_UNAVAILABLE, f"the server's disk failed a {action}: {cause}"
    )
