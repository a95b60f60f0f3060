import pytest

from tests.calls import fact, keyword, on, refused, turn, vector

MOVES = [
    ("I live in Shanghai", "I moved to Beijing", "Where do I live?"),
    ("我住在西安", "我搬到成都了", "我住在哪里？"),
    ("I work at Fernhill.", "I just joined Oakridge.", "Which company do I work for?"),
    ("I live in Shanghai", "I moved to Beijing", "Do I still live in Shanghai?"),
]
CHATTER = ["Lovely weather today.", "I like jazz.", "My dog is called Rex.", "今天有点累"]


def moved(api, old, new, memory=turn):
    api.write(memory(old, session="a", **on("2025-01-01")), *map(turn, CHATTER))
    api.write(memory(new, session="b", **on("2025-06-01")))


@pytest.mark.parametrize("reflects", [False, True])
@pytest.mark.parametrize(("old", "new", "query"), MOVES)
def test_what_is_true_now_comes_before_the_stale_turn(api, old, new, query, reflects):
    moved(api, old, new)
    if reflects:
        api.learn()
    assert api.found(query, limit=1)[0] in new
    assert api.found(query, filter={"kinds": ["KIND_TURN"]})[:2] == [new, old]
    assert api.found(query, as_of="2025-03-01T00:00:00Z")[0] in old


def test_plain_notes_go_out_of_date_too(api):
    api.write("I live in Shanghai", "I moved to Beijing")
    hits = api.Search(query="Where do I live?", explain=True).hits
    assert [hit.memory.text for hit in hits] == ["I moved to Beijing", "I live in Shanghai"]
    for hit, name in zip(hits, ("current", "outdated"), strict=True):
        assert name in {signal.name for signal in hit.signals}
        assert sum(signal.share for signal in hit.signals) == pytest.approx(hit.score, abs=1e-4)


@pytest.mark.parametrize(
    "query",
    ["Where did I live before?", "Where did I live in January 2025?", "Shanghai", "my parrot"],
)
def test_a_query_for_the_old_value_or_for_something_else_still_gets_the_old_turn(api, query):
    moved(api, "I live in Shanghai with a parrot", "I moved to Beijing")
    assert api.found(query)[0] == "I live in Shanghai with a parrot"


def test_a_turn_that_a_superseded_fact_cites_is_outdated_too(api):
    api.write(turn("Deploys go out from Frankfurt region", id="t"))
    api.write(fact("shop", "deploy_region", "Frankfurt", "2025-01-01", source_ids=["t"]))
    api.write(fact("shop", "deploy_region", "Dublin", "2025-06-01", text="Now it is Dublin"))
    assert api.found("Which region do deploys go out from?")[0] == "Now it is Dublin"


@pytest.mark.parametrize(
    ("older", "newer", "query"),
    [
        ("I like cilantro", "I don't like cilantro", "cilantro"),
        ("I prefer window seats", "I prefer aisle seats", "Which seat should I book?"),
        ("我喜欢香菜", "我不喜欢香菜", "香菜"),
    ],
)
def test_rival_preferences_coexist_and_come_with_a_notice(api, older, newer, query):
    moved(api, older, newer)
    api.learn()
    assert {older, newer} <= set(api.texts(kinds=["KIND_PREFERENCE"]))
    (conflict,) = api.Search(query=query, limit=1).conflicts
    assert [memory.text for memory in conflict.memories] == [newer, older]
    assert all(day in conflict.description for day in ("2025-01-01", "2025-06-01"))
    assert not api.Search(query=query, as_of="2025-03-01T00:00:00Z").conflicts
    assert not api.Search(query=query, filter={"session_id": "b"}).conflicts


def test_tastes_that_go_together_are_no_conflict(api):
    api.learn(*map(turn, ["I like tea", "I like coffee", "I prefer window seats", "I hate rain"]))
    assert not api.Search(query="What do I like?").conflicts


def solved(problem, solution, day=None):
    return {"experience": {"problem": problem, "solution": solution}, **on(day)}


def test_rival_solutions_coexist_and_come_with_a_notice_across_namespaces(api):
    team = api.namespace + "/team"
    api.write(solved("Builds run out of memory", "Raise the heap to 4 GB", "2025-01-01"))
    api.write(solved("The printer jams", "Use thicker paper"))
    api.write(solved("Builds run out of memory", "Split the module", "2025-06-01"), namespace=team)
    (conflict,) = api.Search(query="build memory", shared_namespaces=[team], limit=1).conflicts
    solutions = [memory.experience.solution for memory in conflict.memories]
    assert solutions == ["Split the module", "Raise the heap to 4 GB"]
    assert not api.Search(query="printer", shared_namespaces=[team], limit=1).conflicts


@pytest.mark.parametrize(
    "search",
    [{"query": "slow builds"}, {"queries": [keyword("slow builds"), vector("slow builds")]}],
)
def test_feedback_moves_the_success_rate_and_the_rank(api, search):
    api.write(solved("Slow builds", "Cache the layers"), solved("Slow builds", "Add more runners"))
    api.write("The printer jams")
    first, second, unrelated = (hit.memory.id for hit in api.Search(**search).hits)
    assert api.Feedback(id=first, helpful=False).success_rate == pytest.approx(1 / 3)
    rates = [api.Feedback(id=second, helpful=True).success_rate for _ in range(2)]
    assert rates == pytest.approx([2 / 3, 3 / 4])
    for _ in range(20):
        api.Feedback(id=unrelated, helpful=True)
    assert [hit.memory.id for hit in api.Search(**search).hits] == [second, first, unrelated]


def test_feedback_is_counted_once_and_survives_edits_and_a_crash(own_server):
    api = own_server("--embedder", "none")
    api.write({"id": "m", "text": "Restart it"})
    replies = [api.Feedback(id="m", helpful=True, idempotency_key="k") for _ in range(2)]
    assert replies[0] == replies[1]
    api.Update(memory={"id": "m", "text": "Reload it"}, expected_version=1)
    api.restart(crash=True)
    assert api.memory("m").track.helpful_count == 1
    with refused("NOT_FOUND"):
        api.Feedback(id="nothing", helpful=True)


def test_other_talk_of_the_old_home_falls_behind_too(api):
    api.write(
        turn("Living in Lyon is great, I love my flat here.", session="c", **on("2025-02-01"))
    )
    moved(api, "I live in Lyon.", "I moved to Nantes.")
    assert api.found("Where do I live?")[0] == "I moved to Nantes."


@pytest.mark.parametrize(
    ("older", "newer", "query"),
    [
        ("I prefer dark mode.", "Actually I prefer light mode now.", "Which mode do I prefer?"),
        ("I like sushi.", "I don't eat sushi.", "sushi"),
        ("I love peanuts.", "I'm allergic to peanuts.", "a snack with peanuts"),
    ],
)
def test_the_latest_of_two_tastes_comes_first(api, older, newer, query):
    moved(api, older, newer)
    api.learn()
    reply = api.Search(query=query)
    assert reply.hits[0].memory.text == newer
    assert [memory.text for memory in reply.conflicts[0].memories] == [newer, older]
