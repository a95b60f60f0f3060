import json
import shutil
from contextlib import closing

import pytest

from rearview_server.storage import keys
from rearview_server.storage.database import Database, new_batch
from rearview_server.storage.reader import read_namespace
from rearview_server.testing import LocalServer
from tests.calls import Calls, entity, eventually, keyword, on, turn, vector
from tests.conftest import ONLY_WHEN_ASKED
from tests.safekeeping.stores import contents_of, problems_in, run

pytestmark = pytest.mark.single_machine

FLAGS = (*ONLY_WHEN_ASKED, "--exact-vectors", "40")


def answers(api):
    asked = [
        {"query": "Where does Ana live?"},
        {"query": "订单发到哪里了？"},
        {"queries": [keyword("ZX-7"), entity("Leeds", hops=1)]},
        {"queries": [vector("a closed support case")], "filter": {"tags_any": ["t1"]}},
    ]
    hits = [api.Search(peek=True, limit=100, **fields).hits for fields in asked]
    scores = {(n, hit.memory.id): hit.score for n, found in enumerate(hits) for hit in found}
    info = api.info()
    return scores, api.listed(), api.memory("3"), info.memory_count, info.stored_bytes


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound") / "data"
    with LocalServer(folder, *FLAGS) as server, Calls(server, "test") as api:
        tickets = (
            turn(f"Ticket ZX-{n} was closed.", id=str(n), tags=[f"t{n % 3}"]) for n in range(50)
        )
        api.learn(
            *tickets,
            turn("I live in Leeds.", "Ana", **on("2025-01-01")),
            turn("I moved to York.", "Ana", **on("2025-06-01")),
            turn("订单已经发到杭州。", session="中文"),
        )
        api.Update(memory={"id": "3", "text": "Ticket ZX-3 was opened again."})
        api.Delete(ids=["4"])
        api.write({"text": "mine", "vector": [1, 2, 3]}, namespace="callers")
        api.learn()
        eventually(lambda: "Saved an index" in server.log)
        return folder, answers(api)


@pytest.fixture
def folder(sound, tmp_path, monkeypatch):
    monkeypatch.setenv("REARVIEW_EXACT_VECTORS", "40")
    return shutil.copytree(sound[0], tmp_path / "data")


def damage(folder, change, name="test"):
    """`change` takes a batch, the namespace's keys, and its record."""
    with closing(Database(folder)) as database:
        record, batch = read_namespace(database, name), new_batch()
        change(batch, keys.NamespaceKeys(record.incarnation), record)
        batch.put(keys.namespace(name), record.SerializeToString())
        database.write(batch)


def test_a_sound_store_passes_and_its_index_can_be_made_anew(folder):
    assert run("check", "--data-dir", folder, "--dry-run").stdout.endswith("The store is sound.\n")
    report = json.loads(run("check", folder, "--rebuild", "--json").stdout)
    assert (report["problems"], report["rebuilt_index_count"]) == ([], 1)


def test_all_that_is_derived_is_made_again_from_the_records(sound, folder, own_server):
    def wreck(batch, own, record):
        for table in (own.entries, own.ids):
            batch.delete_range(*keys.span(table))
        batch.delete(own.vectors(2))
        batch.put(own.vectors(3), b"short")
        batch.put(own.entry(999), b"stray")
        batch.put(own.by_id("ghost"), keys.pack(999))
        record.info.memory_count, record.info.stored_bytes, record.last_sequence = 7, 0, 1

    damage(folder, wreck)
    (index,) = (folder / "indexes").iterdir()
    index.write_bytes(index.read_bytes()[:-100])
    told = run("check", folder, "--dry-run", code=1).stdout
    assert told.count("Can be mended") == len(problems_in(folder)) == 6

    assert run("check", folder).stdout.count("Mended") == 6
    assert problems_in(folder) == []
    api = own_server(*FLAGS)
    eventually(lambda: not api.info().pending_vector_count)
    scores, *contents = sound[1]
    # Vectors that are quantised anew differ a little.
    assert answers(api) == (pytest.approx(scores, abs=0.02), *contents)
    assert "Loaded a saved index" in api.server.log
    assert "in use by another" in run("check", folder, code=1).stderr


def test_what_cannot_be_derived_is_reported_lost(folder):
    damage(folder, lambda batch, own, _: batch.delete(own.vectors(1)), "callers")
    damage(folder, lambda batch, own, _: batch.put(own.record(2), b"\xff\xff"))
    told = run("check", folder, code=1).stdout
    assert "Lost: callers' vectors that are missing or damaged, 1 in namespace 'callers'" in told
    assert "Lost: memories that cannot be read, 1 in namespace 'test'" in told
    assert "Only a backup" in told


def test_a_flipped_bit_in_a_table_is_found(folder):
    assert problems_in(folder) == []
    table = max((folder / "store").glob("*.sst"), key=lambda path: path.stat().st_size)
    data = bytearray(table.read_bytes())
    data[len(data) // 2] ^= 1
    table.write_bytes(data)
    assert table.name in run("check", folder, code=1).output


def test_a_damaged_log_is_refused_whole_until_it_is_salvaged(own_server):
    api = own_server("--embedder", "none")
    for n in range(40):
        api.write(f"note {n}")
    api.server.kill()
    (log,) = (api.server.data_dir / "store").glob("*.log")
    data = bytearray(log.read_bytes())
    data[data.index(b"note 10")] ^= 1
    log.write_bytes(data)
    assert "is damaged" in run("check", api.server.data_dir, code=1).stderr
    with pytest.raises(RuntimeError, match="--salvage"):
        api.server.start()
    assert log.read_bytes() == data
    assert "Checked 10 memories" in run("check", api.server.data_dir, "--salvage").stdout


def test_a_file_that_a_copy_cut_short_is_not_taken_for_a_crash(folder):
    (file,) = (folder / "store").glob("MANIFEST-*")
    file.write_bytes(file.read_bytes()[:-20])
    before = contents_of(folder / "store")
    assert f"{file.name} lost bytes" in run("check", folder, "--dry-run", code=1).stderr
    assert contents_of(folder / "store") == before


def test_a_folder_that_holds_no_store_is_not_given_one(tmp_path):
    assert "is not a Rearview data folder" in run("check", tmp_path, code=1).stderr
    assert list(tmp_path.iterdir()) == []
