import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.base import GetOp, PutOp, SearchOp

import rearview
from rearview.adapters.langgraph import RearviewStore

ALICE = ("users", "alice")


def keys(items):
    return [item.key for item in items]


def count(client, store):
    return client.get_namespace(store.namespace_for(ALICE)).memory_count


def test_values_come_back_exactly(store):
    deep = {}
    for _ in range(100):
        deep = {"in": [deep]}
    values = [
        {},
        {"z": 1, "a": 1.0, "big": 10**40, "zero": -0.0, "tiny": 5e-324, "yes": True, "no": None},
        {"nan": float("nan"), "far": float("inf")},
        {"a.b": {"": [], "$eq": {}}, "a": {"b": ""}, "k" * 5000: [[], [None]]},
        {"城市": "杭州 🌧", "odd": '\x00\ud800\\ud800"\n'},
        deep,
    ]
    store.batch([PutOp(ALICE, str(key), value) for key, value in enumerate(values)])
    assert repr([store.get(ALICE, str(key)).value for key in range(len(values))]) == repr(values)
    assert repr([item.value for item in store.search(ALICE)]) == repr(values)


def test_a_value_beyond_the_limits_of_metadata_and_replies_leaves_no_parts_behind(client, store):
    big = {"title": "the atlas", "body": "地图 " * 700_000}
    store.put(ALICE, "k", big, index=["title"])
    assert [item.value for item in store.search(ALICE, query="atlas")] == [big]
    store.put(ALICE, "k", {"body": "x" * 100_000}, index=False)
    assert store.get(ALICE, "k").value == {"body": "x" * 100_000}
    assert count(client, store) == 2
    store.delete(ALICE, "k")
    assert count(client, store) == 0


def test_racing_puts_of_big_values_are_read_whole(store):
    values = [{"body": letter * 70_000} for letter in "abcd"]

    def put_and_get(value):
        store.put(ALICE, "k", value, index=False)
        return store.get(ALICE, "k").value

    with ThreadPoolExecutor(4) as pool:
        assert all(value in values for value in pool.map(put_and_get, values * 6))


def test_a_missing_part_is_an_error_until_the_item_is_put_again(client, store):
    store.put(ALICE, "k", {"body": "x" * 100_000}, index=False)
    name = store.namespace_for(ALICE)
    _, part = client.list(filter=rearview.Filter(include_archived=True), namespace=name)
    client.delete(part.id, namespace=name)
    with pytest.raises(rearview.InternalError, match="put the item again"):
        store.get(ALICE, "k")
    store.put(ALICE, "k", {})
    assert store.get(ALICE, "k").value == {}


def test_odd_labels_and_keys_never_collide(store):
    odd = ["a", "A", "a/b", "a%2Fb", "%", "%~", "*", " ", "a\n", "é", "e\u0301", "\ud800", "?"]
    odd += ["长" * 100, "长" * 100 + "a", "k" * 70_000]
    namespaces = [(label,) for label in odd] + [("a", "b"), ("长" * 100, "b")]
    places = [(namespace, "k") for namespace in namespaces] + [(("a",), key) for key in odd]
    store.batch([PutOp(*place, {"n": number}) for number, place in enumerate(places)])
    found = store.batch([GetOp(*place) for place in places])
    assert [item.value["n"] for item in found] == list(range(len(places)))
    assert [(item.namespace, item.key) for item in found] == places
    assert store.list_namespaces() == sorted(namespaces)
    assert len(store.search(("长" * 100,))) == 2


def test_a_replaced_item_keeps_when_it_was_created(store):
    before = datetime.now(UTC)
    store.put(ALICE, "k", {"n": 1})
    first = store.get(ALICE, "k")
    store.put(ALICE, "k", {"n": 1})
    second = store.get(ALICE, "k")
    assert before <= first.created_at == first.updated_at == second.created_at < second.updated_at
    assert store.search(ALICE)[0].updated_at == second.updated_at


def test_each_namespace_is_one_of_rearview_and_can_be_erased(client, store, namespace):
    store.put(ALICE, "home", {"city": "Berlin"})
    store.put(("users", "bob"), "home", {"city": "Lima"})
    assert store.namespace_for(ALICE) == f"{namespace}/users/alice"
    [hit] = client.search("city", namespace=store.namespace_for(ALICE))
    assert (hit.id, hit.text) == ("item/home", "city: Berlin")
    assert RearviewStore(client, root=namespace[:-1]).search(()) == []
    client.delete_namespace(store.namespace_for(ALICE))
    assert store.list_namespaces() == [("users", "bob")]


