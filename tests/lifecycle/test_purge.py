"""What is erased leaves the files. Secrets are random, so that compression cannot hide them."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import numpy as np
import pytest

from rearview.v1.admin_service_pb2 import DeleteNamespaceRequest
from rearview.v1.memory_service_pb2 import WriteRequest
from rearview_server.engine import Engine
from rearview_server.lifecycle.namespaces import delete_namespace
from rearview_server.settings import Settings
from rearview_server.storage.database import new_batch
from rearview_server.storage.entries import hash_of, pack_hashes
from rearview_server.testing import LocalServer
from rearview_server.write.write import write
from tests.calls import Calls, eventually, keyword, on, turn
from tests.conftest import ONLY_WHEN_ASKED

SAVES_INDEXES = ("--exact-vectors", "40", "--log-level", "debug")


def secret():
    return "Q" + "".join(secrets.choice("bcdfghjklmnpqrtvwxz") for _ in range(23))


def holders(server, mark):
    """The files in which a text or some bytes stand, and "log" for the server's output."""
    mark = mark.encode() if isinstance(mark, str) else mark
    # Compression may take a few letters at either end into a neighbour's match.
    core = mark[4:-4] if len(mark) > 16 else mark
    found = ["log"] * (core in server.log.encode())
    for path in server.data_dir.rglob("*"):
        with suppress(IsADirectoryError, FileNotFoundError):
            found += [path.name] * (core in path.read_bytes())
    return found


@pytest.fixture(scope="module")
def server():
    with LocalServer(None, *ONLY_WHEN_ASKED, *SAVES_INDEXES) as running:
        yield running
    assert "Traceback" not in running.log, running.log


def live_a_life(api, words):
    """Leaves the words in turns, history, claims, a summary, a pattern, queries and a job."""
    city, dish, old, asked, name = words
    api.write(
        turn(f"I live in {city}.", name, id="home"),
        turn(f"我住在{city}。", id="家"),
        turn(f"The door code is {old}.", id="code", tags=[old], metadata={"code": old}),
        *(turn(f"I ordered a {dish}.", session=day, **on(day)) for day in DAYS),
        idempotency_key="first",
    )
    job = api.learn()
    assert city in api.claims()
    api.Update(memory={"id": "code", "text": "The door code has changed."}, idempotency_key="next")
    api.Search(query=f"Is {asked} where I live?")
    assert asked in str(api.ListTrace())
    return job


DAYS = ["2025-08-04", "2025-08-06", "2025-08-14"]


def test_a_deleted_namespace_is_in_no_file_and_its_neighbour_is_whole(api, server):
    words, kept = [secret() for _ in range(5)], secret()
    api.namespace = f"people/{(name := secret())}"
    live_a_life(api, words)
    api.write(kept, namespace="neighbour")
    numbers = np.random.default_rng(1).normal(size=384).astype("<f4")
    api.write({"text": "with a vector", "vector": numbers.tolist()})
    marks = [*words, name, numbers.tobytes()[:24]]
    assert all(holders(server, mark) for mark in marks)
    list(api.Backup())  # Which moves it from the log into a table.
    api.write(f"Once more: {words[0]}")

    api.DeleteNamespace()
    assert [holders(server, mark) for mark in marks] == [[]] * len(marks)
    assert holders(server, kept) and api.found(kept, namespace="neighbour") == [kept]


def test_a_purge_takes_history_derived_memories_the_trace_and_jobs(api, server):
    words, kept = [secret() for _ in range(5)], secret()
    job = live_a_life(api, words)
    api.write({"id": "kept", "text": kept})
    api.Update(memory={"id": "家", "state": "STATE_ARCHIVED"})
    assert all(holders(server, word) for word in words)
    api.Delete(ids=["none"], purge=True)  # Which moves the log into a table.
    api.Search(query=f"Is {words[3]} where I live?")
    api.ListTrace()
    assert any(name.endswith(".sst") for word in words for name in holders(server, word))

    api.Delete(filter={"kinds": ["KIND_TURN"]}, purge=True)
    assert [holders(server, word) for word in words] == [[]] * len(words)
    assert api.texts(include_archived=True, include_superseded=True) == [kept]
    assert job.id not in [it.id for it in api.ListJobs().jobs]
    assert api.found(kept) == [kept]


def test_a_purge_takes_what_an_earlier_delete_left(api, server):
    word = secret()
    api.write({"id": "m", "text": word})
    list(api.Backup())
    api.Delete(ids=["m"])
    assert holders(server, word)
    assert api.Delete(ids=["m"], purge=True).deleted_count == 0
    assert holders(server, word) == []


