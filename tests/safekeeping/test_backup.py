import gzip
import io
import json
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from rearview_server.safekeeping.backup_folder import backups_in
from rearview_server.testing import LocalServer
from tests.calls import Calls, eventually, refused, turn
from tests.safekeeping.stores import contents_of, problems_in, run


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """The bytes of a small one."""
    with LocalServer(None, "--embedder", "none") as server, Calls(server, "test") as api:
        api.write("茶在厨房", "The key is under the mat")
        return run("backup", "-", "--address", server.address).stdout_bytes


def test_a_backup_under_load_restores_every_write_acknowledged_before_it(own_server, tmp_path):
    api, acknowledged, ended = own_server(), [], Event()
    api.write("erased", namespace="gone")
    api.DeleteNamespace(namespace="gone")
    api.learn(turn("I live in Leeds."), namespace="test")

    def write(name):
        for batch in range(100_000):
            texts = [f"w{name}b{batch}t{n}" for n in range(3)]
            api.write(*map(turn, texts), namespace=f"load{name % 2}")
            acknowledged.extend(texts)
            if ended.is_set():
                return

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, name) for name in range(4)]
        try:
            eventually(lambda: len(acknowledged) >= 150)
            before = set(acknowledged)
            run("backup", tmp_path / "b.tar", "--address", api.server.address)
            count = len(acknowledged)
            eventually(lambda: len(acknowledged) >= count + 30)
        finally:
            ended.set()
    assert [writer.result() for writer in writers] == [None] * 4
    lost_revision = api.GetNamespace(namespace="load0").namespace.revision
    assert not (api.server.data_dir / "checkpoint").exists()

    assert (
        "in 3 namespaces"
        in run("restore", tmp_path / "b.tar", "--data-dir", tmp_path / "new").stdout
    )
    assert problems_in(tmp_path / "new") == []
    with LocalServer(tmp_path / "new") as server, Calls(server, "test") as restored:
        texts = {it.text for n in (0, 1) for it in restored.listed(namespace=f"load{n}")}
        assert before <= texts < set(acknowledged)
        assert all(f"{text[:-1]}{n}" in texts for text in texts for n in range(3))
        assert restored.listed() == api.listed()
        assert restored.found("Where is my home?") == api.found("Where is my home?")
        assert restored.found("erased", namespace="gone") == []
        # A watcher who saw what the backup lacks is told so, and does not silently miss changes.
        for n in range(lost_revision):
            restored.write(f"later {n}", namespace="load0")
        with refused("OUT_OF_RANGE"):
            restored.watch(namespace="load0", after_revision=lost_revision)
        watcher = restored.watch()
        restored.write({"id": "m", "text": "news"})
        assert watcher.told(1) == [("created", "m")]


