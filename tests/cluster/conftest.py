from contextlib import ExitStack

import pytest

from tests.cluster.nodes import Nodes
from tests.cluster.postgres import Postgres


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