def test_a_fact_that_outlives_one_source_keeps_none_of_its_labels(api, server):
    tag, session = secret(), secret()
    api.learn(turn("I live in Oslo.", session=session, id="first", tags=[tag]))
    api.learn(turn("I live in Oslo.", session="later"))
    assert holders(server, tag) and holders(server, session)
    api.Delete(filter={"session_id": session}, purge=True)
    (fact,) = api.listed(filter={"kinds": ["KIND_FACT"]})
    shown = str(api.Get(id=fact.id, include_history=True))
    assert tag not in shown and session not in shown
    assert holders(server, tag) == []


def test_a_saved_index_neither_keeps_nor_regains_a_purged_word(api, server):
    word = secret().lower()
    hashed = pack_hashes([hash_of(word)])
    api.write({"id": "m", "text": word}, *(turn(f"line {n}") for n in range(60)))
    api.found("line")
    eventually(lambda: any(name.endswith(".npz") for name in holders(server, hashed)))

    api.Delete(ids=["m"], purge=True)
    assert holders(server, hashed) == []
    saves = server.log.count("Saved an index")
    for namespace in (api.namespace, "saved after it"):
        api.write(*(turn(f"more {n}") for n in range(60)), namespace=namespace)
        api.found("more", namespace=namespace)
    eventually(lambda: server.log.count("Saved an index") > saves)
    assert holders(server, hashed) == []


def test_erasures_at_once_all_return_purged_beside_a_stalled_backup(api, server):
    words = [secret() for _ in range(24)]
    for word in words:
        api.write(word, namespace=f"many/{word[:3]}{words.index(word)}")
    with Calls(server, "") as other:
        next(backup := other.Backup())

        def erase(word):
            api.DeleteNamespace(namespace=f"many/{word[:3]}{words.index(word)}")
            return holders(server, word)

        with ThreadPoolExecutor(len(words)) as pool:
            assert list(pool.map(erase, words)) == [[]] * len(words)
        backup.cancel()


def engine_in(folder):
    return closing(Engine(Settings(data_dir=str(folder), embedder="none")))


@pytest.mark.single_machine
def test_a_purge_that_was_cut_off_is_done_at_the_next_start(tmp_path, own_server):
    word = secret()
    with engine_in(tmp_path / "data") as engine:
        engine.purger.loop.join()
        write(engine.resources, WriteRequest(namespace="test", memories=[{"text": word}]))
        engine.resources.namespaces.database.compact([])
        delete_namespace(engine.resources, DeleteNamespaceRequest(namespace="test"))
    assert holders(LocalServer(tmp_path / "data"), word)
    api = own_server("--embedder", "none")
    eventually(lambda: "Purged" in api.server.log)
    assert holders(api.server, word) == api.found(queries=[keyword(word)]) == []


def test_a_purge_waits_for_a_reader_of_the_old_files(tmp_path):
    word, files = secret(), LocalServer(tmp_path)
    with engine_in(tmp_path) as engine:
        database = engine.resources.namespaces.database
        write(engine.resources, WriteRequest(namespace="test", memories=[{"text": word}]))
        database.compact([])
        next(scan := database.scan(b""))
        delete_namespace(engine.resources, DeleteNamespaceRequest(namespace="test"))
        done = engine.purger.when_done()
        with pytest.raises(TimeoutError):
            done.result(timeout=0.5)
        assert holders(files, word)
        scan.close()
        done.result()
        assert holders(files, word) == []


def test_a_purge_ends_though_a_lookup_was_the_last_to_read_the_old_files(tmp_path):
    neighbours = [b"\xf0" + secrets.token_bytes(8) for _ in range(5000)]
    with engine_in(tmp_path) as engine, ThreadPoolExecutor(2) as pool:
        database, batch = engine.resources.namespaces.database, new_batch()
        for key in neighbours:
            batch.put(key, key)
        database.write(batch)

        def look_up_until(ended):
            while not ended.is_set():
                database.get_many(neighbours)

        for _ in range(15):  # Only in some rounds does a lookup span the compaction's end.
            word, ended = secret(), threading.Event()
            write(engine.resources, WriteRequest(namespace="test", memories=[{"text": word}]))
            lookups = [pool.submit(look_up_until, ended) for _ in range(2)]
            try:
                delete_namespace(engine.resources, DeleteNamespaceRequest(namespace="test"))
                engine.purger.when_done().result(timeout=60)
            finally:
                ended.set()
            assert [each.result() for each in lookups] == [None, None]
            assert holders(LocalServer(tmp_path), word) == []
