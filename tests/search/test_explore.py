import pytest

from tests.calls import entity, fact, on, refused, turn

CHAIN = [
    fact("Ada", "manages", "Bo"),
    fact("Bo", "works_on", "billing-api"),
    fact("billing-api", "depends_on", "Redis"),
    fact("Cy", "likes", "tea"),
]
NOW = "2025-09-20T12:00:00Z"


def names(reply):
    return [it.name for it in reply.entities]


def test_it_walks_both_ways_for_so_many_hops(api):
    ids = api.write(*CHAIN)
    assert names(api.Explore(entities=["bo"])) == ["Bo", "Ada", "billing-api"]
    reply = api.Explore(entities=["Ada"], hops=3)
    assert [(it.name, it.hops) for it in reply.entities] == [
        ("Ada", 0),
        ("Bo", 1),
        ("billing-api", 2),
        ("Redis", 3),
    ]
    assert [it.memory_id for it in reply.relations] == [it.id for it in reply.memories] == ids[:3]
    assert names(api.Explore(entities=["Ada"], hops=0)) == ["Ada"]
    assert names(api.Explore(entities=["Bo"], hops=3, attributes=["manager_of"])) == ["Bo", "Ada"]


def test_a_limit_and_an_unknown_name_are_reported(api):
    api.write(*CHAIN)
    reply = api.Explore(entities=["Ada", "Zed"], hops=3, limit=2)
    assert (names(reply), len(reply.relations), reply.truncated) == (["Ada", "Bo"], 1, True)
    assert "Zed" in reply.warnings[0]


def test_with_no_start_it_gives_the_most_connected_first(api):
    assert names(api.Explore()) == []
    api.write(*CHAIN)
    assert set(names(api.Explore(limit=2))) == {"Bo", "billing-api"}


def test_relations_and_aliases_are_learned_from_turns(api):
    api.learn(
        turn("Robert, also known as Bobby, works at Acme."), turn("Acme is located in Leeds.")
    )
    reply = api.Explore(entities=["Bobby"], hops=2)
    assert [(it.name, it.aliases) for it in reply.entities] == [
        ("Robert", ["Bobby"]),
        ("Acme", []),
        ("Leeds", []),
    ]


def test_it_follows_only_what_holds_at_the_time(api):
    api.write(
        fact("Ada", "employer", "Acme", "2024-01-01"),
        fact("Ada", "employer", "Zenith", "2025-01-01"),
    )
    assert names(api.Explore(entities=["Ada"])) == ["Ada", "Zenith"]
    assert names(api.Explore(entities=["Ada"], as_of="2024-06-01T00:00:00Z")) == ["Ada", "Acme"]


def test_names_join_across_namespaces_but_nameless_users_do_not(api):
    other = api.namespace + "/other"
    api.write(fact("user", "employer", "Acme"), fact("user", "likes", "tea"))
    api.write(fact("Acme", "located_in", "Leeds"), fact("user", "likes", "jazz"), namespace=other)
    reply = api.Explore(entities=["tea"], hops=3, shared_namespaces=[other])
    assert names(reply) == ["tea", "user", "Acme", "Leeds"]


CUSTOMERS = {
    "en": ("I only buy when there's a promotion.", "I want to complain about the late delivery."),
    "zh": ("我对促销很敏感", "我要投诉你们的快递"),
}


@pytest.mark.parametrize(
    ("language", "asked", "expected"),
    [
        (
            "en",
            "which users are sensitive to promotions and complained in the last month",
            ["both"],
        ),
        ("en", "Who is sensitive to promotions but has never complained?", ["calm"]),
        ("en", "customers who complained", ["both", "long ago", "cross"]),
        ("zh", "哪些用户对促销敏感并且最近一个月投诉过？", ["both"]),
        ("en", "promotion-sensitive users who filed a complaint in the last month", ["both"]),
        ("zh", "最近一个月投诉过的促销敏感用户", ["both"]),
        ("zh", "对促销敏感但没有投诉过的客户", ["calm"]),
        (
            "en",
            [
                {"attribute": "sensitive_to", "value": "promotions"},
                {"attribute": "complained", "start_time": "2025-08-20T00:00:00Z"},
            ],
            ["both"],
        ),
    ],
)
def test_it_finds_the_entities_that_meet_conditions(api, language, asked, expected):
    thrifty, complaint = CUSTOMERS[language]
    said = [
        ("both", thrifty, "2025-01-01"),
        ("both", complaint, "2025-02-01"),
        ("both", complaint, "2025-09-10"),
        ("long ago", thrifty, "2025-09-10"),
        ("long ago", complaint, "2025-03-01"),
        ("calm", thrifty, "2025-09-10"),
        ("cross", complaint, "2025-09-10"),
    ]
    api.learn(*(turn(text, who, session=who, **on(day)) for who, text, day in said))
    reply = api.Explore(
        reference_time=NOW, **{"query" if isinstance(asked, str) else "conditions": asked}
    )
    assert sorted(names(reply)) == sorted(expected)
    assert {it.claim.subject for it in reply.relations} == set(expected)


def test_liking_and_disliking_are_told_apart(api):
    api.write(fact("Ada", "likes", "cilantro"), fact("Bo", "dislikes", "cilantro"))
    asked = ["who likes cilantro", "who doesn't like cilantro"]
    assert [names(api.Explore(query=query)) for query in asked] == [["Ada"], ["Bo"]]


def test_an_entity_sub_query_follows_relations_at_a_lower_score(api):
    api.write(*CHAIN, {"text": "The cache was down for an hour", "entities": ["Redis"]})
    found = [api.found(queries=[entity("Bo", hops=hops)]) for hops in (0, 2)]
    assert ["The cache was down for an hour" in each for each in found] == [False, True]
    assert set(found[1][:2]) == set(found[0])


def test_an_alias_finds_what_is_said_under_the_other_name(api):
    api.write(
        fact("Robert", "alias", "Bobby"),
        *(f"{name} booked a table" for name in ("Robert", "Hannah", "Billy")),
    )
    notes = {"kinds": ["KIND_NOTE"]}
    assert api.found(queries=[entity("Bobby")], filter=notes) == ["Robert booked a table"]
    assert api.found("What did Bobby book?", filter=notes)[0] == "Robert booked a table"


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"hops": 5}, "hops"),
        ({"limit": -1}, "limit"),
        ({"entities": [""]}, "entities[0]"),
        ({"query": "which users?"}, "query"),
        (
            {"conditions": [{"start_time": NOW, "end_time": "2020-01-01T00:00:00Z"}]},
            "conditions[0].start_time",
        ),
    ],
)
def test_bad_requests_are_refused_by_name(api, fields, field):
    with refused() as refusal:
        api.Explore(**fields)
    assert refusal.field == field


def test_a_condition_that_no_claim_meets_is_named(api):
    api.write(fact("小林", "residence", "成都"), fact("小周", "residence", "成县"))
    assert names(api.Explore(query="谁住在成都")) == ["小林"]
    reply = api.Explore(query="谁住在成都并且养猫")
    assert (names(reply), ["conditions[1]" in it for it in reply.warnings]) == ([], [True])
