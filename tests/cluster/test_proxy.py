"""The shipped HAProxy configuration, before three real nodes."""

import re
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer
from types import SimpleNamespace

import grpc
import psycopg
import pytest
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

import rearview
from tests.api.mcp.agents import connected
from tests.calls import Calls, eventually, refused, turn
from tests.cluster.nodes import NO_MODEL, PATIENT, Nodes, frozen
from tests.cluster.postgres import Postgres
from tests.cluster.proxy import HEADER, Directory, Proxy
from tests.json_calls import JsonCalls
from tests.telemetry.watching import METRICS_KEY, Scrape

FLAGS = [*NO_MODEL, *PATIENT, "--metrics-key", METRICS_KEY, "--allowed-hosts", "memory.test"]
# So many that a node gets none in under one run of a million.
MANY = 48


@pytest.fixture(scope="module")
def running():
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        directory = stack.enter_context(Directory())
        nodes = stack.enter_context(Nodes(postgres.new_database(), *FLAGS))
        # The proxy starts first, so it must find the nodes as they come.
        proxy = stack.enter_context(Proxy(directory))
        nodes.start_each([directory.enrol() for _ in range(3)])
        yield SimpleNamespace(postgres=postgres, directory=directory, nodes=nodes, proxy=proxy)


@pytest.fixture
def proxy(running):
    running.proxy.await_nodes(3)
    return running.proxy


@pytest.fixture
def nodes(running):
    return running.nodes


@pytest.fixture
def api(proxy, namespace):
    with proxy.calls(namespace) as calls:
        yield calls


def new_namespaces(count=MANY):
    return [f"test/{uuid.uuid4().hex}" for _ in range(count)]


def shares(nodes, action, **labels):
    """How many of the action's Lists each node answered."""

    def counts():
        return [Scrape(it.server)("rearview_calls_total", rpc="List", **labels) for it in nodes]

    before = counts()
    made = len(action())
    # A call is counted just after its reply is sent.
    eventually(lambda: sum(counts()) == sum(before) + made)
    return [now - then for now, then in zip(counts(), before, strict=True)]


def home_of(api, nodes):
    return nodes[shares(nodes, lambda: [api.List()]).index(1)]


def with_streams(nodes):
    return [it for it in nodes if Scrape(it.server)("rearview_streams_open")]


def list_over_grpc(proxy, namespaces, with_header=True):
    """All on one connection, so that it is each call that is routed."""
    with Calls(proxy, "") as calls:
        return [
            calls.rpc("List")(
                calls.request("List", namespace=name), 120, [(HEADER, name)] * with_header
            )
            for name in namespaces
        ]


def list_over_http(proxy, namespaces, with_header=True):
    with JsonCalls(proxy) as http:
        return [
            http.post(
                "/v1/list", json={"namespace": name}, headers=[(HEADER, name)] * with_header
            ).raise_for_status()
            for name in namespaces
        ]


either_door = pytest.mark.parametrize("list_each", [list_over_grpc, list_over_http])


@either_door
def test_a_namespace_sticks_to_one_node(proxy, nodes, namespace, list_each):
    assert sorted(shares(nodes, lambda: list_each(proxy, [namespace] * 10))) == [0, 0, 10]


@either_door
def test_namespaces_spread_over_the_nodes(proxy, nodes, list_each):
    assert all(shares(nodes, lambda: list_each(proxy, new_namespaces())))


@either_door
def test_calls_with_no_header_spread_over_the_nodes(proxy, nodes, namespace, list_each):
    assert all(shares(nodes, lambda: list_each(proxy, [namespace] * MANY, with_header=False)))


def test_the_client_is_routed_by_a_namespace_in_any_script(proxy, nodes):
    with rearview.Client(proxy.address, namespace="客户/张三, 李四") as client:
        client.write("订单号12345已发货")
        assert client.search("订单12345")[0].text == "订单号12345已发货"
        assert sorted(shares(nodes, lambda: [list(client.list()) for _ in range(5)])) == [0, 0, 5]


def test_a_refusal_keeps_its_details(api):
    with refused() as refusal:
        api.Search(query="tea", limit=-1)
    assert refusal.field == "limit"


def test_a_request_and_a_reply_may_be_large(api):
    metadata = {"padding": "x" * 60_000}
    api.write(*({"text": f"Note {n}", "metadata": metadata} for n in range(40)))
    assert len(api.listed()) == 40


def test_a_watch_hears_a_write_stream(api):
    watcher = api.watch()
    batches = [{"memories": [{"id": f"m{n}", "text": f"Batch {n}"}]} for n in range(5)]
    assert len(list(api.write_stream(batches))) == 5
    assert watcher.told(5) == [("created", f"m{n}") for n in range(5)]


def test_one_connection_holds_over_a_hundred_watches_and_ends_them(api, nodes):
    watchers = [api.watch() for _ in range(110)]
    api.write({"id": "tea", "text": "I like tea"})
    assert all(watcher.told(1) == [("created", "tea")] for watcher in watchers)
    for watcher in watchers:
        watcher.messages.cancel()
    eventually(lambda: not with_streams(nodes))


def test_a_watch_that_is_not_read_holds_up_no_other_call(proxy, namespace):
    metadata = {"padding": "x" * 60_000}
    small_window = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    with Calls(proxy, namespace, options=small_window) as api:
        api.metadata.append((HEADER, namespace))
        watcher = api.watch()
        for n in range(20):
            api.write({"text": f"Note {n}", "metadata": metadata}, timeout=20)
        assert len(watcher.take(20)) == 20


