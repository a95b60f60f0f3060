import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from copy import copy

import pytest

from rearview.v1.memory_service_pb2 import WriteRequest
from rearview.v1.search_pb2 import SearchRequest
from rearview_server.engine import Engine
from rearview_server.errors import CallError
from rearview_server.lifecycle.uses import save_all_uses
from rearview_server.search.search import search
from rearview_server.settings import Settings
from rearview_server.storage.database import Database, new_batch
from rearview_server.storage.ledger import Ledger
from rearview_server.write.write import write
from tests.calls import eventually


class SlowDisk:
    """The real store, with syncs that wait to be let through, or fail."""

    def __init__(self, store):
        self.store, self.syncs, self.fault = store, 0, None
        self.may_sync = threading.Event()

    def __getattr__(self, name):
        return getattr(self.store, name)

    def flush_wal(self, sync):
        assert sync
        self.syncs += 1
        self.may_sync.wait(60)
        if self.fault:
            raise self.fault
        self.store.flush_wal(sync)


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        database._db = SlowDisk(database._db)
        yield database


def put(database, key):
    batch = new_batch()
    batch.put(key, b"")
    database.write(batch)


def test_writes_that_land_during_a_sync_wait_for_the_next_and_share_it(database):
    disk = database._db
    with ThreadPoolExecutor(10) as pool:
        put(database, b"first")
        waits = [pool.submit(database.sync)]
        eventually(lambda: disk.syncs == 1)
        for n in range(9):
            put(database, bytes([n + 1]))
        waits += [pool.submit(database.sync) for _ in range(9)]
        assert not any(each.done() for each in waits)
        disk.may_sync.set()
    assert [each.exception() for each in waits] == [None] * 10
    assert disk.syncs == 2


def test_a_failed_sync_acknowledges_nothing_and_names_no_path(database):
    disk = database._db
    disk.may_sync.set()
    disk.fault = Exception("IO error: While fdatasync: /srv/store/1.log: No space left on device")
    put(database, b"key")
    for _ in range(2):
        with pytest.raises(CallError, match=r"failed a sync: No space left on device$"):
            database.sync()


def test_neither_a_write_nor_a_duplicate_of_it_is_answered_before_the_sync(tmp_path):
    # With no trace, the duplicate has nothing of its own to sync.
    settings = Settings(data_dir=str(tmp_path), embedder="none", trace_events=0)
    with closing(Engine(settings)) as engine:
        database = engine.resources.namespaces.database
        database._db = disk = SlowDisk(database._db)
        request = WriteRequest(namespace="n", memories=[{"id": "m", "text": "note"}])
        with ThreadPoolExecutor(2) as pool:
            calls = [pool.submit(write, engine.resources, copy(request)) for _ in range(2)]
            eventually(lambda: disk.syncs or all(call.done() for call in calls))
            answered_early, _ = wait(calls, timeout=0.3)
            disk.may_sync.set()
        assert not answered_early
        assert ({call.result().revision for call in calls}, disk.syncs) == ({1}, 1)


def test_noting_and_storing_a_use_syncs_nothing(tmp_path):
    with closing(Engine(Settings(data_dir=str(tmp_path), embedder="none"))) as engine:
        resources, database = engine.resources, engine.resources.namespaces.database
        write(resources, WriteRequest(namespace="n", memories=[{"id": "m", "text": "note"}]))
        database._db = disk = SlowDisk(database._db)
        disk.may_sync.set()
        search(resources, SearchRequest(namespace="n", query="note"))
        save_all_uses(resources)
        with resources.namespaces.reading("n") as view:
            assert (Ledger(view.stored).use(1).times, disk.syncs) == (1, 0)
