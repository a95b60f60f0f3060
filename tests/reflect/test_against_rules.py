"""Random writes, edits, deletes and jobs, after which what was learned must still add up."""

import random

import pytest

from rearview.v1.memory_pb2 import KIND_FACT, KIND_TURN, STATE_ACTIVE
from tests.calls import entity, on, turn

CITIES = ["Leeds", "York", "Hull"]
FORMS = [
    "I live in {city}, near {mark}.",
    "I moved to {city}.",
    "I like tea, says {mark}.",
    "I don't like tea.",
    "An americano today.",
    "Please send the parcel {mark} to {city}.",
]
EVERYTHING = {"include_archived": True, "include_superseded": True}


def a_turn(rng, number):
    text = rng.choice(FORMS).format(city=rng.choice(CITIES), mark=f"ZQ-{number}00")
    day = f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
    return turn(text, session=rng.choice("abc"), **on(day, number % 24))


@pytest.mark.parametrize("seed", range(3))
def test_nothing_outlives_its_source_and_the_latest_fact_holds(own_server, seed):
    api, rng = own_server("--embedder", "none", "--reflect-every-turns", "2"), random.Random(seed)
    turns = {}
    for number in range(1, 120):
        action, memory_id = rng.random(), f"t{rng.randrange(25)}"
        if action < 0.7:
            turns[memory_id] = a_turn(rng, number)
            api.write(turns[memory_id] | {"id": memory_id})
        elif action < 0.85 and turns.pop(memory_id, None):
            api.Delete(ids=[memory_id])
        elif action < 0.95 and turns:
            api.Reflect(force=rng.random() < 0.3)
        elif turns:
            api.Feedback(id=rng.choice(sorted(turns)), helpful=True)
    api.learn()

    memories = api.listed(filter=EVERYTHING)
    assert len(memories) == api.info().memory_count
    said = " ".join(each["text"] for each in turns.values())
    for derived in (memory for memory in memories if memory.kind != KIND_TURN):
        stored = str(api.Get(id=derived.id, include_history=True))
        assert [n for n in range(120) if f"ZQ-{n}00" in stored and f"ZQ-{n}00" not in said] == []
        assert {it for it in derived.source_ids if not it.startswith("summary")} <= turns.keys()
    homes = [it for it in turns.values() if it["text"].startswith(("I live", "I moved"))]
    facts = [it for it in memories if it.kind == KIND_FACT and it.claim.attribute == "residence"]
    assert sum(fact.evidence_count for fact in facts) == len(homes)
    (current,) = [fact for fact in facts if fact.state == STATE_ACTIVE]
    assert current.claim.value in max(homes, key=lambda it: it["event_time"])["text"]

    def seen():
        search = api.Search(queries=[entity("user", hops=1)], peek=True, limit=100)
        return api.listed(filter=EVERYTHING), search.hits, api.found("Where do I live?")

    before = seen()
    api.restart(crash=True)
    assert seen() == before
