from contextlib import ExitStack

import pytest

from tests.access.tenants import ADMINISTRATOR
from tests.cluster.nodes import PATIENT, Nodes
from tests.cluster.postgres import Postgres
from tests.telemetry.watching import METRICS_KEY


@pytest.fixture(scope="session")
def postgres():
    """Shared, so a test that stops its database takes `own_postgres`."""
    with Postgres() as running:
        yield running


@pytest.fixture
def own_postgres():
    with Postgres() as running:
        yield running


@pytest.fixture
def start_nodes(request):
    """`a, b = start_nodes(2, *flags)` starts them on a new database, or on the one at `url`."""
    with ExitStack() as stack:

        def start(count, *flags, url=None, **options):
            url = url or request.getfixturevalue("postgres").new_database()
            nodes = stack.enter_context(Nodes(url, *flags, **options))
            nodes.start(count)
            return nodes

        yield start


@pytest.fixture(scope="session")
def three_nodes(postgres):
    flags = ["--metrics-key", METRICS_KEY, *PATIENT]
    with Nodes(postgres.new_database(), *flags, api_key=ADMINISTRATOR) as nodes:
        nodes.start(3)
        yield nodes


@pytest.fixture
def nodes(three_nodes, namespace):
    """Three that tests share, in a namespace of the test's own."""
    for calls in three_nodes:
        calls.namespace = namespace
    return three_nodes
