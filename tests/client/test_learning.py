from dataclasses import asdict
from datetime import UTC, datetime

import pytest

import rearview
from rearview import Claim, ClaimCondition, EntityQuery, Filter, Memory, WorthWeights

JANUARY, MARCH, JUNE = (datetime(2025, month, 1, tzinfo=UTC) for month in (1, 3, 6))
SWITCHES = [
    "reflect_every_turns",
    "reflect_every_tokens",
    "experience_threshold",
    "archive_after_days",
    "half_life_days",
    "lasting_importance",
    "llm_daily_tokens",
]


def fact(subject, attribute, value, **fields):
    return Memory(kind="fact", claim=Claim(subject, attribute, value), **fields)


def names(graph):
    return {entity.name for entity in graph.entities}


def test_a_claim_needs_no_text_and_a_newer_one_supersedes_it(client):
    client.write(fact("Ana", "residence", "Porto", id="old", event_time=JANUARY))
    client.write(fact("Ana", "residence", "Lyon", id="new", event_time=JUNE))
    old = client.get("old")
    assert "Porto" in old.text
    assert (old.state, old.superseded_by, old.supersede_time) == ("superseded", "new", JUNE)
    assert [hit.id for hit in client.search("where does Ana live?", as_of=MARCH)] == ["old"]


def test_an_additive_claim_joins_the_others(client):
    homes = [Claim("Ana", "residence", city, additive=True) for city in ("Porto", "Lyon")]
    client.write([Memory(claim=claim) for claim in homes], kind="fact")
    assert [memory.claim for memory in client.list()] == homes


def test_a_repeat_becomes_evidence(client):
    [id] = client.write(fact("Ana", "residence", "Porto", event_time=JANUARY)).ids
    client.write(fact("Ana", "residence", "Porto", event_time=JUNE))
    memory = client.get(id)
    assert memory.evidence_count == 2
    assert [item.event_time for item in memory.evidence] == [JANUARY, JUNE]


def test_a_write_says_what_a_memory_is_worth_and_why_it_was_not_kept(client):
    client.configure_namespace(write_threshold=0.95)
    [dropped] = client.write("It is cloudy").results
    assert (dropped.outcome, dropped.id) == ("below_threshold", "")
    assert dropped.reason
    assert 0 < dropped.worth.score < 0.95
    [kept] = client.write("It is cloudy", force=True).results
    assert (kept.outcome, kept.reason) == ("stored", None)


def test_an_experience_is_committed_found_and_rated(client):
    [id] = client.commit_experience(
        problem="Uploads fail with 413",
        solution="Raise client_max_body_size in nginx",
        pitfalls="Raising the app's own limit changes nothing",
        tags="nginx",
    ).ids
    memory = client.search("large files are rejected")[0].memory
    assert (memory.id, memory.kind, memory.track) == (id, "experience", None)
    assert memory.experience.pitfalls == ["Raising the app's own limit changes nothing"]
    client.feedback(id, helpful=True, idempotency_key="k")
    client.feedback(id, helpful=True, idempotency_key="k")
    client.feedback(id, helpful=True)
    assert client.feedback(id, helpful=False).success_rate == pytest.approx(0.6)
    assert asdict(client.get(id).track) == pytest.approx(
        {"helpful_count": 2, "unhelpful_count": 1, "success_rate": 0.6}
    )


def test_an_archived_memory_is_hidden_until_it_is_restored(client):
    client.write("The spare key is under the fern", id="key")
    assert client.archive("key").memory.state == "archived"
    assert not client.search("spare key")
    assert client.search("spare key", filter=Filter(include_archived=True), peek=True)
    assert client.restore("key").memory.state == "active"
    assert client.search("spare key")[0].id == "key"


def test_a_search_counts_as_use_unless_it_peeks(client):
    client.write("The spare key is under the fern", id="key")
    assert client.search("spare key", peek=True)[0].memory.usage is None
    assert (client.get("key").usage.use_count, client.get("key").usage.last_use_time) == (0, None)
    client.search("spare key")
    usage = client.get("key").usage
    assert usage.use_count == 1
    assert usage.last_use_time < usage.archive_time


def test_a_pinned_memory_is_never_due_for_the_archive(client):
    client.write("The spare key is under the fern", id="key", pinned=True)
    assert (client.get("key").pinned, client.get("key").usage.archive_time) == (True, None)
    assert not client.update("key", pinned=False).memory.pinned


