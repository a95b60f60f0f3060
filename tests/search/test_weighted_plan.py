import math
from itertools import pairwise

import pytest

from tests.calls import entity, keyword, refused, vector


def test_order_shifts_gradually_with_the_weights(api):
    # From first to last, each is further from the vector and has more of the keyword.
    api.write(
        *(
            {"id": str(n), "text": " ".join(["kiwi"] * n + ["pad"] * (4 - n)), "vector": [4 - n, n]}
            for n in range(5)
        )
    )

    def best(vector_weight, keyword_weight):
        queries = [vector([1, 0], weight=vector_weight), keyword("kiwi", weight=keyword_weight)]
        return int(api.Search(queries=queries).hits[0].memory.id)

    winners = [best(*weights) for weights in [(1, 0), (7, 1), (1, 1), (1, 3), (1, 7), (0, 1)]]
    assert (winners[0], winners[-1]) == (0, 4)
    assert all(earlier <= later for earlier, later in pairwise(winners))
    assert len(set(winners)) >= 4
    assert best(1e308, 1e308) == best(1, 1)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"queries": [vector("a", weight=0), keyword("a", weight=0)]}, "queries"),
        ({"queries": [vector("a"), keyword("a", weight=-1)]}, "queries[1].weight"),
        ({"queries": [vector("a", weight="NaN")]}, "queries[0].weight"),
        ({"queries": [vector("a", weight="Infinity")]}, "queries[0].weight"),
        ({"queries": [{"text": "a"}]}, "queries[0].type"),
        ({"queries": [keyword(" ")]}, "queries[0].text"),
        ({"queries": [keyword("a", vector=[1])]}, "queries[0].vector"),
        ({"queries": [keyword("a")] * 17}, "queries"),
        ({"queries": [keyword("a")], "query": "a"}, "query"),
        ({}, "query"),
        ({"query": "a" * 32_769}, "query"),
        ({"query": "a", "limit": 1001}, "limit"),
        ({"query": "a", "limit": -1}, "limit"),
        ({"query": "a", "max_tokens": -1}, "max_tokens"),
        ({"query": "a", "time_zone": "../etc"}, "time_zone"),
        ({"query": "a", "shared_namespaces": [""]}, "shared_namespaces[0]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_search_is_refused_by_name(api, fields, field):
    with refused() as refusal:
        api.Search(**fields)
    assert refusal.field == field


def test_three_sub_queries_each_show_their_share(api):
    api.write(
        {"text": "订单号12345已发货", "entities": ["user_001"]},
        {"text": "订单号12354已发货", "entities": ["user_002"]},
    )
    queries = [
        vector("订单状态查询", weight=0.5),
        keyword("订单号12345", weight=0.3),
        entity("user_001", weight=0.2),
    ]
    best = api.Search(queries=queries, explain=True).hits[0]
    assert best.memory.text == "订单号12345已发货"
    names = [(signal.query_index, signal.name) for signal in best.signals]
    assert names == [(0, "vector"), (1, "keyword"), (2, "entity")]
    assert [signal.share for signal in best.signals[1:]] == pytest.approx([0.3, 0.2])
    assert sum(signal.share for signal in best.signals) == pytest.approx(best.score, abs=1e-4)


def test_keyword_scores_are_bm25_over_the_live_memories(api):
    api.write("kiwi kiwi mango", "kiwi", "mango lime lime plum", {"id": "gone", "text": "kiwi fig"})
    api.found("load the index before the delete")
    api.Delete(ids=["gone"])
    rarity, mean_length = math.log(1 + (3 - 2 + 0.5) / (2 + 0.5)), 8 / 3
    expected = [
        rarity * count * 2.2 / (count + 1.2 * (0.6 + 0.4 * length / mean_length))
        for count, length in [(2, 3), (1, 1)]
    ]
    hits = api.Search(queries=[keyword("kiwi")], explain=True).hits
    assert [hit.signals[0].raw_score for hit in hits] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("下周把Redis集群迁到杭州机房，顺便喂猫", ["杭州", "猫", "redis", "ｒｅｄｉｓ"]),
        ("She was running to the Café", ["runs", "CAFE"]),
        ("明日は東京でラーメンを食べます", ["東京", "ラーメン"]),
        ("내일 서울에서 회의가 있습니다", ["서울", "회의"]),
        ("Paid $1,250.00 at l'hôpital", ["1250", "hopital"]),
        ("请查一下ZX-4417的库存", ["zx-4417", "ZX4417"]),
    ],
)
def test_each_keyword_finds_its_memory(api, text, words):
    api.write(text, "something else", "别的事情")
    for word in words:
        assert api.found(queries=[keyword(word)]) == [text]
        assert api.found(word)[0] == text


def test_only_spellings_of_one_name_are_one_entity(api):
    texts = ["Meet at Gate 31", "Meet at Gate 32", "货在一号仓库", "货在二号仓库"]
    api.write(*texts, "We cache in Redis", "缓存用ＲＥＤＩＳ")
    for name, text in zip(["gate 31", "Gate 32", "一号仓库", "二号仓库"], texts, strict=True):
        assert api.found(queries=[entity(name)]) == [text]
    assert len(api.found(queries=[entity("Redis")])) == 2


def test_a_rare_entity_counts_for_more_and_text_serves_an_entity_query(api):
    api.write(
        {"text": "rare", "entities": ["Alice Chen"]},
        *({"text": f"common {n}", "entities": ["acme"]} for n in range(5)),
    )
    query = {"type": "QUERY_TYPE_ENTITY", "text": "does alice chen work at acme?"}
    found = api.found(queries=[query])
    assert (found[0], len(found)) == ("rare", 6)


def test_a_vector_of_text_that_the_model_cannot_read_counts_for_little(api):
    api.write("저는 강아지를 키워요", "ผมชอบกินข้าวผัด", "Я люблю чай")
    assert (
        api.found(queries=[vector("강아지", weight=0.7), keyword("강아지", weight=0.3)])[0]
        == "저는 강아지를 키워요"
    )
