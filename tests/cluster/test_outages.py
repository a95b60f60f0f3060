"""The database stops, falls silent, loses its standby, or comes back with less."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import psycopg
import pytest

from rearview.v1.job_pb2 import JOB_STATE_SUCCEEDED
from rearview_server.testing import LocalServer
from tests.calls import Calls, eventually, fact, keyword, refused, turn
from tests.cluster.nodes import NO_MODEL, Nodes, frozen, soon
from tests.cluster.postgres import Postgres, query
from tests.json_calls import JsonCalls
from tests.lifecycle.test_purge import holders, secret
from tests.storage.full_disk import fill, small_disk

BRIEF = ("--database-timeout-seconds", "2", "--lease-seconds", "2")
KETTLE = [keyword("kettle")]


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(scope="module")
def pair(postgres):
    with Nodes(postgres.new_database(), *NO_MODEL, *BRIEF) as started:
        started.start(2)
        yield started


@pytest.fixture
def nodes(pair, postgres, namespace):
    postgres.start()
    for api in pair:
        api.namespace = namespace
    soon(lambda: pair[0].write({"id": "m", "text": "Ana's kettle is blue"}))
    assert soon(pair[1].texts)
    return pair


def status_of(api, path):
    with JsonCalls(api.server) as http:
        return http.get(path).status_code


def check_unavailable(call):
    with refused("UNAVAILABLE") as refusal:
        call()
    assert refusal.reason == "DATABASE_UNAVAILABLE"
    assert "127.0.0.1" not in refusal.message
    return refusal.message


def test_calls_fail_while_the_database_is_down_and_recover_by_themselves(nodes, postgres):
    a, b = nodes
    watcher = b.watch()
    postgres.kill()
    for call in (
        lambda: a.write("lost"),
        lambda: next(a.write_stream([{"memories": [{"text": "lost"}]}])),
        lambda: a.Search(queries=KETTLE),
        lambda: a.BatchSearch(searches=[{"queries": KETTLE}]),
        lambda: watcher.take(1),
        *(a.watch, a.ListNamespaces, a.ListKeys, a.Reflect, a.DeleteNamespace),
        lambda: next(a.Backup()),
    ):
        check_unavailable(call)
    eventually(lambda: status_of(a, "/readyz") == 503)
    assert status_of(a, "/healthz") == 200

    postgres.start()
    job = soon(lambda: a.Reflect(turns=[turn("I live in Porto.")], idempotency_key="k", wait=True))
    assert job.job.state == JOB_STATE_SUCCEEDED
    assert soon(b.claims) == ["Porto"]
    assert "lost" not in b.texts()
    eventually(lambda: status_of(a, "/readyz") == 200)


def test_a_read_may_ask_for_the_nodes_own_copy(nodes, postgres):
    a, b = nodes
    reads = {
        "Search": {"queries": KETTLE},
        "Get": {"id": "m"},
        "List": {},
        "BuildContext": {"query": "kettle"},
        "Explore": {"entities": ["Ana"]},
    }
    assert not any(getattr(a, rpc)(allow_stale=True, **reads[rpc]).stale for rpc in reads)
    a.write(fact("Ana", "kettle", "red", id="m", text="Ana's kettle is red"))
    a.write("elsewhere", namespace=f"{a.namespace}/new")
    postgres.kill()

    for rpc, fields in reads.items():
        reply = getattr(a, rpc)(allow_stale=True, **fields)
        assert reply.stale and "kettle is red" in str(reply)
    stale = {"queries": KETTLE, "allow_stale": True}
    assert b.found(**stale) == ["Ana's kettle is blue"]
    assert b.BatchSearch(searches=[stale]).results[0].response.stale
    check_unavailable(lambda: b.BatchSearch(searches=[stale, {"queries": KETTLE}]))
    check_unavailable(lambda: a.Get(id="m", allow_stale=True, include_history=True))
    # No hits would pass for an answer.
    assert "no copy" in check_unavailable(lambda: b.Search(namespace=f"{a.namespace}/new", **stale))


def test_a_silent_database_fails_the_calls_that_wait_on_it(nodes, postgres):
    a, _ = nodes
    with psycopg.connect(nodes.url) as other, ThreadPoolExecutor() as pool:
        other.execute("SELECT 1 FROM rearview.namespaces FOR UPDATE")
        writing = pool.submit(check_unavailable, lambda: a.write("It waits for the lock"))
        waits = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        eventually(lambda: writing.done() or query(nodes.url, waits))
        with frozen(postgres.pid):
            check_unavailable(a.List)
            writing.result()
            assert a.List(allow_stale=True).stale
    assert soon(a.texts) == ["Ana's kettle is blue"]


def test_connections_that_the_database_ends_are_made_again_unseen(nodes):
    a, b = nodes
    ours = "FROM pg_stat_activity WHERE application_name = 'rearview'"
    query(nodes.url, f"SELECT pg_terminate_backend(pid, 60000) {ours}")
    soon(lambda: a.write("Still here"))
    assert soon(b.texts)[-1] == "Still here"


def test_a_write_is_not_acknowledged_until_a_required_standby_has_it(nodes):
    a, b = nodes

    def require_standby(names):
        query(nodes.url, f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
        query(nodes.url, "SELECT pg_reload_conf()")

    def write():
        return a.write(turn("Hello"), idempotency_key="once")

    def is_waited_for(probe):
        try:
            a.write(turn("A probe"), namespace=f"probe/{probe}")
        except grpc.RpcError:
            return True

    soon(lambda: b.write("Not yet on the first node", namespace=f"{a.namespace}/cold"))
    require_standby("absent")
    try:
        # Enough at once to take every connection that a write can have.
        with ThreadPoolExecutor(16) as pool:
            eventually(lambda: all(list(pool.map(is_waited_for, range(16)))))
        for _ in range(20):
            assert "standby" in check_unavailable(write)
        waiting = query(nodes.url, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
        assert len(waiting) < 16
        assert soon(b.texts) == ["Ana's kettle is blue"]
        assert soon(lambda: a.listed(namespace=f"{a.namespace}/cold"))
    finally:
        require_standby("")
    soon(write)
    assert soon(b.texts) == ["Ana's kettle is blue", "Hello"]


def test_a_node_that_freezes_in_a_commit_loses_the_lock_and_the_commit(nodes):
    a, b = nodes
    with psycopg.connect(nodes.url) as other, ThreadPoolExecutor() as pool:
        other.execute("SELECT 1 FROM rearview.namespaces FOR UPDATE")
        writing = pool.submit(check_unavailable, lambda: a.write("From the frozen node"))
        waits = """
            SELECT 1 FROM pg_locks JOIN rearview.namespaces it ON it.ctid = (page, tuple)::text::tid
            WHERE locktype = 'tuple' AND name = %s
        """
        eventually(lambda: writing.done() or query(nodes.url, waits, a.namespace.encode()))
        with frozen(a.server.pid):
            other.rollback()
            soon(lambda: b.write("From the other"))
        writing.result()
    assert soon(a.texts) == ["Ana's kettle is blue", "From the other"]


def test_a_restored_database_is_noticed_though_it_has_since_gone_further(nodes, postgres, tmp_path):
    a, b = nodes
    dump, undone, made_later = tmp_path / "dump", secret(), f"{a.namespace}/later"

    def run(program, *arguments):
        subprocess.run([postgres.program(program), "--dbname", nodes.url, *arguments], check=True)

    run("pg_dump", "--format", "custom", "--file", dump)
    b.write(undone)
    b.write(gone := secret(), namespace=made_later)
    assert b.found(queries=[keyword(undone)], peek=True) == [undone]
    b.server.stop()
    run("pg_restore", "--clean", "--single-transaction", dump)
    for text in ("one", "two", "three"):
        soon(lambda text=text: a.write(text))

    b.server.start()
    assert soon(b.texts) == ["Ana's kettle is blue", "one", "two", "three"]
    assert b.found(queries=[keyword(undone)], peek=True) == []
    assert b.listed(namespace=made_later) == []
    eventually(lambda: not holders(b.server, gone))


def test_a_node_whose_disk_is_full_stands_aside_and_comes_back(nodes, tmp_path):
    a, _ = nodes
    flags = [*NO_MODEL, *BRIEF, "--database-url", nodes.url]
    with (
        small_disk(tmp_path) as disk,
        LocalServer(disk / "data", *flags) as server,
        Calls(server, a.namespace) as full,
    ):
        fill(disk / "ballast")
        with refused("UNAVAILABLE"):
            for n in range(10_000):  # The log has some room in hand.
                soon(lambda n=n: a.write({"text": f"{n}", "metadata": {"pad": "x" * 60_000}}))
                full.Get(id="m")
        eventually(lambda: status_of(full, "/readyz") == 503)
        (disk / "ballast").unlink()
        eventually(lambda: status_of(full, "/readyz") == 200)
        assert soon(full.texts) == soon(a.texts)
