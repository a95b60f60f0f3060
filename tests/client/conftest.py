import socket

import pytest

import rearview


@pytest.fixture
def client(server, namespace):
    with rearview.Client(server.address, namespace) as client:
        yield client


@pytest.fixture
def dead_address():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"
