"""A namespace past the sizes at which search nominates candidates, and its index is saved."""

import shutil

import numpy as np
import pytest

from rearview_server.testing import LocalServer
from tests.calls import Calls, entity, eventually, keyword, turn, vector
from tests.conftest import ONLY_WHEN_ASKED

COUNT = 6000
FLAGS = ("--exact-vectors", "5000", "--embedder", "none")


def clustered(count, seed):
    centres = np.random.default_rng(0).normal(size=(40, 32))
    chance = np.random.default_rng(seed)
    points = centres[chance.integers(40, size=count)] + chance.normal(size=(count, 32))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


VECTORS = clustered(COUNT, 1)


def memory(n):
    return turn(f"item{n}", id=str(n), vector=VECTORS[n].tolist(), metadata={"n": n})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with LocalServer(folder, *FLAGS, *ONLY_WHEN_ASKED) as server, Calls(server, "test") as api:
        for start in range(0, COUNT, 1000):
            api.write(*map(memory, range(start, start + 1000)))
        # With no search to load it.
        eventually(lambda: f"Saved an index of {COUNT}" in server.log)
    return folder


@pytest.fixture
def api(built, own_server, tmp_path):
    shutil.copytree(built, tmp_path / "data")
    return own_server(*FLAGS)


def nearest(api, query, **fields):
    return [int(hit.memory.id) for hit in api.Search(queries=[vector(list(query))], **fields).hits]


def recall(api, below=COUNT):
    conditions = {"metadata": [{"key": "n", "op": "OP_LT", "value": below}]}
    queries, found = clustered(30, 2), 0
    for query in queries:
        exact = np.argsort(-VECTORS[:below] @ query)[:10]
        found += len(set(exact) & set(nearest(api, query, filter=conditions)))
    return found / (10 * len(queries))


def test_recall_holds_with_no_filter_a_broad_one_and_a_selective_one(api):
    assert recall(api) >= 0.97
    assert recall(api, below=4500) >= 0.97
    assert recall(api, below=60) >= 0.99
    assert api.found("item4321")[0] == api.found(queries=[keyword("item4321")])[0] == "item4321"
    assert "Saved an index" not in api.server.log


@pytest.mark.parametrize("damage", ["none", "emptied", "halved", "flipped", "removed"])
def test_changes_since_the_index_was_saved_hold_whatever_befalls_its_file(api, damage):
    api.found("load the index")
    moved, added = clustered(2, 3)
    api.Delete(ids=["1"])
    api.write(
        {"id": "2", "text": "moved", "vector": moved.tolist()},
        {"id": "9999", "text": "added", "vector": added.tolist()},
    )
    api.server.kill()
    (file,) = (api.server.data_dir / "indexes").iterdir()
    data = file.read_bytes()
    if damage == "removed":
        file.unlink()
    elif damage != "none":
        flipped = data[:99_999] + bytes([data[99_999] ^ 1]) + data[100_000:]
        file.write_bytes({"emptied": b"", "halved": data[: len(data) // 2]}.get(damage, flipped))
    api.server.start()

    def check():
        assert [nearest(api, it)[0] for it in (VECTORS[0], moved, added)] == [0, 2, 9999]
        assert 1 not in nearest(api, VECTORS[1])
        assert nearest(api, VECTORS[2])[0] != 2

    check()
    if damage != "none":
        eventually(lambda: "Saved an index" in api.server.log)
        check()


def test_deleting_the_namespace_removes_its_saved_index(api):
    api.DeleteNamespace()
    assert list((api.server.data_dir / "indexes").iterdir()) == []


def test_after_most_is_deleted_the_rest_is_found(api):
    assert api.Delete(filter={"metadata": [{"key": "n", "op": "OP_GTE", "value": 500}]})
    assert recall(api, below=500) == 1
    assert list((api.server.data_dir / "indexes").iterdir()) == []


def test_the_memory_that_matches_every_sub_query_is_found_among_thousands_that_match_one(api):
    api.write(*({"text": "refund", "id": f"k{n}"} for n in range(300)))
    api.write(*({"text": "other", "id": f"e{n}", "entities": ["u1"]} for n in range(300)))
    api.Update(memory={"id": "7", "text": "refund", "entities": ["u1"]})
    queries = [keyword("refund"), entity("u1")]
    assert api.Search(queries=queries).hits[0].memory.id == "7"