def test_a_watch_on_a_hung_node_is_ended(running, nodes, namespace):
    with Proxy(running.directory, NODES_WATCH_SILENCE="4s") as proxy, proxy.calls(namespace) as api:
        proxy.await_nodes(3)
        eventually(lambda: not with_streams(nodes))
        watcher = api.watch()
        (home,) = with_streams(nodes)
        with frozen(home.server.pid), pytest.raises(grpc.RpcError, match="Stream removed"):
            watcher.take(1)


def test_http_writes_and_searches(proxy, namespace):
    with JsonCalls(proxy, namespace) as http:
        http.call("write", memories=[{"text": "I like tea"}])
        for _ in range(3):
            assert http.call("search", query="tea")["hits"][0]["memory"]["text"] == "I like tea"


def test_the_nodes_check_the_host_and_origin_that_the_caller_sent(proxy):
    with JsonCalls(proxy) as http:

        def status(host, origin):
            headers = {"Host": host, "Origin": f"http://{origin}"}
            return http.post("/v1/list_namespaces", json={}, headers=headers).status_code

        assert status("memory.test:8765", "memory.test:8765") == 200
        assert status("elsewhere.test", "elsewhere.test") == 403
        assert status("memory.test:8765", "elsewhere.test") == 403


def test_the_console_and_its_files_are_served(proxy):
    with JsonCalls(proxy) as http:
        page = http.get("/").raise_for_status()
        files = re.findall(r'(?:src|href)="([^":#]+\.(?:js|css))"', page.text)
        assert files
        for path in files:
            http.get(path).raise_for_status()


@pytest.mark.parametrize(("path", "client"), [("mcp", streamable_http_client), ("sse", sse_client)])
def test_mcp_works_over_either_transport(proxy, namespace, path, client):
    with connected(client(f"http://{proxy.http_address}/{path}/{namespace}")) as agent:
        agent.write(text="I like tea")
        for _ in range(3):
            assert agent.texts() == ["I like tea"]


def test_a_killed_nodes_namespaces_move_with_nothing_lost(proxy, nodes, api, namespace):
    names = new_namespaces(12)
    home = home_of(api, nodes)
    with rearview.Client(proxy.address, namespace=namespace) as client, client.watch() as changes:
        for name in (*names, namespace):
            client.write("Before", namespace=name)
        assert next(changes).memory.text == "Before"
        home.server.kill()
        try:
            # A new connection's call needs no retry, even before the checks have missed the node.
            assert len(list_over_grpc(proxy, [namespace])[0].memories) == 1
            proxy.await_nodes(2)
            assert all(len(it.memories) == 1 for it in list_over_grpc(proxy, names))
            assert all(len(it.json()["memories"]) == 1 for it in list_over_http(proxy, names))
            client.write("After")
            assert next(changes).memory.text == "After"
        finally:
            home.server.start()
    proxy.await_nodes(3)
    assert home_of(api, nodes) is home
    assert sorted(api.texts()) == ["After", "Before"]


def test_a_call_that_reached_a_node_is_not_sent_to_another(running, proxy, nodes, api):
    home = home_of(api, nodes)
    api.write("First")
    with psycopg.connect(nodes.url) as connection, ThreadPoolExecutor() as pool:
        # Locks on every table keep the Write inside its node.
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'rearview'")
        connection.execute("LOCK " + ", ".join(f"rearview.{name}" for (name,) in tables))
        writing = pool.submit(api.write, turn("Second"))
        eventually(lambda: Scrape(home.server)("rearview_calls_in_progress"))
        home.server.kill()
        connection.rollback()
        try:
            assert writing.exception().code().name == "UNAVAILABLE"
        finally:
            home.server.start()
    assert api.texts() == ["First"]


def test_stale_reads_pass_while_the_database_is_down(running, proxy, api, namespace):
    api.write("I like tea")
    assert api.found("tea") == ["I like tea"]
    with JsonCalls(proxy, namespace) as http:
        http.headers[HEADER] = dict(api.metadata)[HEADER]
        http.call("search", query="tea")
        running.postgres.stop()
        try:
            proxy.await_nodes(3, ready=0)
            reply = api.Search(query="tea", allow_stale=True)
            assert reply.stale
            assert [hit.memory.text for hit in reply.hits] == ["I like tea"]
            assert http.call("search", query="tea", allow_stale=True)["stale"]
            with refused("UNAVAILABLE") as refusal:
                api.Search(query="tea")
            assert refusal.reason == "DATABASE_UNAVAILABLE"
        finally:
            running.postgres.start()
    proxy.await_nodes(3)
    assert not api.Search(query="tea", allow_stale=True).stale


class Probes(BaseHTTPRequestHandler):
    """A node's two probes, and no more of it."""

    def do_GET(self):
        self.send_response_only(200 if self.server.is_ready or self.path == "/healthz" else 503)
        self.end_headers()


def test_an_unready_node_gets_calls_only_while_none_is_ready():
    with Directory() as directory, Proxy(directory) as proxy, ExitStack() as stack:
        for is_ready in (False, True):
            directory.enrol()
            node = stack.enter_context(
                TCPServer((directory.hosts[-1], directory.http_port), Probes)
            )
            node.is_ready = is_ready
            threading.Thread(target=node.serve_forever, args=[0.05], daemon=True).start()
            stack.callback(node.shutdown)
        proxy.await_nodes(1)
        node.is_ready = False
        proxy.await_nodes(2, ready=0)
        node.is_ready = True
        proxy.await_nodes(1)


def test_with_no_node_a_call_is_unavailable():
    with Directory() as directory, Proxy(directory) as proxy, proxy.calls("test") as api:
        proxy.await_nodes(0)
        with pytest.raises(grpc.RpcError) as caught:
            api.List()
        assert caught.value.code().name == "UNAVAILABLE"
        with JsonCalls(proxy) as http:
            assert http.get("/readyz").status_code == 503
