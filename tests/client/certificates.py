"""Self-signed certificates, made by the openssl command, for a server and for a client."""

import shutil
import subprocess
from types import SimpleNamespace

import grpc
import pytest


def make_certificates(folder):
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl command")
    made = SimpleNamespace()
    for name, names in (("server", "DNS:memory.test,IP:127.0.0.1"), ("client", "DNS:client.test")):
        certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
        command = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-newkey", "rsa:2048"]
        command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName={names}"]
        subprocess.run(
            [*command, "-out", certificate, "-keyout", key], check=True, capture_output=True
        )
        vars(made).update({name: certificate, f"{name}_key": key})
    pairs = [(made.server_key.read_bytes(), made.server.read_bytes())]
    made.one_way = grpc.ssl_server_credentials(pairs)
    made.mutual = grpc.ssl_server_credentials(pairs, made.client.read_bytes(), True)
    return made
