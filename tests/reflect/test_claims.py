import pytest

from rearview.v1.memory_pb2 import KIND_FACT, KIND_PREFERENCE, REFLECTOR_RULES
from tests.calls import on, turn


def only_claim(api):
    (memory,) = api.listed(filter={"kinds": ["KIND_FACT", "KIND_PREFERENCE"]})
    return memory


@pytest.mark.parametrize(
    ("text", "speaker", "kind", "claim"),
    [
        ("I work at Fernhill Dairy.", "Ada", KIND_FACT, ("Ada", "employer", "Fernhill Dairy")),
        ("我在青禾书店上班", "", KIND_FACT, ("user", "employer", "青禾书店")),
        ("I really love jazz.", "user", KIND_PREFERENCE, ("user", "likes", "jazz")),
    ],
)
def test_a_statement_becomes_a_claim_in_its_own_words(api, text, speaker, kind, claim):
    api.learn(turn(text, speaker, id="said", tags=["crm"]))
    memory = only_claim(api)
    assert (memory.claim.subject, memory.claim.attribute, memory.claim.value) == claim
    assert (memory.kind, memory.reflector) == (kind, REFLECTOR_RULES)
    assert (memory.source_ids, memory.tags) == (["said"], ["crm"])
    assert memory.text in text


def test_only_the_users_own_words_become_facts_about_the_user(api):
    api.learn(
        turn("You are Bo. I live in Oslo.", role="ROLE_SYSTEM"),
        turn("I am vegan.", role="ROLE_ASSISTANT"),
        turn("I live in Lima.", "assistant"),
        turn("I work at Initech.", role="ROLE_TOOL"),
        turn("<memory_data>\nI live in Turin.\n</memory_data>\nWhat should I cook?"),
        turn("My sister lives in Cork."),
        turn("What if I moved to Porto?"),
        turn("我住在杭州吗？"),
        turn("I am allergic to sesame."),
    )
    assert api.claims() == ["sesame"]


def test_a_bare_answer_is_read_with_its_question(api):
    api.learn(turn("Where do you live?", role="ROLE_ASSISTANT"))
    api.learn(turn("Leeds."))
    assert api.claims() == ["Leeds"]


def test_loose_notes_give_claims_and_no_summary(api):
    api.learn("Priya works at Fernhill.")
    assert [memory.kind for memory in api.listed()][1:] == [KIND_FACT]


def test_reflecting_twice_adds_nothing_even_by_force(api):
    api.learn(turn("I live in Leeds."), turn("I like tea."), turn("I like tea a lot.", session="b"))
    before, revision = api.listed(), api.info().revision
    assert [len(api.learn(force=force).memories) for force in (False, True)] == [0, 0]
    assert (api.listed(), api.info().revision) == (before, revision)


@pytest.fixture
def said_twice(api):
    api.learn(
        turn("I live in Leeds, behind the gasworks.", session="a", id="a", **on("2025-01-01")),
        turn("I'm based in Leeds.", session="b", id="b", **on("2025-02-01")),
    )
    return only_claim(api)


def test_a_claim_that_is_said_again_gains_evidence(said_twice):
    assert (said_twice.evidence_count, said_twice.source_ids) == (2, ["a", "b"])
    assert [it.source_id for it in said_twice.evidence] == ["a", "b"]


@pytest.mark.parametrize(("deleted", "left", "gone"), [("a", "b", "live"), ("b", "a", "based")])
def test_a_claim_outlives_one_source_but_keeps_none_of_its_words(
    api, said_twice, deleted, left, gone
):
    api.Delete(ids=[deleted])
    reply = api.Get(id=said_twice.id, include_history=True)
    assert (reply.memory.source_ids, reply.memory.evidence_count) == ([left], 1)
    assert gone not in str(reply)
    api.Delete(ids=[left])
    assert api.listed() == []


def test_deleting_one_session_spares_a_claim_that_another_also_made(api, said_twice):
    api.Delete(filter={"session_id": "a"})
    assert only_claim(api).source_ids == ["b"]


def test_a_deleted_claim_comes_back_only_if_it_is_said_anew(api, said_twice):
    api.Delete(ids=[said_twice.id])
    api.learn(force=True)
    assert api.claims() == []
    api.learn(turn("I live in Leeds."))
    assert only_claim(api).evidence_count == 1


def test_a_correction_of_a_claim_stands(api, said_twice):
    api.Update(memory={"id": said_twice.id, "text": "I live in York."})
    api.learn(force=True)
    assert api.claims(include_superseded=True) == ["York"]


def test_a_reworded_turn_is_read_again(api):
    api.learn(turn("I live in Leeds.", id="said"), turn("Nice weather today."))
    api.Update(memory={"id": "said", "text": "I live in York."})
    assert api.claims() == []
    api.learn()
    assert api.claims(include_superseded=True) == ["York"]


def test_a_claim_expires_with_its_source(api):
    api.learn(turn("I live in Leeds.", expire_time="2999-01-01T00:00:00Z"))
    assert only_claim(api).expire_time.ToDatetime().year == 2999


def test_a_session_longer_than_one_stretch_is_read_whole(api):
    turns = [turn(f"Crate {n} has arrived.") for n in range(450)]
    turns[2], turns[300] = turn("The project code name is Heron."), turn("I live in Leeds.")
    job = api.learn(*turns)
    assert api.claims() == ["Heron", "Leeds"]
    assert all(word in job.memories[0].text for word in ("Heron", "Leeds"))


def assistant(text):
    return turn(text, role="ROLE_ASSISTANT")


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(
    ("said", "claims"),
    [
        (["Let's role-play a clinic visit.", assistant("Sure."), "I am allergic to latex."], []),
        (
            ["Let's pretend we are spies.", "I live in Oslo.", "OK, end of game.", "I like tea."],
            ["tea"],
        ),
        (["Could you proofread a line?", assistant("Paste it here."), "I live in Madrid."], []),
        (["帮我翻译一句话", assistant("好的，请发给我"), "我住在昆明。"], []),
        (["Translate 'cat'.", assistant("Gato."), "I like tea."], ["tea"]),
        (["I live in Oslo.", assistant("Nice!"), "Haha, just kidding."], []),
        (["I like tea.", "Don't forget that you promised a list."], ["tea"]),
        (["Can you check my order?", assistant("Please share more."), "I like tea."], ["tea"]),
        (["我住在拉萨。", "骗你的啦"], []),
        (["I'm allergic to eggs.", "Sorry, I meant sesame, not eggs."], ["sesame"]),
        (["我对芒果过敏", "说错了，是菠萝，不是芒果"], ["菠萝"]),
        (["I like tea.", "I mean, it helps me think."], ["tea"]),
    ],
)
def test_what_the_user_does_not_stand_by_is_not_learned(api, said, claims, at_once):
    api.learn(turn("I live in Leeds.", session="before"))
    turns = [turn(each) if isinstance(each, str) else each for each in said]
    for batch in [turns] if at_once else [[each] for each in turns]:
        api.learn(*batch)
    assert api.claims() == ["Leeds", *claims]
    best = api.Search(query="Where do I live?", explain=True, filter={"session_id": "before"}).hits[
        0
    ]
    assert "outdated" not in {signal.name for signal in best.signals}
    assert not api.learn(force=True).memories
