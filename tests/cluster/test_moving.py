"""A store moves into a cluster by `rearview migrate`, and out again as a backup."""

import gzip
import json
import subprocess
from contextlib import closing

import pytest

from rearview.v1.job_pb2 import JOB_STATE_SUCCEEDED
from rearview_server.storage import keys
from rearview_server.storage.data_folder import FORMAT_VERSION
from rearview_server.storage.database import Database
from rearview_server.storage.postgres.schema import SCHEMA_VERSION
from rearview_server.testing import LocalServer
from tests.calls import Calls, eventually, turn
from tests.chat_endpoint import ChatEndpoint
from tests.cluster.nodes import NO_MODEL, PATIENT
from tests.reflect.llm_script import answer, claim
from tests.safekeeping.stores import problems_in, run
from tests.storage.formats.sample import ADMINISTRATOR, FOLDER, LASTING
from tests.storage.test_formats import check_sample, every_version, unpacked


def migrate(folder, url, *flags, code=0):
    return run("migrate", "--data-dir", folder, "--database-url", url, *flags, code=code)


def all_but_expiries(folder):
    with closing(Database(folder)) as store:
        queues = (keys.EXPIRIES, keys.LOG_EXPIRIES, keys.PURGES)
        return {key: value for key, value in store.scan(b"") if not key.startswith(queues)}


def serving_sample(start_nodes, url):
    [api] = start_nodes(1, *LASTING, *PATIENT, url=url, api_key=ADMINISTRATOR, namespace="ana")
    return api


@every_version
def test_a_store_moves_in_and_out_with_every_byte(version, postgres, start_nodes, tmp_path):
    store, url = unpacked(version, tmp_path / "store"), postgres.new_database()
    before = all_but_expiries(store)
    assert "in 2 namespaces, and 1 key." in migrate(store, url).stdout
    assert all_but_expiries(store) == before

    api = serving_sample(start_nodes, url)
    (backup := tmp_path / "backup.tar").write_bytes(b"".join(it.data for it in api.Backup()))
    run("restore", backup, "--data-dir", tmp_path / "restored")
    assert problems_in(tmp_path / "restored") == []
    after = all_but_expiries(tmp_path / "restored")
    assert after.keys() == before.keys()
    # A restore moves the revisions on.
    assert all(
        key.startswith((keys.NAMESPACES, keys.ERASURES))
        for key, _ in after.items() - before.items()
    )
    check_sample(api, version)

    api.DeleteNamespace(namespace="own/vectors")
    again = json.loads(migrate(store, url, "--json").stdout)
    assert again == {
        "namespace_count": 0,
        "memory_count": 0,
        "key_count": 0,
        "already_there_count": 2,
    }
    assert [it.name for it in api.ListNamespaces().namespaces] == ["ana"]


@pytest.mark.parametrize("version", range(1, SCHEMA_VERSION + 1))
def test_a_database_of_every_schema_version_opens_whole(version, postgres, start_nodes):
    url, [file] = postgres.new_database(), FOLDER.glob(f"schema{version}-v*.sql.gz")
    psql = [postgres.program("psql"), "--quiet", "--set", "ON_ERROR_STOP=1", "--dbname", url]
    subprocess.run(psql, input=gzip.decompress(file.read_bytes()), check=True, capture_output=True)
    check_sample(serving_sample(start_nodes, url), int(file.name.split("-v")[1].split(".")[0]))


def test_the_present_format_has_a_schema_version_of_its_own():
    assert (FOLDER / f"schema{SCHEMA_VERSION}-v{FORMAT_VERSION}.sql.gz").exists()


def test_a_move_replaces_nothing_and_brings_unfinished_jobs(start_nodes, tmp_path):
    with ChatEndpoint(answer=answer(claim("employer", "Fabrikam")), hang=True) as llm:
        flags = [*NO_MODEL, *llm.flags, "--llm-retry-seconds", "0"]
        [node] = nodes = start_nodes(1, *flags, *PATIENT)
        with LocalServer(tmp_path, *flags) as single, Calls(single, "test") as api:
            api.write("The store's", namespace="both")
            job = api.Reflect(turns=[turn("Fabrikam pays my wages.")]).job
            eventually(lambda: llm.requests)
            assert "is in use" in migrate(tmp_path, nodes.url, code=1).stderr
            single.kill()
        llm.release()

        node.write("The cluster's", namespace="both")
        assert "other contents under 'both'" in migrate(tmp_path, nodes.url, code=1).stderr
        assert [it.name for it in node.ListNamespaces().namespaces] == ["both"]
        node.DeleteNamespace(namespace="both")
        migrate(tmp_path, nodes.url)
        eventually(lambda: node.GetJob(id=job.id).job.state == JOB_STATE_SUCCEEDED)
    assert node.claims() == ["Fabrikam"]
    listing = node.List(namespace="both")
    assert [it.text for it in listing.memories] == ["The store's"]
    assert listing.revision > 2  # That of the erasure.


def test_a_folder_with_no_store_is_told_and_not_made(postgres, tmp_path):
    assert "not a Rearview data folder" in migrate(tmp_path / "typo", postgres.url(), code=1).stderr
    assert not (tmp_path / "typo").exists()
