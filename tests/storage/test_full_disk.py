import grpc
import pytest

from rearview_server.testing import LocalServer
from tests.calls import Calls, eventually, refused
from tests.storage.full_disk import fill, small_disk

pytestmark = pytest.mark.single_machine


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path) as mounted:
        yield mounted


def succeeds(call):
    try:
        return call()
    except grpc.RpcError as error:
        assert error.code() == grpc.StatusCode.UNAVAILABLE
        return None


def test_writes_fail_clearly_reads_go_on_and_writes_resume(disk):
    with LocalServer(disk / "data") as server, Calls(server, "test") as api:
        acknowledged = api.write("The key is under the mat")
        api.write("to be erased", namespace="other")
        fill(disk / "ballast")
        with refused("UNAVAILABLE") as refusal:
            for n in range(10_000):  # The log has some room in hand.
                acknowledged += api.write({"text": f"{n}", "metadata": {"pad": "x" * 60_000}})
        assert refusal.reason == "STORAGE_UNAVAILABLE"
        assert "No space left on device" in refusal.message and str(disk) not in refusal.message
        for call in (lambda: api.DeleteNamespace(namespace="other"), lambda: list(api.Backup())):
            with refused("UNAVAILABLE"):
                call()
        assert api.found("Where is the key?")[0] == "The key is under the mat"
        assert [memory.id for memory in api.listed()] == acknowledged

        (disk / "ballast").unlink()
        acknowledged += eventually(lambda: succeeds(lambda: api.write("room again")))
        assert eventually(lambda: succeeds(lambda: api.DeleteNamespace(namespace="other")))
        api.restart(crash=True)
        assert set(acknowledged) <= {memory.id for memory in api.listed()}
    assert "Traceback" not in server.log, server.log
    assert server.log.count("failed a write: IO") == server.log.count("takes writes again") == 1


def test_a_purge_that_finds_no_room_says_so_and_is_done_later(disk):
    def is_on_disk():
        return any(b"Zq8vK2xW" in path.read_bytes() for path in disk.glob("data/store/*"))

    with LocalServer(disk / "data", "--embedder", "none") as server, Calls(server, "test") as api:
        api.write({"id": "m", "text": "Zq8vK2xW"})
        fill(disk / "ballast")
        with refused("UNAVAILABLE") as refusal:
            api.Delete(ids=["m"], purge=True)
        assert "may still be in the server's files" in refusal.message
        assert (api.texts(), is_on_disk()) == ([], True)
        (disk / "ballast").unlink()
        eventually(lambda: "Purged" in server.log)
        assert not is_on_disk()
