import pytest

from tests.calls import Calls, keyword, refused, vector

MEMORIES = {
    "a": {
        "kind": "KIND_TURN",
        "session_id": "s1",
        "speaker": "Mei",
        "tags": ["x", "y"],
        "event_time": "2024-01-01T00:00:00Z",
        "metadata": {"n": 2, "day": "2024-01-05", "ok": True, "order": {"state": "paid"}},
    },
    "b": {
        "kind": "KIND_FACT",
        "session_id": "s2",
        "tags": ["x"],
        "entities": ["Redis", "Gate 31"],
        "event_time": "2024-02-01T00:00:00Z",
        "metadata": {"n": 6, "day": "2024-02-05", "ok": 1, "sizes": [3, "L"], "none": None},
    },
    "c": {
        "entities": ["ＲＥＤＩＳ"],
        "event_time": "2024-03-01T00:00:00Z",
        "metadata": {"n": 9, "day": 20240305, "zero": -0.0},
    },
    "d": {"event_time": "1960-01-01T00:00:00Z", "metadata": {"n": "6"}},
    "archived": {"state": "STATE_ARCHIVED"},
    "superseded": {"state": "STATE_SUPERSEDED"},
    "expired": {"event_time": "2020-01-01T00:00:00Z", "expire_time": "2024-01-15T00:00:00Z"},
}


def where(*conditions):
    return {"metadata": [{"key": k, "op": f"OP_{op}", "value": v} for k, op, v in conditions]}


@pytest.fixture(scope="module")
def filled(server):
    with Calls(server, "filters") as api:
        api.write(*({"id": id_, "text": "apple", **rest} for id_, rest in MEMORIES.items()))
        yield api


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({}, "a b c d"),
        ({"kinds": ["KIND_TURN", "KIND_FACT"]}, "a b"),
        ({"kinds": ["KIND_NOTE"]}, "c d"),
        ({"session_id": "s2"}, "b"),
        ({"session_id": "s"}, ""),
        ({"tags_any": ["y", "z"]}, "a"),
        ({"tags_all": ["x", "y"]}, "a"),
        ({"tags_all": ["x"], "tags_none": ["y"]}, "b"),
        ({"entities_all": ["redis"]}, "b c"),
        ({"entities_all": ["redis", "gate 31"]}, "b"),
        ({"entities_all": ["Gate 32"]}, ""),
        ({"entities_all": ["mei"]}, "a"),
        ({"start_time": "2024-02-01T00:00:00Z", "end_time": "2024-03-01T00:00:00Z"}, "b"),
        ({"end_time": "1970-01-01T00:00:00Z"}, "d"),
        ({"include_archived": True}, "a b c d archived"),
        ({"include_superseded": True}, "a b c d superseded"),
        ({"include_expired": True}, "a b c d expired"),
        (where(("n", "GTE", 4), ("n", "LTE", 7)), "b"),
        (where(("n", "GT", 2), ("n", "LT", 9)), "b"),
        (where(("n", "EQ", 6)), "b"),
        (where(("n", "EQ", "6")), "d"),
        (where(("n", "IN", [2, "6", 100])), "a d"),
        (where(("n", "IN", [])), ""),
        (where(("ok", "EQ", True)), "a"),
        (where(("ok", "NE", True)), "b c d"),
        (where(("day", "GTE", "2024-02")), "b"),
        (where(("day", "LT", "2024-02"), ("n", "EQ", 2)), "a"),
        (where(("order.state", "EQ", "paid")), "a"),
        (where(("sizes", "EQ", "L")), "b"),
        (where(("sizes", "LT", 4)), "b"),
        (where(("none", "EQ", None)), "b"),
        (where(("zero", "EQ", 0)), "c"),
        (where(("absent", "GT", "")), ""),
    ],
)
def test_list_and_every_plan_agree_on_a_filter(filled, conditions, expected):
    assert [memory.id for memory in filled.listed(filter=conditions)] == expected.split()
    for query in ({"query": "apple"}, {"queries": [keyword("apple"), vector("apple")]}):
        hits = filled.Search(filter=conditions, **query).hits
        assert sorted(hit.memory.id for hit in hits) == sorted(expected.split())


def test_as_of_leaves_out_later_events_and_judges_expiry_then(filled):
    hits = filled.Search(query="apple", as_of="2024-01-10T00:00:00Z").hits
    assert {hit.memory.id for hit in hits} == {"a", "d", "expired"}


@pytest.mark.parametrize(
    ("conditions", "field"),
    [
        (where(("", "EQ", 1)), "metadata[0].key"),
        (where(("n", "IN", 1)), "metadata[0].value"),
        (where(("n", "IN", [[1]])), "metadata[0].value[0]"),
        (where(("n", "EQ", {"a": 1})), "metadata[0].value"),
        (where(("n", "LT", True)), "metadata[0].value"),
        ({"metadata": [{"key": "n"}]}, "metadata[0].value"),
        ({"kinds": [42]}, "kinds[0]"),
        ({"start_time": "2024-02-01T00:00:00Z", "end_time": "2024-01-01T00:00:00Z"}, "start_time"),
    ],
)
def test_a_bad_filter_is_refused_by_name(filled, conditions, field):
    with refused() as refusal:
        filled.List(filter=conditions)
    assert refusal.field == f"filter.{field}"


def test_one_memory_that_passes_is_found_among_500_closer_ones(api):
    api.write(*(f"espresso coffee order {n}" for n in range(500)))
    api.write({"text": "the boiler was serviced", "tags": ["house"]})
    for query in ({"query": "espresso coffee"}, {"queries": [vector("espresso coffee")]}):
        assert api.found(filter={"tags_all": ["house"]}, **query) == ["the boiler was serviced"]
