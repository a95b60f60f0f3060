import pytest

from tests.calls import entity, keyword, refused, vector

TEXTS = ["订单号12345已发货", "My daughter plays the cello", "I moved to Berlin", "Gate 31 is shut"]


def texts_of(result):
    return [hit.memory.text for hit in result.response.hits]


def test_each_search_gives_what_it_gives_alone(api):
    api.write(*TEXTS)
    now = {"reference_time": "2030-01-01T00:00:00Z", "peek": True, "explain": True}
    searches = [
        {"query": "any musicians in the family?", **now},
        {"query": "订单12345", "limit": 1, **now},
        {"queries": [vector("a German city", weight=3), keyword("gate"), entity("Berlin")], **now},
        {"query": "cello", "filter": {"tags_any": ["none"]}, **now},
    ] * 3
    results = api.BatchSearch(searches=searches).results
    assert [it.response for it in results] == [api.Search(**search) for search in searches]
    assert results[3].HasField("response")


def test_searches_may_name_their_own_namespaces(api):
    other = api.namespace + "/other"
    api.write("our tea")
    api.write("their tea", namespace=other)
    searches = [{"query": "tea"}, {"query": "tea", "namespace": other}]
    assert [texts_of(it) for it in api.BatchSearch(searches=searches).results] == [
        ["our tea"],
        ["their tea"],
    ]
    nameless, named = api.BatchSearch(namespace="", searches=searches).results
    assert (nameless.failure.field, texts_of(named)) == ("searches[0].namespace", ["their tea"])


def test_one_that_fails_leaves_the_others_alone(api):
    api.write(*TEXTS)
    searches = [{"query": "cello", "limit": -1}, {"queries": [vector([1, 2])]}, {"query": "cello"}]
    first, second, third = api.BatchSearch(searches=searches).results
    assert (first.failure.code, first.failure.reason) == (3, "INVALID_FIELD")
    assert first.failure.message.startswith("searches[0].limit: ")
    assert (second.failure.reason, second.failure.field) == (
        "DIMENSION_MISMATCH",
        "searches[1].queries[0].vector",
    )
    assert not first.HasField("response")
    assert texts_of(third)[0] == TEXTS[1]


@pytest.mark.parametrize(("count", "reason"), [(0, "INVALID_FIELD"), (101, "LIMIT_EXCEEDED")])
def test_too_few_or_too_many_are_refused(api, count, reason):
    with refused() as refusal:
        api.BatchSearch(searches=[{"query": "tea"}] * count)
    assert (refusal.field, refusal.reason) == ("searches", reason)


def test_greedy_searches_leave_room_for_the_last_in_a_reply_that_a_stock_client_reads(api):
    api.write(*({"text": f"tea {n} " + "x" * 15_000, "vector": [1, n]} for n in range(300)))
    greedy = {"queries": [keyword("tea")], "limit": 300}
    *others, last = api.BatchSearch(searches=[greedy] * 99 + [{**greedy, "limit": 1}]).results
    assert all(it.response.truncated and it.response.hits for it in others)
    assert (len(last.response.hits), last.response.truncated) == (1, False)


def test_its_hits_count_as_used(api):
    [memory_id] = api.write("green tea")
    api.BatchSearch(searches=[{"query": "tea"}, {"query": "tea", "peek": True}])
    assert api.Get(id=memory_id).usage.use_count == 1
