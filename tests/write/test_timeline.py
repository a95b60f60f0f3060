import random

import pytest

from rearview.v1.memory_pb2 import STATE_ACTIVE, STATE_SUPERSEDED
from tests.calls import fact, keyword, on, turn


def city(value, day, **fields):
    return fact("ada", "city", value, day, **fields)


def true_on(api, day):
    hits = api.Search(
        queries=[keyword("ada")], as_of=f"{day}T23:00:00Z", filter={"kinds": ["KIND_FACT"]}
    ).hits
    return [hit.memory.claim.value for hit in hits]


def test_a_newer_fact_supersedes_an_older_one_and_history_stays(api):
    (old,) = api.write(city("Leeds", "2024-01-01"))
    (new,) = api.write(fact("Ada", "lives in", "York", "2024-06-01"))
    memory = api.memory(old)
    assert (memory.state, memory.superseded_by) == (STATE_SUPERSEDED, new)
    assert memory.supersede_time == api.memory(new).event_time
    assert (api.claims(), api.claims(include_superseded=True)) == (["York"], ["Leeds", "York"])
    days = ("2023-12-31", "2024-05-31", "2024-06-01")
    assert [true_on(api, day) for day in days] == [[], ["Leeds"], ["York"]]


def test_a_backfilled_fact_is_history(api):
    api.learn(turn("我搬到成都了", **on("2025-06-01")))
    api.learn(turn("我住在西安", **on("2025-01-01")))
    assert (api.claims(), api.claims(include_superseded=True)) == (["成都"], ["成都", "西安"])


def test_turns_of_one_instant_count_in_their_order(api):
    api.learn(*map(turn, ["I live in Leeds.", "I moved to York.", "I live in Leeds."]))
    assert (api.claims(), len(api.claims(include_superseded=True))) == (["Leeds"], 3)


@pytest.mark.parametrize(
    "facts",
    [
        [fact("ada", "allergy", "nuts"), fact("ada", "allergies", "eggs")],
        [fact("ada", "city", "Leeds"), fact("bo", "city", "York")],
        [fact("ada", "city", "Leeds"), fact("ada", "not_city", "York")],
        [
            fact("ada", "desk", "12"),
            {"claim": {"subject": "ada", "attribute": "desk", "value": "21", "additive": True}},
        ],
    ],
)
def test_facts_that_can_both_be_true_both_stay(api, facts):
    api.write(*facts)
    assert len(api.claims()) == 2


def test_a_denial_ends_only_the_value_that_it_names(api):
    said = ["I'm allergic to nuts and eggs.", "I'm not allergic to eggs."]
    api.learn(*map(turn, said))
    claims = [
        (it.claim.attribute, it.claim.value) for it in api.listed(filter={"kinds": ["KIND_FACT"]})
    ]
    assert claims == [("allergy", "nuts"), ("not_allergy", "eggs")]


def test_a_fact_written_as_text_gets_its_claim(api):
    api.write(*({"kind": "KIND_FACT", "text": it} for it in ["I live in Leeds", "I moved to York"]))
    assert api.claims() == ["York"]


@pytest.mark.parametrize("undo", ["delete", "backdate", "demote"])
def test_the_older_fact_returns_when_the_newer_is_withdrawn(api, undo):
    old, new = api.write(city("Leeds", "2024-01-01"), city("York", "2024-06-01"))
    if undo == "delete":
        api.Delete(ids=[new])
    else:
        api.Update(
            memory={
                "id": new,
                **(on("2023-01-01") if undo == "backdate" else {"kind": "KIND_NOTE"}),
            }
        )
    memory = api.memory(old)
    assert (memory.state, memory.superseded_by, api.claims()) == (STATE_ACTIVE, "", ["Leeds"])


def test_tagging_or_rewriting_a_superseded_fact_leaves_it_in_its_place(api):
    api.write(city("Leeds", "2024-01-01", id="old"), city("York", "2024-06-01", id="new"))
    api.write(city("Leeds", "2024-01-01", id="old"))
    assert api.Update(memory={"id": "old", "tags": ["seen"]}).memory.superseded_by == "new"
    (warning,) = api.Update(memory={"id": "old", "state": "STATE_ACTIVE"}).warnings
    assert "'new'" in warning
    assert (api.claims(), true_on(api, "2024-02-01")) == (["York"], ["Leeds"])


def test_a_fact_that_its_caller_superseded_supersedes_nothing(api):
    api.write(city("Leeds", "2024-01-01"), city("York", "2024-06-01", state="STATE_SUPERSEDED"))
    assert api.claims() == true_on(api, "2024-07-01") == ["Leeds"]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("how", ["facts", "turns"])
def test_in_any_order_of_arrival_each_day_has_the_value_last_stated_by_then(api, seed, how):
    rng = random.Random(seed)
    said = {f"2024-03-{day:02}": rng.choice(["Leeds", "York", "Hull"]) for day in range(1, 13)}
    arrivals = rng.sample(list(said.items()), len(said))
    while arrivals:
        batch = [arrivals.pop() for _ in range(min(rng.randint(1, 3), len(arrivals)))]
        if how == "facts":
            api.write(*(city(value, day) for day, value in batch))
        else:
            api.learn(*(turn(f"I live in {it}.", "ada", id=day, **on(day)) for day, it in batch))
    if how == "turns":
        for day in rng.sample(sorted(said), 4):
            api.Delete(ids=[day])
            del said[day]
    assert {day: true_on(api, day) for day in said} == {day: [it] for day, it in said.items()}
    facts = api.listed(filter={"kinds": ["KIND_FACT"], "include_superseded": True})
    assert sum(memory.evidence_count for memory in facts) == len(said)


@pytest.mark.parametrize(
    ("first", "then", "current"),
    [
        ("I live in Berlin.", "I moved to Paris in 2015.", ["Berlin"]),
        ("我住在成都", "我2015年搬到了西安", ["成都"]),
        ("I live in Berlin.", "I moved to Paris last month.", ["Paris"]),
        ("I work at Stripe.", "I also work at Oxfam.", ["Stripe", "Oxfam"]),
        ("I live in Lyon.", "I live in France.", ["Lyon", "France"]),
        ("我住在杭州。", "我住在西湖区。", ["杭州", "西湖区"]),
        ("I live in France.", "I moved to Spain.", ["Spain"]),
    ],
)
def test_a_later_turn_ends_a_fact_only_if_it_tells_of_something_newer(api, first, then, current):
    api.learn(turn(first, **on("2025-01-01")), turn(then, **on("2025-06-01")))
    assert api.claims() == current
