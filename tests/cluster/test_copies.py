"""A node's folder is a cache: of what is live, of what it uses, and of nothing that is erased."""

import shutil
from contextlib import closing

import pytest

from rearview_server.cluster.cache import open_cache
from rearview_server.cluster.differences import BATCH_BYTES
from rearview_server.storage import keys
from tests.calls import eventually, keyword, refused, turn, vector
from tests.cluster.nodes import NO_MODEL, PATIENT, Nodes
from tests.cluster.postgres import query
from tests.lifecycle.test_purge import holders, secret
from tests.telemetry.watching import METRICS_KEY, Scrape, growth

DIMENSION = 4096


@pytest.fixture(scope="module")
def pair(postgres):
    flags = [*NO_MODEL, *PATIENT, "--metrics-key", METRICS_KEY, "--trace-events", "10"]
    with Nodes(postgres.new_database(), *flags) as started:
        started.start(2)
        yield started


@pytest.fixture
def nodes(pair, namespace):
    for calls in pair:
        calls.namespace = namespace
    return pair


def words(api, text):
    return api.found(queries=[keyword(text)], peek=True)


def is_purged(api, text):
    return not Scrape(api.server)("rearview_purges_owed") and not holders(api.server, text)


def cached_keys(api):
    """Stops the node for a moment."""
    api.server.stop()
    with closing(open_cache(api.server.data_dir)) as cache:
        count = sum(1 for _ in cache.scan(keys.CONTENTS))
    api.server.start()
    return count


def wipe(api):
    api.server.kill()
    shutil.rmtree(api.server.data_dir)
    api.server.start()


def test_a_wiped_node_loads_what_is_asked_for_and_none_of_its_history(nodes):
    a, b = nodes
    a.write(*(f"Nobody asks for {n}" for n in range(20)), namespace="another")
    for version in range(30):
        live = ({"id": str(n), "text": f"note {n} version {version}"} for n in range(5))
        a.write(*live, idempotency_key=str(version))
        a.Delete(ids=a.write(*(turn(f"passing {n}") for n in range(5))))
    wipe(b)
    assert words(b, "3")[0] == "note 3 version 29"
    assert len(b.Get(id="3", include_history=True).history) == 29
    assert b.watch(after_revision=0).told(1) == [("created", "0")]
    assert cached_keys(b) < 45  # Five for each memory, and the trace. The past has hundreds.


def test_more_than_a_batch_is_loaded_and_caught_up_whole(nodes):
    a, b = nodes
    count = BATCH_BYTES // (4 * DIMENSION) + 10

    def axis(number):
        return [float(number == it) for it in range(DIMENSION)]

    def write_all(text):
        request = a.request("Write")
        for n in range(count):
            request.memories.add(id=str(n), text=f"{text} {n}", vector=axis(n))
        a.rpc("Write")(request)

    write_all("first")
    assert b.found(queries=[vector(axis(count - 1))], limit=1) == [f"first {count - 1}"]
    write_all("second")
    a.Delete(ids=["7"])
    assert b.found(queries=[vector(axis(3))], limit=1) == ["second 3"]
    assert b.texts() == a.texts() and len(b.texts()) == count - 1


def test_a_node_that_is_behind_the_kept_commits_compares_its_whole_copy(nodes):
    a, b = nodes
    a.write(*({"id": it, "text": f"{it} parcel"} for it in ("stays", "changes", "goes")))
    assert len(words(b, "parcel")) == 3
    a.write({"id": "changes", "text": "after"}, {"id": "comes", "text": "new"})
    a.Delete(ids=["goes"])
    query(nodes.url, "DELETE FROM rearview.commits WHERE number = 3")
    grown = growth(b.server)
    assert words(b, "parcel") == ["stays parcel"]
    assert b.texts() == ["stays parcel", "after", "new"]
    assert grown("rearview_catch_ups_total", by="whole") == 1


@pytest.mark.parametrize("erase", ["DeleteNamespace", "Delete"])
def test_an_erasure_reaches_the_files_of_a_node_that_nobody_calls(nodes, erase):
    a, b = nodes
    text = secret()
    a.write({"id": "m", "text": text})
    assert b.found(queries=[keyword(text)]) == [text] and holders(b.server, text)
    getattr(a, erase)(**({"ids": ["m"], "purge": True} if erase == "Delete" else {}))
    assert not holders(a.server, text)
    eventually(lambda: is_purged(b, text))
    assert text not in str(b.ListTrace())
    for table in ("entries", "past"):
        held = f"SELECT 1 FROM rearview.{table} WHERE position(%s IN value) > 0"
        assert not query(nodes.url, held, text.encode())


def test_an_erased_namespace_does_not_return_from_a_node_that_was_down(nodes):
    a, b = nodes
    text, reborn = secret(), f"{a.namespace}/reborn"
    for name in (a.namespace, reborn):
        b.write({"id": "old", "text": text}, namespace=name, idempotency_key="first")
        b.Search(queries=[keyword(text)], namespace=name)
    b.server.kill()
    for name in (a.namespace, reborn):
        a.DeleteNamespace(namespace=name)
    a.write("A new start", namespace=reborn)
    # Too long ago for any but the look at the start to find.
    query(nodes.url, "UPDATE rearview.namespaces SET epoch = 1 WHERE epoch > 0")
    assert holders(b.server, text)

    b.server.start()
    eventually(lambda: is_purged(b, text))
    b.write("And more", namespace=reborn)
    for api in nodes:
        assert words(api, text) == []
        with refused("NOT_FOUND"):
            api.info()
        assert [it.text for it in api.listed(namespace=reborn)] == ["A new start", "And more"]


def test_a_damaged_cache_is_begun_afresh(nodes):
    _, b = nodes
    b.write("It is safe in the database")
    b.server.stop()
    for manifest in b.server.data_dir.glob("store/MANIFEST-*"):
        manifest.write_bytes(manifest.read_bytes()[:20])
    b.server.start()
    assert b.texts() == ["It is safe in the database"]
    assert "is begun afresh" in b.server.log


def test_what_is_idle_leaves_the_node_and_what_is_old_leaves_the_database(start_nodes):
    brief = [f"--{it}-seconds=1" for it in ("copy-idle", "retention", "watch-retention")]
    [api] = nodes = start_nodes(1, *NO_MODEL, *PATIENT, *brief)
    text = secret()
    api.write(text, idempotency_key="key")
    eventually(lambda: not holders(api.server, text))
    for table in ("past", "commits"):
        eventually(lambda table=table: not query(nodes.url, f"SELECT 1 FROM rearview.{table}"))
    assert words(api, text) == [text]
