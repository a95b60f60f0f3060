"""A node's start: the driver, the URL, the schema and the folder."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rearview_server.errors import StartupError
from rearview_server.storage.postgres.dialing import Dial
from rearview_server.storage.postgres.opening import set_up_session
from rearview_server.storage.postgres.schema import SCHEMA_VERSION
from rearview_server.testing import LocalServer
from tests.calls import Calls, refused
from tests.cluster.nodes import NO_MODEL, PATIENT
from tests.cluster.postgres import query
from tests.cluster.programs import free_port
from tests.safekeeping.stores import contents_of, run
from tests.telemetry.watching import failed_start

PASSWORD = "s3cret-words"


def set_up(url, most_wait_seconds=0):
    with set_up_session(Dial.of(url, 60, 60), most_wait_seconds):
        pass


def test_a_single_machine_needs_no_driver_and_a_node_says_how_to_get_it(postgres, tmp_path):
    (tmp_path / "psycopg.py").write_text("raise ImportError('it is not installed')")
    env, folder = {"PYTHONPATH": str(tmp_path)}, tmp_path / "data"
    with LocalServer(folder, *NO_MODEL, env=env) as server, Calls(server, "test") as api:
        assert api.write("hello")
    assert "`cluster` extra" in failed_start(folder, "--database-url", postgres.url(), **env)


@pytest.mark.parametrize(
    ("url", "told"),
    [
        ("mysql://ana:{password}@{address}/db", "is not a PostgreSQL URL"),
        ("postgresql://ana:{password}%zz@{address}/db", "is not a PostgreSQL URL"),
        ("postgresql://ana:{password}/x@{address}/db", "is not a PostgreSQL URL"),
        ("postgresql://ana:x@{password}@{address}/db", "is not a PostgreSQL URL"),
        ("postgresql://ana:{password}@{address}/postgres", 'role "ana" does not exist'),
        ("postgresql://postgres:{password}@{address}/none", 'database "none" does not exist'),
        ("postgresql://postgres:{password}@{address}/postgres?sslmode=odd", "sslmode"),
    ],
)
def test_a_url_that_cannot_work_is_told_with_no_wait_and_no_password(postgres, url, told):
    with pytest.raises(StartupError, match=told) as caught:
        set_up(url.format(password=PASSWORD, address=postgres.address), most_wait_seconds=3600)
    assert PASSWORD not in str(caught.value)


def test_a_role_needs_only_a_schema_of_its_own(postgres):
    url = postgres.new_database()
    query(url, "CREATE ROLE modest LOGIN")
    as_modest = url.replace("postgres@", "modest@")
    with pytest.raises(StartupError, match="permission denied"):
        set_up(as_modest)
    query(url, "CREATE SCHEMA rearview AUTHORIZATION modest")
    set_up(as_modest)
    assert query(as_modest, "SELECT count(*) FROM rearview.namespaces") == [(0,)]


def test_nodes_that_start_together_migrate_once(postgres):
    url = postgres.new_database()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(set_up, [url] * 6))
    versions = query(url, "SELECT version FROM rearview.migrations ORDER BY version")
    assert versions == [(it + 1,) for it in range(SCHEMA_VERSION)]


def test_a_node_passes_a_dead_host_and_serves_only_a_schema_that_it_knows(postgres, start_nodes):
    url = postgres.new_database()
    [api] = start_nodes(1, *NO_MODEL, *PATIENT, url=url.replace("@", f"@127.0.0.1:{free_port()},"))
    later = SCHEMA_VERSION + 1
    query(url, "INSERT INTO rearview.migrations VALUES (%s, %s)", later, SCHEMA_VERSION)
    set_up(url)
    assert api.write("A migration that only adds stops no node")

    query(url, "UPDATE rearview.migrations SET oldest_node = version")
    with refused("UNAVAILABLE"):
        api.List()
    with pytest.raises(StartupError, match=f"needs version {later} or later"):
        set_up(url)

    api.server.stop()
    folder = api.server.data_dir
    assert "is the cache of a cluster's node" in failed_start(folder)
    assert "is the cache of a cluster's node" in run("check", folder, code=1).stderr


def test_a_single_machines_store_is_not_taken_for_a_cache(postgres, tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store" / "CURRENT").write_text("precious")
    before = contents_of(tmp_path / "store")
    assert "`rearview migrate`" in failed_start(tmp_path, "--database-url", postgres.url())
    assert contents_of(tmp_path / "store") == before
