"""A store of every format version opens whole, and one of a newer version is left alone."""

import json
import tarfile
from contextlib import closing

import pytest
from google.protobuf.json_format import MessageToDict

from rearview_server.storage import keys
from rearview_server.storage.data_folder import FORMAT_VERSION
from rearview_server.storage.database import Database, new_batch
from rearview_server.testing import LocalServer
from tests.calls import Calls, entity, keyword, on, refused, turn, vector
from tests.safekeeping.stores import contents_of, problems_in, run
from tests.storage.formats.sample import ADMINISTRATOR, FOLDER, LASTING, RETRIED

pytestmark = pytest.mark.single_machine

every_version = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


def unpacked(version, folder):
    with tarfile.open(FOLDER / f"v{version}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def as_then(now, then):
    """Less the fields that a later version has added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_then(now.get(name), value) for name, value in then.items()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


def check_sample(api, version):
    sample = json.loads((FOLDER / f"v{version}.json").read_text("utf-8"))
    for rpc, fields, reply in sample["calls"]:
        assert as_then(MessageToDict(getattr(api, rpc)(**fields)), reply) == reply
    assert api.found(queries=[vector("a young cat")])[0] == "My kitten naps in the sun."
    assert "我对花生过敏。" in api.found(queries=[keyword("花生")])
    assert "I moved to York." in api.found(queries=[entity("York")])
    assert api.found("sun", filter={"tags_all": ["pets"]}) == ["My kitten naps in the sun."]
    assert api.watch(after_revision=1).told(1) == [("created", "leeds")]

    revision = api.info().revision
    assert api.Write(**RETRIED).revision == api.info().revision == revision
    api.learn(
        turn("I moved to Oslo.", "Ana", **on("2025-09-01")),
        turn("I ordered a latte.", "Ana", "later", **on("2025-08-15")),
    )
    assert {"Oslo", "York"} & set(api.claims()) == {"Oslo"}
    assert "latte" in api.texts(kinds=["KIND_PATTERN"])[0]
    api.Delete(ids=["york"])
    assert "York" not in api.claims(include_superseded=True)
    with Calls(api.server, "own/vectors", key=sample["reader_key"]) as reader:
        assert reader.found(queries=[vector([1, -2, 4])]) == ["mine"]
        with refused("PERMISSION_DENIED"):
            reader.List(namespace="ana")


@every_version
def test_a_stored_sample_opens_whole_and_goes_on_working(version, tmp_path):
    server = LocalServer(unpacked(version, tmp_path), *LASTING, api_key=ADMINISTRATOR)
    with server, Calls(server, "ana") as api:
        check_sample(api, version)
    assert problems_in(tmp_path) == []


@every_version
def test_a_stored_backup_restores(version, tmp_path):
    restored = run("restore", FOLDER / f"v{version}.tar.gz", "--data-dir", tmp_path)
    assert "in 2 namespaces" in restored.stdout
    assert problems_in(tmp_path) == []


def test_a_newer_store_is_refused_untouched(tmp_path):
    (unpacked(FORMAT_VERSION, tmp_path) / "format").write_text(f"{FORMAT_VERSION + 1}\n")
    before, told = contents_of(tmp_path), f"has format version {FORMAT_VERSION + 1}"
    with pytest.raises(RuntimeError, match=told):
        LocalServer(tmp_path).start()
    assert told in run("check", tmp_path, code=1).stderr
    assert contents_of(tmp_path) == before


def test_a_newer_store_is_known_even_without_its_format_file(tmp_path):
    with closing(Database(tmp_path)) as database:
        (batch := new_batch()).put(keys.FORMAT_VERSION, keys.pack(99))
        database.write(batch)
    (tmp_path / "format").unlink()
    assert "has format version 99" in run("check", tmp_path, code=1).stderr
