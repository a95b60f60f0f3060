import secrets
import uuid
from contextlib import ExitStack, closing

import pytest

from clients.scenarios.drivers import DRIVERS, Driver
from clients.scenarios.proxy import Proxy
from rearview_server.testing import LocalServer
from tests.calls import Calls
from tests.certificates import Certificates
from tests.chat_endpoint import ChatEndpoint
from tests.conftest import ONLY_WHEN_ASKED
from tests.forking import forking_servers


def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.timeout(180))  # Only to end a driver that hangs.


@pytest.fixture(scope="session", autouse=True)
def forks_servers():
    with forking_servers():
        yield


def _serving(*flags, **options):
    with LocalServer(None, *ONLY_WHEN_ASKED, *flags, **options) as running:
        yield running
    assert "Traceback" not in running.log, running.log


@pytest.fixture(scope="session")
def server():
    yield from _serving()


@pytest.fixture(scope="session")
def fragile_server():
    """One to restart, and to run into limits on."""
    yield from _serving("--embedder", "none", "--max-streams", "2")


@pytest.fixture(scope="session")
def forgetful_server():
    yield from _serving("--embedder", "none", "--watch-retention-seconds", "1")


@pytest.fixture(scope="session")
def pki(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("pki"))


@pytest.fixture(scope="session")
def guarded_server(pki):
    """It wants a key, and a client certificate."""
    tls = ["--tls-cert", pki.server, "--tls-key", pki.server_key, "--tls-client-ca", pki.ca]
    yield from _serving("--embedder", "none", *tls, api_key=secrets.token_urlsafe())


@pytest.fixture(scope="session")
def llm():
    with ChatEndpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def chatty_server(llm):
    yield from _serving("--embedder", "none", *llm.flags)


@pytest.fixture(scope="session")
def driver_for():
    """Keeps each driver for the session, unless a test has left it waiting for an answer."""
    running = {}
    with ExitStack() as started:

        def get(language):
            if language not in running or not running[language].is_ready:
                running[language] = started.enter_context(closing(Driver(language)))
            return running[language]

        yield get


@pytest.fixture(params=DRIVERS, ids=lambda language: f"{language}_")
def language(request):
    return request.param


@pytest.fixture
def namespace():
    return f"客户/{uuid.uuid4().hex}"


@pytest.fixture
def client(driver_for, language, server, namespace):
    driver = driver_for(language)
    driver.connect(address=server.address, namespace=namespace)
    yield driver
    if driver.is_ready:
        driver.connect(address=server.address)  # Closes its streams.


@pytest.fixture
def api(server, namespace):
    """The same namespace through bare stubs, to see what has really been stored."""
    with Calls(server, namespace) as calls:
        yield calls


@pytest.fixture
def proxy(client, server, namespace):
    """The client is connected through it."""
    with closing(Proxy(server.address)) as running:
        client.connect(address=running.address, namespace=namespace)
        yield running
