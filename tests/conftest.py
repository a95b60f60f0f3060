import signal
import uuid

import pytest

from rearview_server.testing import LocalServer
from tests.calls import Calls
from tests.embeddings_endpoint import EmbeddingsEndpoint
from tests.forking import UnforkedServer, forking_servers

ONLY_WHEN_ASKED = ("--reflect-every-turns", "0", "--reflect-every-tokens", "0")


@pytest.fixture(scope="session", autouse=True)
def hears_ctrl_c():
    """A suite that was started in the background ignores SIGINT, and so would its children."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def forks_servers(hears_ctrl_c):
    with forking_servers():
        yield


@pytest.fixture(scope="session")
def server():
    """It reflects only when asked to, or in a namespace that sets when."""
    with UnforkedServer(None, *ONLY_WHEN_ASKED) as running:
        yield running
    assert "Traceback" not in running.log, running.log


@pytest.fixture
def namespace():
    return f"test/{uuid.uuid4().hex}"


@pytest.fixture
def api(server, namespace):
    with Calls(server, namespace) as calls:
        yield calls


@pytest.fixture
def own_server(tmp_path):
    """Starts a server that the test may stop and restart, and gives calls to it."""
    started = []

    def start(*flags, **options):
        server = LocalServer(tmp_path / "data", *ONLY_WHEN_ASKED, *flags, **options).start()
        started.append(Calls(server, "test"))
        return started[-1]

    yield start
    for calls in started:
        calls.close()
        calls.server.stop()
        assert "Traceback" not in calls.server.log, calls.server.log


@pytest.fixture
def endpoint_api(own_server):
    """Calls to a server that embeds through a scripted endpoint, which is `.endpoint`."""
    with EmbeddingsEndpoint() as endpoint:
        calls = own_server("--embedder", "scripted", "--embedder-base-url", endpoint.url)
        calls.endpoint = endpoint
        yield calls
        endpoint.release()
