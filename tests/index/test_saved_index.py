"""An index that was saved and has caught up answers as one built from the store does."""

import random
import shutil

import numpy as np
import pytest

from tests.calls import entity, eventually, keyword, turn

FLAGS = ("--exact-vectors", "40")
CITIES = ["Leeds", "York", "Oslo", "Lima"]


def said(chance, n):
    texts = [
        f"I live in {chance.choice(CITIES)}.",
        f"I {chance.choice(['like', 'hate'])} tea.",
        f"Ticket ZX-{n} was closed on 4 May 2025.",
        f"订单{n}已经发到杭州。",
        "The boiler needs a new valve. " * 60 + f"Ask about part {n}.",
    ]
    return turn(
        chance.choice(texts),
        id=str(n),
        speaker=chance.choice(["Ana Silva", "Bo"]),
        session_id=f"s{n % 7}",
        event_time=f"2025-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}T00:00:00Z",
        tags=[f"t{n % 3}"],
        metadata={"n": n},
    )


def answers(api):
    asked = [
        {"query": "Where does Ana live?"},
        {"query": "What happened on 4 May 2025?"},
        {"query": "tea", "filter": {"tags_any": ["t1"], "include_superseded": True}},
        {"query": "杭州", "filter": {"metadata": [{"key": "n", "op": "OP_GT", "value": 30}]}},
        {"queries": [keyword("valve part 12"), entity("Leeds", hops=1)]},
    ]
    replies = [api.Search(limit=200, peek=True, **fields) for fields in asked]
    assert all(reply.hits for reply in replies)
    return {
        "hits": [{hit.memory.id for hit in reply.hits} for reply in replies],
        "conflicts": [list(reply.conflicts) for reply in replies],
        "sessions": api.ListSessions(),
        "graph": sorted(map(str, api.Explore(entities=["Ana Silva"], peek=True).relations)),
        "unread": [memory.id for memory in api.listed(never_retrieved=True)],
    }


def saved_and_changed(api):
    chance = random.Random(4)
    api.learn(*(said(chance, n) for n in range(150)))
    api.found("tea")
    eventually(lambda: "Saved an index" in api.server.log)
    (file,) = (api.server.data_dir / "indexes").glob("*.npz")
    early = file.read_bytes()

    api.Delete(ids=[str(n) for n in range(0, 150, 11)])
    api.learn(*(said(chance, n) for n in [*range(1, 150, 13), *range(150, 165)]))
    api.Delete(ids=["151"])
    api.Update(memory={"id": "5", "state": "STATE_ARCHIVED"})
    return file, early


def test_it_catches_up_with_every_sort_of_change(own_server):
    api = own_server(*FLAGS, "--embedder", "none")
    file, early = saved_and_changed(api)
    expected = answers(api)

    api.server.stop()
    file.write_bytes(early)
    api.server.start()
    assert answers(api) == expected
    assert "Loaded a saved index" in api.server.log

    api.server.stop()
    file.unlink()
    api.server.start()
    assert answers(api) == expected


@pytest.mark.parametrize("cause", ["the log has expired", "the store has another history"])
def test_one_that_cannot_catch_up_is_built_again(own_server, tmp_path, cause):
    api = own_server(*FLAGS, "--embedder", "none", "--watch-retention-seconds", "1")
    api.write(*(f"note {n}" for n in range(39)))
    api.server.stop()
    shutil.copytree(api.server.data_dir / "store", tmp_path / "backup")
    api.server.start()
    api.write({"id": "last", "text": "kettle"})
    api.found("note")
    eventually(lambda: "Saved an index of 40" in api.server.log)
    (file,) = (api.server.data_dir / "indexes").glob("*.npz")
    early = file.read_bytes()

    if cause == "the store has another history":
        api.server.stop()
        shutil.rmtree(api.server.data_dir / "store")
        shutil.copytree(tmp_path / "backup", api.server.data_dir / "store")
        api.server.start()
    revision = api.Write(memories=[{"id": "last", "text": "toaster"}]).revision
    if cause == "the log has expired":
        eventually(lambda: api.has_forgotten(revision - 1))
    api.server.stop()
    file.write_bytes(early)
    api.server.start()
    assert api.found(queries=[keyword("toaster")]) == ["toaster"]
    assert api.found(queries=[keyword("kettle")]) == []


def test_a_vector_that_came_late_is_in_it(endpoint_api):
    api = endpoint_api
    api.server.flags += FLAGS
    api.restart()
    api.endpoint.fail_marker = "kettle"
    api.write("the kettle is broken", *(f"note {n}" for n in range(50)))
    api.found("note")
    eventually(lambda: "Saved an index of 51" in api.server.log)
    (file,) = (api.server.data_dir / "indexes").glob("*.npz")
    early = file.read_bytes()
    api.endpoint.fail_marker = ""
    eventually(lambda: not api.info().pending_vector_count)

    api.server.stop()
    file.write_bytes(early)
    api.server.start()
    by_meaning = [{"type": "QUERY_TYPE_VECTOR", "text": "broken kettle"}]
    assert api.found(queries=by_meaning)[0] == "the kettle is broken"
    assert "Loaded a saved index" in api.server.log


def test_it_names_no_speaker_who_is_gone_and_one_of_another_layout_is_built_again(own_server):
    api = own_server(*FLAGS, "--embedder", "none")
    gone = api.write(turn("hello", speaker="Zebedee"), turn("kettle", speaker="Marta"))[0]
    api.found("hello")
    api.Delete(ids=[gone])
    api.write(*(f"note {n}" for n in range(40)))
    eventually(lambda: "Saved an index of 41" in api.server.log)
    api.server.stop()
    (file,) = (api.server.data_dir / "indexes").glob("*.npz")
    assert b"Marta" in file.read_bytes()
    assert b"Zebedee" not in file.read_bytes()

    np.savez(file, counts=np.zeros(1))
    api.server.start()
    assert api.found("kettle") == ["kettle"]
    assert "cannot be used" in api.server.log