def test_a_rewrite_draws_on_the_session_that_is_named(client):
    client.write("Order ZX-4417 is late", kind="turn", session_id="a")
    client.write("Order QB-9020 is damaged", kind="turn", session_id="b")
    result = client.search("what about that order?", rewrite=True, session_id="a")
    assert "ZX-4417" in result.rewritten_query
    assert client.search("what about that order?").rewritten_query is None


def test_reflect_returns_the_parts_of_a_summary_and_what_it_learned(client):
    job = client.reflect(turns=["I work at Lanternfish.", "I love green tea."])
    assert (job.automatic, job.failed_attempts, job.retry_time) == (False, 0, None)
    assert "green tea" in job.summary.summary_parts.preferences[0]
    assert {memory.kind for memory in job.memories} == {"summary", "fact", "preference"}
    assert {memory.reflector for memory in job.memories} == {rearview.Reflector.RULES}


def test_the_graph_is_walked_and_questioned(client):
    client.write(
        [
            fact("Ana", "employer", "Lanternfish"),
            fact("Lanternfish", "location", "Hangzhou", id="office"),
            fact("Ben", "employer", "Kestrel"),
        ]
    )
    assert names(client.explore("Ana", hops=0)) == {"Ana"}
    assert names(client.explore("Ana")) == {"Ana", "Lanternfish"}
    far = client.explore("Ana", hops=2)
    assert (far.entities[-1].name, far.entities[-1].hops) == ("Hangzhou", 2)
    assert {edge.memory_id for edge in far.relations} == {memory.id for memory in far.memories}
    condition = ClaimCondition("employer", "Kestrel", start_time=JANUARY)
    found = client.explore(conditions=condition)
    assert (names(found), found.conditions) == ({"Ben"}, [condition])
    assert "office" not in [hit.id for hit in client.search(EntityQuery("Ana"))]
    assert "office" in [hit.id for hit in client.search(EntityQuery("Ana", hops=1))]


def test_a_context_lists_its_sections_and_reference_cases(client):
    client.write("Answer in plain words.", kind="core")
    client.commit_experience(problem="Uploads fail with 413", solution="Raise the body limit")
    client.write("My uploads fail", kind="turn", session_id="s")
    context = client.build_context(session_id="s", max_tokens=500)
    assert "Answer in plain words." in f"{context}"
    assert 0 < context.tokens <= context.max_tokens == 500
    assert {"core", "turns", "experiences"} <= {section.kind for section in context.sections}
    [case] = context.experiences
    assert f"[{case.number}]" in context.text
    assert 0 < case.confidence <= 1
    assert context.memories[0].confidence is None


@pytest.mark.parametrize("name", SWITCHES)
def test_a_setting_of_0_differs_from_its_default(client, name):
    default = getattr(client.configure_namespace().settings, name)
    for given, expected in [(1, 1), (0, 0), (None, default)]:
        client.configure_namespace(**{name: given})
        assert getattr(client.configure_namespace(time_zone="UTC").settings, name) == expected


def test_settings_that_were_read_can_be_given_to_another_namespace(client, namespace):
    settings = client.configure_namespace(
        worth_weights=WorthWeights(novelty=1, recency=0), tag_vocabulary={"dns": "域名解析"}
    ).settings
    assert settings.worth_weights == WorthWeights(novelty=1, impact=0.3, emotion=0.2, recency=0)
    assert settings.tag_vocabulary == {"dns": ["域名解析"]}
    assert client.configure_namespace(f"{namespace}/copy", **vars(settings)).settings == settings


@pytest.mark.parametrize(
    ("call", "field"),
    [
        (lambda c: c.feedback("m", "no"), "helpful"),
        (lambda c: c.feedback("m", None), "helpful"),
        (lambda c: c.explore(conditions="employer"), "conditions[0]"),
        (lambda c: c.explore(hops=1.5), "hops"),
        (lambda c: c.configure_namespace(tag_vocabulary=["dns"]), "settings.tag_vocabulary"),
        (lambda c: c.configure_namespace(worth_weights={"novelty": 1}), "settings.worth_weights"),
        (lambda c: c.configure_namespace(llm_daily_tokens=False), "settings.llm_daily_tokens"),
        (lambda c: c.write(Memory()), "memories[0].text"),
    ],
)
def test_a_bad_value_is_refused_by_name(client, call, field):
    with pytest.raises(rearview.InvalidArgumentError) as caught:
        call(client)
    assert caught.value.field == field
