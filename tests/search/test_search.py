import random

import pytest

from tests.calls import keyword, refused, vector

PLANS = [
    pytest.param(lambda text: {"query": text}, id="default"),
    pytest.param(lambda text: {"queries": [keyword(text)]}, id="keyword"),
]


def test_a_missing_namespace_gives_no_hits_and_is_not_created(api):
    assert api.found("anything") == api.texts() == []
    with refused("NOT_FOUND"):
        api.info()


def test_an_emptied_namespace_gives_no_hits(api):
    api.Delete(ids=api.write("soon gone"))
    assert api.found("gone yesterday") == api.found(queries=[vector("a"), keyword("a")]) == []


@pytest.mark.parametrize("plan", PLANS)
def test_the_exact_identifier_comes_first(api, plan):
    api.write("订单号12345已发货", "订单号12354已发货")
    api.write(*(f"Part ZX-{number} is in stock" for number in range(4300, 4600)))
    assert api.found(**plan("订单号12345"))[0] == "订单号12345已发货"
    for query in ("ZX-4417", "is part zx-4417 in stock?"):
        assert api.found(**plan(query))[0] == "Part ZX-4417 is in stock"


def test_a_fact_at_the_end_of_a_long_unspaced_text_is_found(api):
    filler = "".join(
        random.Random(1).choices("天地玄黄宇宙洪荒日月盈昃辰宿列张寒来暑往秋收冬藏", k=30_000)
    )
    long_id, _, _, _ = api.write(
        filler + "保险柜密码是蓝鲸", "好" * 60_000, "密码本丢了", "买了保险"
    )
    question = "保险柜的密码是什么"
    assert api.Search(query=question).hits[0].memory.id == long_id
    assert api.Search(queries=[keyword(question)]).hits[0].memory.id == long_id


def test_the_end_of_a_long_text_is_found_by_meaning(api):
    minutes = " ".join(f"Budget line {n} was reviewed and approved." for n in range(300))
    long_id, _ = api.write(minutes + " Afterwards my cat had five kittens.", "The roof leaks.")
    assert api.Search(queries=[vector("newborn felines")]).hits[0].memory.id == long_id
    assert api.Search(query="newborn felines").hits[0].memory.id == long_id


def test_shared_namespaces_are_ranked_as_one_body(api):
    team, absent = f"{api.namespace}/team", f"{api.namespace}/absent"
    api.write("I like green tea", "My bike is red")
    api.write("The VPN password changes monthly", "Lunch is at noon", namespace=team)
    assert len(api.found("vpn password")) == 2
    shared = [team, absent, api.namespace, team]
    for query, text, home in [
        ("how often is the vpn password changed?", "The VPN password changes monthly", team),
        ("what do I drink?", "I like green tea", api.namespace),
    ]:
        hits = api.Search(query=query, shared_namespaces=shared).hits
        assert (hits[0].memory.text, hits[0].namespace, len(hits)) == (text, home, 4)
    assert len(api.found("lunch", namespace=absent, shared_namespaces=[team])) == 2


def test_a_shared_namespace_with_the_callers_vectors_matches_by_words(api):
    api.write("I like green tea")
    api.write({"text": "Lunch is at noon", "vector": [1, 2]}, namespace=f"{api.namespace}/own")
    assert api.found("lunch", shared_namespaces=[f"{api.namespace}/own"])[0] == "Lunch is at noon"


def test_hits_fit_the_token_budget(api):
    api.write("kiwi " * 150, "kiwi kiwi", "kiwi jam")
    reply = api.Search(queries=[keyword("kiwi")], max_tokens=20)
    assert [hit.memory.text for hit in reply.hits] == ["kiwi kiwi", "kiwi jam"]
    assert reply.truncated
    assert 0 < sum(hit.tokens for hit in reply.hits) <= 20
    assert not api.Search(queries=[keyword("kiwi")], max_tokens=1000).truncated


def test_of_equal_memories_the_latest_event_comes_first(api):
    years = ["2021", "2023", "2022"]
    api.write(*({"id": y, "text": "kiwi", "event_time": f"{y}-01-01T00:00:00Z"} for y in years))
    for query in ({"query": "kiwi"}, {"queries": [keyword("kiwi")]}):
        assert [hit.memory.id for hit in api.Search(**query).hits] == ["2023", "2022", "2021"]


def test_a_stock_client_reads_400_hits_of_20_kb(api):
    api.write(*({"text": f"kiwi {n} " + "." * 20_000, "vector": [1, n]} for n in range(400)))
    reply = api.Search(queries=[keyword("kiwi")], limit=400, explain=True)
    assert reply.truncated
    assert 190 < len(reply.hits) < 400
    assert len({memory.id for memory in api.listed(page_size=400)}) == 400


def test_options_that_cannot_apply_are_owned_up_to(api):
    api.write({"text": "kiwi", "vector": [1, 0]})
    reply = api.Search(queries=[vector([1, 0])], rewrite=True, rerank=True)
    assert (len(reply.hits), len(reply.warnings)) == (1, 2)
