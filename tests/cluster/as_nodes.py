"""A pytest plugin that makes every server of the other tests a node of a cluster.

Each data folder stands for one database. A node's cache is emptied at each start, so whatever a
test finds after a restart has come from PostgreSQL.
"""

import shutil

import pytest

from rearview_server.storage.data_folder import STORE
from rearview_server.testing import LocalServer
from tests.cluster.nodes import PATIENT
from tests.cluster.postgres import Postgres


def pytest_collection_modifyitems(config, items):
    """Keeps those that use a server, and do not look into a single machine's files."""
    kept = [it for it in items if _has_server(it) and not it.get_closest_marker("single_machine")]
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


def _has_server(item):
    return "LocalServer" in vars(item.module) or {"server", "own_server"} & set(item.fixturenames)


@pytest.fixture(scope="session", autouse=True)
def servers_are_nodes():
    urls, start = {}, LocalServer.start

    def start_as_node(server):
        if server.data_dir not in urls:
            urls[server.data_dir] = postgres.new_database()
        if "--database-url" not in server.flags:
            server.flags += ["--database-url", urls[server.data_dir], *PATIENT]
        shutil.rmtree(server.data_dir / STORE, ignore_errors=True)
        return start(server)

    with Postgres() as postgres, pytest.MonkeyPatch.context() as patch:
        patch.setattr(LocalServer, "start", start_as_node)
        yield
