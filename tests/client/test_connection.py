import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import rearview
from rearview.v1 import memory_service_pb2 as pb
from rearview_server.testing import LocalServer


class LossyRelay(grpc.GenericRpcHandler):
    """Passes each call to the real server, and loses the first reply of each method."""

    def __init__(self, channel):
        self.channel = channel
        self.methods = []

    def service(self, details):
        def relay(request, context):
            reply = self.channel.unary_unary(details.method)(request, timeout=60)
            self.methods.append(details.method)
            if self.methods.count(details.method) == 1:
                context.abort(grpc.StatusCode.UNAVAILABLE, "connection reset")
            return reply

        return grpc.unary_unary_rpc_method_handler(relay)


@pytest.fixture
def lossy_address(server):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        relay = grpc.server(ThreadPoolExecutor(1), [LossyRelay(channel)])
        port = relay.add_insecure_port("127.0.0.1:0")
        relay.start()
        yield f"127.0.0.1:{port}"
        relay.stop(None).wait()


def test_a_change_whose_reply_is_lost_is_applied_once(lossy_address, namespace):
    with rearview.Client(lossy_address, namespace) as client:
        [id] = client.write("hello", kind="turn").ids
        assert [memory.id for memory in client.list()] == [id]
        assert client.update(id, text="hi", expected_version=1).memory.version == 2
        assert client.delete(id).deleted_count == 1


def test_a_retried_deletion_of_a_namespace_gives_the_first_count(client, lossy_address, namespace):
    client.write("hello")
    with rearview.Client(lossy_address) as lossy:
        assert lossy.delete_namespace(namespace).deleted_count == 1


def test_a_failed_change_can_be_repeated_under_its_key(lossy_address, namespace):
    with rearview.Client(lossy_address, namespace, retry_timeout=0) as impatient:
        with pytest.raises(rearview.UnavailableError) as caught:
            impatient.write("hello", kind="turn")
        repeat = impatient.write("hello", kind="turn", idempotency_key=caught.value.idempotency_key)
    with rearview.Client(lossy_address, namespace) as client:
        assert [memory.id for memory in client.list()] == repeat.ids


def test_a_call_rides_out_a_restart():
    with LocalServer() as server, rearview.Client(server.address, retry_timeout=120) as client:
        client.write("before")
        server.kill()
        with ThreadPoolExecutor(1) as pool:
            during = pool.submit(client.write, "during")
            server.start()
            during.result()
        assert [memory.text for memory in client.list()] == ["before", "during"]


def test_an_absent_server_is_named_with_the_remedy(dead_address):
    with pytest.raises(rearview.UnavailableError, match=f"{dead_address}.*rearview serve"):
        rearview.Client(dead_address).write("hello")


def test_a_silent_server_meets_the_deadline():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        client = rearview.Client(f"127.0.0.1:{silent.getsockname()[1]}", timeout=0.2)
        with client, pytest.raises(rearview.DeadlineExceededError):
            client.write("hello")


def test_loopback_is_reached_despite_a_proxy(server, namespace, dead_address, monkeypatch):
    for name in ("grpc_proxy", "https_proxy", "http_proxy"):
        monkeypatch.setenv(name, f"http://{dead_address}")
    for name in ("no_grpc_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with rearview.Client(server.address, namespace) as client:
        assert client.write("direct").ids


def test_settings_come_from_arguments_then_variables_then_defaults(monkeypatch):
    def settings(*arguments):
        client = rearview.Client(*arguments)
        return client.address, client.namespace

    monkeypatch.delenv("REARVIEW_ADDRESS", raising=False)
    monkeypatch.delenv("REARVIEW_NAMESPACE", raising=False)
    assert settings() == ("127.0.0.1:50051", "default")
    monkeypatch.setenv("REARVIEW_ADDRESS", "localhost:7")
    monkeypatch.setenv("REARVIEW_NAMESPACE", "team")
    assert settings() == ("localhost:7", "team")
    assert settings("[::1]:8", "me") == ("[::1]:8", "me")


def test_an_empty_variable_does_not_mean_the_default_namespace(server, monkeypatch):
    monkeypatch.setenv("REARVIEW_NAMESPACE", "")
    with (
        rearview.Client(server.address) as client,
        pytest.raises(rearview.InvalidArgumentError, match="namespace"),
    ):
        client.write("a user's id was missing")


@pytest.mark.parametrize("address", ["", "localhost", "http://localhost:1", "localhost:99999"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(rearview.InvalidArgumentError, match="HOST:PORT"):
        rearview.Client(address)


@pytest.mark.parametrize("timeout", [0, -1, float("inf"), "5"])
def test_a_deadline_is_always_finite(timeout):
    with pytest.raises(rearview.InvalidArgumentError, match="timeout"):
        rearview.Client(timeout=timeout)


def test_a_kind_that_only_a_newer_server_knows_is_unknown():
    reply = pb.GetResponse(memory={"text": "new", "kind": 99}).SerializeToString()
    handlers = {"Get": grpc.unary_unary_rpc_method_handler(lambda request, context: reply)}
    service = grpc.method_handlers_generic_handler("rearview.v1.MemoryService", handlers)
    newer = grpc.server(ThreadPoolExecutor(1), [service])
    port = newer.add_insecure_port("127.0.0.1:0")
    newer.start()
    try:
        with rearview.Client(f"127.0.0.1:{port}") as client:
            assert client.get("m").kind is rearview.Kind.UNKNOWN
    finally:
        newer.stop(None).wait()
