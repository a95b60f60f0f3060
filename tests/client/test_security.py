import subprocess
from pathlib import Path

import pytest

import rearview
from rearview import Tls
from rearview.v1.memory_service_pb2 import WriteRequest
from rearview.v1.memory_service_pb2_grpc import MemoryServiceStub
from tests.client.scripted import ScriptedServer, acknowledgement, refusing


@pytest.fixture
def encrypted(certificates):
    with ScriptedServer(certificates.for_server()) as server:
        server.on("Write", acknowledgement)
        yield server


def test_the_key_comes_from_the_argument_then_the_variable(scripted, connect, monkeypatch):
    scripted.on("Write", acknowledgement)
    monkeypatch.setenv("REARVIEW_API_KEY", "ambient")
    for key in ("given", None, ""):
        connect(scripted.address, api_key=key).write("tea")
    sent = [call.headers.get("authorization") for call in scripted.calls]
    assert sent == ["Bearer given", "Bearer ambient", None]


@pytest.mark.parametrize("key", ["secret\n", "secret钥匙", b"secret"])
def test_a_malformed_key_is_refused_and_not_quoted(key):
    with pytest.raises(rearview.InvalidArgumentError, match="api_key") as caught:
        rearview.Client(api_key=key)
    assert "secret" not in str(caught.value)
    assert "secret" not in repr(rearview.Client(api_key="secret"))


@pytest.mark.parametrize(
    ("namespace", "header"),
    [
        ("acme/张三", "acme%2F%E5%BC%A0%E4%B8%89"),
        ("a-._~ *", "a-._~%20%2A"),
        ("", None),
        ("张" * 86, None),
    ],
)
def test_the_header_is_the_namespace_of_the_call(scripted, connect, namespace, header):
    scripted.on("Write", acknowledgement)
    connect(scripted.address).write("tea", namespace=namespace)
    assert scripted.calls[0].headers.get("x-rearview-namespace") == header


def test_the_generated_stubs_share_the_connection_and_the_key(scripted):
    scripted.on("Write", acknowledgement)
    with rearview.Client(scripted.address, "n", api_key="k") as client:
        MemoryServiceStub(client.channel).Write(WriteRequest(), metadata=client.headers("a/b"))
    headers = scripted.calls[0].headers
    assert (headers["authorization"], headers["x-rearview-namespace"]) == ("Bearer k", "a%2Fb")


def test_true_trusts_the_systems_roots_and_no_others(encrypted, certificates, connect, monkeypatch):
    with pytest.raises(rearview.UnavailableError, match=r"(?i)Cannot reach.*(handshake|ssl|tls)"):
        connect(encrypted.address, tls=True, retry_timeout=0).write("tea")
    monkeypatch.setenv("SSL_CERT_FILE", certificates.ca)
    assert connect(encrypted.address, tls=True).write("tea").ids == ["tea"]


def test_the_server_must_have_the_expected_name(encrypted, certificates, connect):
    def write(name):
        tls = Tls(ca_file=certificates.ca, server_name=name)
        return connect(encrypted.address, tls=tls, retry_timeout=0).write("tea").ids

    assert write("memory.test") == ["tea"]
    with pytest.raises(rearview.UnavailableError):
        write("other.test")


def test_an_assistant_uses_a_key_and_tls(encrypted, certificates):
    encrypted.on("Chat", refusing("PERMISSION_DENIED"))
    tls = Tls(ca_file=certificates.ca)
    assistant = rearview.Assistant(address=encrypted.address, api_key="k", tls=tls)
    with assistant, pytest.raises(rearview.PermissionDeniedError):
        assistant.chat("hello")
    assert encrypted.calls[0].headers["authorization"] == "Bearer k"
    with pytest.raises(rearview.InvalidArgumentError, match="tls cannot be given along"):
        rearview.Assistant(tls=True, client=rearview.Client())


def test_a_bad_file_is_named_when_the_client_is_made(certificates, tmp_path):
    certificate, key, locked = certificates.client, certificates.client_key, tmp_path / "locked"
    lock = ["openssl", "pkey", "-aes128", "-passout", "pass:word", "-in", key, "-out", locked]
    subprocess.run(lock, check=True)
    (tmp_path / "empty").touch()
    for tls, words in [
        ("yes", "tls must be True"),
        (Tls(ca_file=tmp_path / "missing"), "ca_file cannot be read"),
        (Tls(ca_file=tmp_path / "empty"), "ca_file holds no PEM"),
        (Tls(ca_file=key), "ca_file holds no PEM"),
        (Tls(cert_file=certificate), "key_file must be given"),
        (Tls(key_file=key), "cert_file must be given"),
        (Tls(cert_file=certificate, key_file=certificates.other_key), "and its key"),
        (Tls(cert_file=certificate, key_file=locked), "key_file is encrypted"),
        (Tls(cert_file=certificate, key_file=Path(key).read_text()), "not its content$"),
    ]:
        with pytest.raises(rearview.InvalidArgumentError, match=words):
            rearview.Client(tls=tls)
