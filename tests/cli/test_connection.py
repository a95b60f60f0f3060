import subprocess

import pytest

from tests.cli.test_terminal import COMMAND
from tests.client.scripted import ScriptedServer, acknowledgement


@pytest.fixture
def guarded(certificates, variables):
    """A server that wants a client certificate, and to which the commands go."""
    with ScriptedServer(certificates.for_server(mutual=True)) as server:
        server.on("Write", acknowledgement)
        variables.update(REARVIEW_ADDRESS=server.address, REARVIEW_API_KEY="secret")
        yield server


def test_a_command_sends_the_key_over_mutual_tls(run, guarded, certificates):
    files = {"ca": certificates.ca, "cert": certificates.client, "key": certificates.client_key}
    run("write", "tea", "--json", *(f"--tls-{name}={file}" for name, file in files.items()))
    assert guarded.calls[0].headers["authorization"] == "Bearer secret"


@pytest.mark.parametrize("command", ["list", "watch"])
def test_a_failed_handshake_is_one_line(guarded, variables, command):
    variables.pop("GRPC_VERBOSITY", None)
    ended = subprocess.run([*COMMAND, command, "--tls"], env=variables, capture_output=True)
    [line] = ended.stderr.decode().splitlines()
    assert ended.returncode == 1
    assert "handshake" in line.lower()
    assert "secret" not in line


def test_a_missing_file_or_key_is_named(run, tmp_path):
    assert "absent.pem" in run("list", f"--tls-ca={tmp_path}/absent.pem", code=1).stderr
    assert "--tls-key" in run("list", "--tls-cert=client.pem", code=2).stderr