def test_forgetting_merging_and_thresholds_take_nothing(client, store):
    name = store.namespace_for(ALICE)
    client.configure_namespace(
        name, write_threshold=1, archive_after_days=1e-6, lasting_importance=1
    )
    texts = ["I live in Shanghai", "I live in Shanghai", "I moved to Beijing"]
    store.batch([PutOp(ALICE, str(n), {"text": text}, ["text"]) for n, text in enumerate(texts)])
    [witness] = client.write("Left unused", force=True, namespace=name).ids
    while client.get(witness, namespace=name).state != "archived":
        time.sleep(0.05)
    assert keys(store.search(ALICE)) == ["0", "1", "2"]
    assert [item.value["text"] for item in store.search(ALICE)] == texts
    assert len(list(client.list(namespace=name))) == 3
    client.archive("item/0", namespace=name)
    assert {item.key for item in store.search(ALICE, query="Shanghai") if item.score} >= {"0", "1"}


def test_memories_that_others_wrote_are_neither_shown_nor_touched(client, store, namespace):
    name = store.namespace_for(ALICE)
    store.put(ALICE, "job", {"text": "I work at Lanternfish"}, index=["text"])
    client.write("I keep bees", id="bees", namespace=name)
    for other in ("users/bob", "100%", "x%~y"):
        client.write("I keep bees", namespace=f"{namespace}/{other}")
    assert "fact" in {memory.kind for memory in client.reflect(namespace=name).memories}
    assert keys(store.search(())) == keys(store.search((), query="bees")) == ["job"]
    assert store.get(ALICE, "bees") is None
    store.put(ALICE, "bees", {})
    store.batch([PutOp(ALICE, "bees", None), PutOp(ALICE, "job", None)])
    assert client.get("bees", namespace=name).text == "I keep bees"
    assert store.list_namespaces() == []


@pytest.mark.parametrize(
    ("op", "error", "words"),
    [
        (PutOp(ALICE, "k", {"at": [{1}]}), ValueError, r"value\['at'\]\[0\]: .* not set"),
        (PutOp(ALICE, "k", {1: "one"}), ValueError, "key that is not a string: 1"),
        (PutOp(ALICE, "k", "text"), ValueError, "value: must be a dict"),
        (PutOp(ALICE, "k", {}, index="text"), ValueError, "index: must be False or a list"),
        (PutOp(ALICE, "k", {}, ttl=5), NotImplementedError, "TTL"),
        (GetOp("users", "k"), ValueError, "namespace: must be a tuple"),
        (SearchOp(ALICE, {"a": {"b": {"$in": [1]}}}), ValueError, r"unsupported operator '\$in'"),
        (SearchOp(ALICE, limit=-1), ValueError, "limit: must not be negative"),
        ("get", ValueError, "str is no operation"),
    ],
)
def test_a_bad_operation_is_named_and_its_batch_stores_nothing(store, op, error, words):
    with pytest.raises(error, match=words):
        store.batch([PutOp(ALICE, "fine", {}), op])
    assert store.search(()) == []


def test_a_value_too_big_for_one_write_leaves_the_old_one(store):
    store.put(ALICE, "k", {"body": "x" * 70_000}, index=False)
    with pytest.raises(rearview.RearviewError, match="bytes"):
        store.put(ALICE, "k", {"body": "y" * 17 * 2**20}, index=False)
    assert store.get(ALICE, "k").value == {"body": "x" * 70_000}


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match=r"client: must be a rearview\.Client"):
        RearviewStore(rearview.AsyncClient())
    with pytest.raises(ValueError, match="root: must be"):
        RearviewStore(root="")


class Talk(TypedDict):
    said: str
    recalled: list[str]


def recall(state: Talk, runtime: Runtime):
    found = runtime.store.search(("users", runtime.context["user"]), query=state["said"], limit=1)
    return {"recalled": [item.value["text"] for item in found]}


async def remember(state: Talk, runtime: Runtime):
    namespace = ("users", runtime.context["user"], "said")
    await runtime.store.aput(namespace, state["said"], {"text": state["said"]})


def test_a_graph_remembers_across_threads_and_event_loops(store):
    builder = StateGraph(Talk).add_sequence([recall, remember]).add_edge(START, "recall")
    graph = builder.compile(store=store, checkpointer=InMemorySaver())

    def say(thread, user, said):
        config = {"configurable": {"thread_id": thread}}
        return asyncio.run(graph.ainvoke({"said": said}, config, context={"user": user}))

    say("1", "alice", "I play the cello")
    say("1", "alice", "我住在杭州")
    assert say("2", "alice", "Which instrument is mine?")["recalled"] == ["I play the cello"]
    assert say("3", "alice", "杭州")["recalled"] == ["我住在杭州"]
    assert say("4", "bob", "Which instrument is mine?")["recalled"] == []
