"""A pytest plugin that makes every server of the other tests a node of a cluster.

Each data folder stands for one database. A node's cache is emptied at each start, so whatever a
test finds after a restart has come from PostgreSQL. A saved index keeps it, to be tested too.
"""

import shutil
from contextlib import closing

import pytest

from rearview_server.cluster.snapshot import whole_store
from rearview_server.safekeeping.check import check_folder
from rearview_server.storage.data_folder import INDEXES, NODE_FILE, STORE
from rearview_server.storage.postgres.dialing import Dial
from rearview_server.storage.postgres.opening import open_link
from rearview_server.testing import LocalServer
from tests.cluster.nodes import PATIENT
from tests.cluster.postgres import Postgres
from tests.safekeeping import stores


def pytest_collection_modifyitems(config, items):
    """Keeps those that use a server, and do not look into a single machine's files."""
    kept = [it for it in items if _has_server(it) and not it.get_closest_marker("single_machine")]
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


def _has_server(item):
    return "LocalServer" in vars(item.module) or {"server", "own_server"} & set(item.fixturenames)


class Databases:
    def __init__(self, postgres):
        self._postgres = postgres
        self._by_folder, self._by_node = {}, {}

    def of(self, folder):
        if folder not in self._by_folder:
            self._by_folder[folder] = self._new_for(folder)
        return self._by_folder[folder]

    def note_node_in(self, folder):
        self._by_node[(folder / NODE_FILE).read_text()] = self.of(folder)

    def _new_for(self, folder):
        if (folder / NODE_FILE).exists():  # The test has copied another server's folder.
            original = self._by_node[(folder / NODE_FILE).read_text()]
            (folder / NODE_FILE).write_text("")
            return self._postgres.new_database(like=original)
        url = self._postgres.new_database()
        if (folder / STORE).exists():  # Or restored a backup.
            stores.run("migrate", "--data-dir", folder, "--database-url", url)
            shutil.rmtree(folder)
        return url

    def check(self, folder, **options):
        """Checks what the database holds, in place of a node's cache."""
        if not (folder / NODE_FILE).exists():
            return check_folder(folder, **options)
        with (
            closing(open_link(Dial.of(self.of(folder), 60, 60), 3, 0)) as link,
            whole_store(link, folder, lambda: False) as store,
            store.checkpoint() as checkpoint,
        ):
            return check_folder(checkpoint.parent, **options)


@pytest.fixture(scope="session", autouse=True)
def servers_are_nodes():
    start = LocalServer.start

    def start_as_node(server):
        url, folder = databases.of(server.data_dir), server.data_dir
        if "--database-url" not in server.flags:
            server.flags[:0] = ["--database-url", url, *PATIENT]
        if server._process is None and not any(folder.glob(f"{INDEXES}/*")):
            shutil.rmtree(folder / STORE, ignore_errors=True)
        start(server)
        databases.note_node_in(folder)
        return server

    with Postgres() as postgres, pytest.MonkeyPatch.context() as patch:
        databases = Databases(postgres)
        patch.setattr(LocalServer, "start", start_as_node)
        patch.setattr(stores, "check_folder", databases.check)
        yield
