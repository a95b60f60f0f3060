import socket
from contextlib import ExitStack

import pytest

import rearview
from rearview_server.testing import LocalServer
from tests.certificates import Certificates
from tests.chat_endpoint import ChatEndpoint
from tests.client.awaited import Awaited, background_loop
from tests.client.scripted import ScriptedServer
from tests.conftest import ONLY_WHEN_ASKED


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


@pytest.fixture
def scripted():
    with ScriptedServer() as running:
        yield running


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request):
    """Makes clients of either sort, which the test calls alike."""
    with background_loop() as loop, ExitStack() as clients:

        def connect(address, namespace="n", **options):
            if request.param == "blocking":
                return clients.enter_context(rearview.Client(address, namespace, **options))
            client = rearview.AsyncClient(address, namespace, **options)
            return clients.enter_context(Awaited(client, loop))

        yield connect


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("证书"))


@pytest.fixture(scope="module")
def llm_server():
    """A server whose LLM is scripted. Only Chat and ended sessions call it."""
    with ChatEndpoint() as endpoint:
        flags = [*ONLY_WHEN_ASKED, *endpoint.flags, "--llm-retry-seconds", "3600"]
        with LocalServer(None, *flags) as running:
            running.endpoint = endpoint
            yield running
    assert "Traceback" not in running.log, running.log


@pytest.fixture
def llm(llm_server):
    endpoint = llm_server.endpoint
    endpoint.answer, endpoint.status = "OK", 0
    return endpoint
