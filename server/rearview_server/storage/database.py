"""RocksDB as a map of bytes, with group commit."""

import logging
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import rocksdict

from rearview.v1 import errors_pb2
from rearview_server.errors import CallError, StartupError
from rearview_server.limits import MIB
from rearview_server.storage import data_folder, keys
from rearview_server.storage.past import LocalPast, Past
from rearview_server.storage.seal import seal, shortened_files
from rearview_server.telemetry import stages

log = logging.getLogger(__name__)

_BUFFERS = ("block-cache-usage", "size-all-mem-tables", "estimate-table-readers-mem")


def new_batch() -> rocksdict.WriteBatch:
    return rocksdict.WriteBatch(raw_mode=True)


class Database:
    def __init__(self, data_dir: Path, *, salvages: bool = False) -> None:
        """If it `salvages`, it opens a damaged log or manifest, and drops all after the damage."""
        self.is_failing = False
        """The disk refused the last write or sync."""
        self.past: Past = LocalPast(self.get, self.scan)
        self._data_dir = data_dir
        self._checkpoint_lock = threading.Lock()
        self._sync_lock = threading.Lock()
        self._write_lock = threading.Lock()
        self._write_options = rocksdict.WriteOptions()
        self._write_options.memtable_insert_hint_per_batch = True
        self._written = 0
        self._synced = 0
        with ExitStack() as resources:
            resources.enter_context(data_folder.claim_folder(data_dir))
            self._check_folder(data_dir)
            for left_over in (data_folder.CHECKPOINT, data_folder.RESTORING):
                shutil.rmtree(data_dir / left_over, ignore_errors=True)
            self._db: Any = _open(data_dir / data_folder.STORE, salvages)
            resources.callback(seal, data_dir / data_folder.STORE)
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
                raise self._failure("write", error) from error
            if self.is_failing:
                self.is_failing = False
                log.info("The store takes writes again")
            self._written += 1

    @stages.SYNC.timed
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
                raise self._failure("sync", error) from error
            self._synced = covered

    def compact(self, ranges: Iterable[tuple[bytes, bytes]]) -> list[Path]:
        """Rewrites the files that hold these keys, without what was overwritten or deleted.

        Gives the files that may still hold it, for `lingering`.
        """
        options = rocksdict.CompactOptions()
        options.set_exclusive_manual_compaction(True)
        options.set_bottommost_level_compaction(
            rocksdict.BottommostLevelCompaction.force_optimized()
        )
        store = self._data_dir / data_folder.STORE
        try:
            self._db.flush()
            logs = sorted(store.glob("*.log"), key=lambda path: int(path.stem))[:-1]
            errors = self._db.property_int_value("rocksdb.background-errors")
            for start, end in ranges:
                self._db.compact_range(start, end, options)
            # A compaction reports no failure of its own.
            if self._db.property_int_value("rocksdb.background-errors") != errors:
                raise OSError("it needs room to rewrite files, and may be too full")
            with self._checkpoint_lock:  # A checkpoint's links would keep old files too.
                return self.lingering([*logs, *store.glob("*.sst")])
        except Exception as error:
            raise unavailable("compaction", error) from error

    def lingering(self, files: list[Path]) -> list[Path]:
        """Those that are no part of the store. An old one stays until its last reader ends."""
        live = {Path(file["name"]).name for file in self._db.live_files()}
        return [path for path in files if path.name not in live and path.exists()]

    def release_old_files(self) -> None:
        """An old file whose last reader was a `get` stays until the next flush or compaction."""
        self._write_format()  # With nothing written, a flush does nothing.
        try:
            self._db.flush()
        except Exception as error:
            raise unavailable("flush", error) from error

    @contextmanager
    def checkpoint(self) -> Iterator[Path]:
        """A folder that holds a whole store as of now, made of links. Leave it quickly."""
        folder = self._data_dir / data_folder.CHECKPOINT
        with self._checkpoint_lock:
            shutil.rmtree(folder, ignore_errors=True)
            try:
                folder.mkdir()
                self._db.flush()  # The checkpoint would do it while it holds the GIL.
                rocksdict.Checkpoint(self._db).create_checkpoint(str(folder / data_folder.STORE))
            except Exception as error:
                shutil.rmtree(folder, ignore_errors=True)
                raise unavailable("checkpoint", error) from error
            try:
                yield folder / data_folder.STORE
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    def buffer_bytes(self) -> int:
        """The memory of RocksDB's cache, its unflushed writes and its files' indexes."""
        return sum(self._db.property_int_value(f"rocksdb.{name}") or 0 for name in _BUFFERS)

    def close(self) -> None:
        self._resources.close()

    def _failure(self, action: str, error: Exception) -> CallError:
        """Only the first of a run is logged, as the log may be on the very disk that is full."""
        was_failing, self.is_failing = self.is_failing, True
        return _for_caller(action, error) if was_failing else unavailable(action, error)

    def _check_folder(self, data_dir: Path) -> None:
        """It has been locked, and the store is not yet open."""
        data_folder.check_is_no_cache(data_dir)
        data_folder.check_whole(data_dir)

    def _check_format(self, data_dir: Path) -> None:
        stored = self.get(keys.FORMAT_VERSION)
        if stored is None:
            self._write_format()
            self.sync()
        else:
            data_folder.check_format(keys.unpack(stored), data_dir)
        data_folder.mark_format(data_dir)

    def _write_format(self) -> None:
        batch = new_batch()
        batch.put(keys.FORMAT_VERSION, keys.pack(data_folder.FORMAT_VERSION))
        self.write(batch)


def _open(path: Path, salvages: bool) -> rocksdict.Rdict:
    if not salvages and (names := shortened_files(path)):
        raise _damaged(path, f"{' and '.join(names)} lost bytes since the server stopped")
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
    # Small, narrow files, as a purge rewrites every one that overlaps its namespace.
    options.set_max_bytes_for_level_base(64 * MIB)
    options.set_target_file_size_base(16 * MIB)
    options.set_max_compaction_bytes(32 * MIB)
    if not salvages:  # By default, damage in the log silently ends it.
        options.set_wal_recovery_mode(rocksdict.DBRecoveryMode.tolerate_corrupted_tail_records())
    try:
        return rocksdict.Rdict(str(path), options)
    except Exception as error:
        if str(error).startswith("Corruption") and not salvages:
            raise _damaged(path, str(error)) from error
        raise StartupError(f"cannot open the store in {path}: {error}") from error


class DamagedStoreError(StartupError):
    pass


def _damaged(path: Path, cause: str) -> StartupError:
    return DamagedStoreError(
        f"the store in {path} is damaged ({cause}). Restore a backup. Or copy the folder aside, and"
        " run `rearview check --salvage` to keep what came before the damage"
    )


def unavailable(action: str, error: Exception) -> CallError:
    log.error("The store failed a %s: %s", action, str(error))  # It names only files.
    return _for_caller(action, error)


def _for_caller(action: str, error: Exception) -> CallError:
    # RocksDB ends its message with the system's cause. What comes before names the server's paths.
    cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
    return CallError(
        errors_pb2.ERROR_REASON_STORAGE_UNAVAILABLE, f"the server's disk failed a {action}: {cause}"
    )