def test_a_server_backs_itself_up_and_keeps_the_newest(own_server, tmp_path):
    folder = tmp_path / "backups"
    folder.mkdir()
    others = [folder / "rearview-mine.tar", folder / "notes.txt"]
    for path in (*others, oldest := folder / "rearview-20200101T000000.000Z.tar"):
        path.write_text("")
    flags = ["--backup-dir", str(folder), "--backup-keep", "2", "--embedder", "none"]
    api = own_server(*flags, "--backup-every-seconds", "1")
    api.write("kept safe")
    first = set(backups_in(folder))
    eventually(lambda: first.isdisjoint(backups_in(folder)) and api.server.log.count("Backed") > 2)
    api.server.stop()
    assert len(kept := backups_in(folder)) == 2
    assert not oldest.exists() and all(path.exists() for path in others)
    assert kept[-1].stat().st_mode & 0o077 == 0
    restored = run("restore", folder, "--data-dir", tmp_path / "new", "--json")
    assert json.loads(restored.stdout)["memory_count"] == 1

    assert "Checked 1 memory" in run("check", folder).stdout
    assert "inside a data folder" in run("backup", api.server.data_dir / "store", code=2).stderr

    # A restart goes on with the schedule, so restarts cannot push the older backups out.
    api = own_server(*flags)
    assert backups_in(folder) == kept
    run("backup", folder, "--keep", "2", "--address", api.server.address)
    assert backups_in(folder)[0] == kept[1]

    command = [sys.executable, "-m", "rearview_server.cli", "backup", str(tmp_path / "more")]
    command += ["--every", "1s", "--keep", "1", "--address", api.server.address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as repeating:
        lines = [repeating.stdout.readline() for _ in range(2)]
        repeating.kill()
    assert all(line.startswith("Backed up") for line in lines) and lines[0] != lines[1]
    api.server.stop()

    before = backups_in(folder)
    run("backup", folder, "--keep", "1", "--address", api.server.address, "--timeout", "1", code=1)
    assert backups_in(folder) == before


def test_a_backup_folder_inside_the_data_folder_is_refused(tmp_path):
    flags = ["--embedder", "none", "--backup-dir", str(tmp_path / "backups")]
    with pytest.raises(RuntimeError, match="is inside the data folder"):
        LocalServer(tmp_path, *flags).start()


def repacked(backup, change):
    packed = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(backup)) as old, tarfile.open(None, "w", packed) as new:
        for member in old:
            member.name, data = change(member.name, old.extractfile(member).read())
            member.size = len(data)
            new.addfile(member, io.BytesIO(data))
    return packed.getvalue()


DAMAGE = {
    "is not a Rearview backup": lambda backup: b"name,text\n" * 100,
    "cut short": lambda backup: backup[: len(backup) // 2],
    "ends before its checksums": lambda backup: backup[: backup.index(b"SHA256SUMS")],
    ".sst does not match its checksum": lambda backup: backup.replace(b"the mat", b"the cat"),
    "format version 99": lambda backup: repacked(
        backup, lambda name, data: (name, b"99\n" if name == "format" else data)
    ),
    "not a Rearview backup": lambda backup: repacked(
        backup, lambda name, data: (name.replace("store/CURRENT", "store/../../escaped"), data)
    ),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_backup_is_named_and_leaves_no_store(backup, tmp_path, cause):
    (path := tmp_path / "b.tar").write_bytes(DAMAGE[cause](backup))
    assert cause in run("check", path, code=1).stderr
    assert cause in run("restore", path, "--data-dir", tmp_path / "new", code=1).stderr
    assert {it.name for it in tmp_path.rglob("*")} <= {"b.tar", "new", "server.lock"}
    run("restore", "-", "--data-dir", tmp_path / "new", input=backup)


def test_a_restore_replaces_nothing(backup, tmp_path):
    run("restore", "-", "--data-dir", tmp_path, input=backup)
    before = contents_of(tmp_path)
    assert (
        "is not empty" in run("restore", "-", "--data-dir", tmp_path, input=backup, code=1).stderr
    )
    assert contents_of(tmp_path) == before


@pytest.mark.single_machine
def test_no_server_starts_empty_on_half_a_restore_or_a_lost_store(backup, tmp_path):
    (tmp_path / "restoring").mkdir()
    with pytest.raises(RuntimeError, match="did not finish"):
        LocalServer(tmp_path).start()
    run("restore", "-", "--data-dir", tmp_path, input=backup)
    (tmp_path / "store" / "CURRENT").unlink()
    assert "has lost its store" in run("check", tmp_path, code=1).stderr


def test_a_backup_is_a_plain_tar_of_a_data_folder_and_may_be_compressed(backup, tmp_path):
    with tarfile.open(fileobj=io.BytesIO(backup)) as archive:
        archive.extractall(tmp_path / "plain", filter="data")
    assert (
        "Checked 2 memories in 1 namespace. The store is sound"
        in run("check", tmp_path / "plain").stdout
    )
    (tmp_path / "b.tar.gz").write_bytes(gzip.compress(backup))
    assert "The store is sound" in run("check", tmp_path / "b.tar.gz").stdout
