"""Contexts built from what Reflect really makes."""

import pytest

from tests.calls import turn
from tests.context.reading import case, dialogue, held, section, small_talk, texts

JANUARY, JUNE = "2025-01-10T09:00:00Z", "2025-06-10T09:00:00Z"
MOVES = [
    ("I live in Leeds.", "I moved to York.", "Leeds", "York", "Where do I live?"),
    ("我住在西安。", "我搬到成都了。", "西安", "成都", "我住在哪里？"),
]


@pytest.mark.parametrize("reflected", ["never", "before the move", "after it"])
@pytest.mark.parametrize(("old", "new", "old_city", "city", "question"), MOVES)
def test_an_old_home_is_never_given_as_current(api, reflected, old, new, old_city, city, question):
    api.write(turn(old, event_time=JANUARY))
    if reflected == "before the move":
        api.Reflect(session_id="chat", wait=True)
    api.write(turn(new, event_time=JUNE), *dialogue(small_talk(30)))
    if reflected == "after it":
        api.Reflect(session_id="chat", wait=True)

    for session_id, query in (("chat", question), ("chat", ""), ("next", question)):
        context = api.BuildContext(session_id=session_id, query=query, max_tokens=600)
        assert city in context.text, context.text
        for each in context.memories:
            if old_city in each.memory.text:
                line = context.text.split(f"[{each.number}] ")[1].split("\n")[0]
                assert "outdated" in line, context.text
        if query:
            assert city in texts(context, "MEMORIES")[0]


def test_a_name_outlives_the_outdated_fact_in_its_turn(api):
    api.write(
        turn("I live in Leeds. We call the rewrite Marigold.", event_time=JANUARY),
        turn("I moved to York.", event_time=JUNE),
        *dialogue(small_talk(30)),
    )
    context = api.BuildContext(session_id="chat", max_tokens=300)
    assert "We call the rewrite Marigold." in context.text and "Leeds" not in context.text


def test_rival_preferences_are_mentioned_with_their_times(api):
    api.write(
        turn("I love cilantro.", session="a", event_time=JANUARY),
        turn("I hate cilantro.", session="b", event_time=JUNE),
    )
    api.Reflect(wait=True)
    context = api.BuildContext(query="Should I add cilantro?")
    [conflict] = context.conflicts
    assert f"[conflict] {conflict.description}\n" in context.text
    assert "2025-01-10" in conflict.description and "2025-06-10" in conflict.description
    assert context.text.count("disputed") == 2


def test_reflects_summary_and_facts_stand_in_for_dropped_turns(api):
    api.write(turn("I am allergic to sesame.", "Ann"), *dialogue(small_talk(60), "Ann"))
    api.Reflect(session_id="chat", wait=True)
    context = api.BuildContext(session_id="chat", max_tokens=500)
    assert held(context, "SUMMARY") and section(context, "TURNS").omitted_count
    assert "sesame" in [each.memory.claim.value for each in held(context, "ENTITIES")]


def test_a_learnt_fact_is_not_repeated_while_its_turn_is_shown(api):
    api.write(turn("Hi! I work at Initech, by the way.", "Ann"), turn("Where do I work?", "Ann"))
    api.Reflect(session_id="chat", wait=True)
    assert api.texts(kinds=["KIND_FACT"])
    context = api.BuildContext(session_id="chat")
    assert not held(context, "MEMORIES") and not held(context, "ENTITIES")


def test_feedback_moves_a_cases_confidence(api):
    [case_id] = api.write(case("The disk is full.", "Rotate the logs."))

    def confidence():
        return held(api.BuildContext(query="my disk is full"), "EXPERIENCES")[0].confidence

    untried = confidence()
    api.Feedback(id=case_id, helpful=True)
    helpful = confidence()
    for _ in range(4):
        api.Feedback(id=case_id, helpful=False)
    assert confidence() < untried < helpful


def test_a_case_that_is_cut_keeps_its_solution(api):
    experience = {
        "problem": "The disk is full.",
        "decisions": [f"Looked at volume {n} and found it healthy." for n in range(50)],
        "solution": "Rotate the logs.",
    }
    api.write({"kind": "KIND_EXPERIENCE", "experience": experience})
    context = api.BuildContext(query="my disk is full", max_tokens=100)
    assert held(context, "EXPERIENCES")[0].cut and "Solution: Rotate the logs." in context.text


def test_only_what_goes_into_the_text_counts_as_used(api):
    ids = api.write("The spare key is behind the boiler.", "The spare key is brass.", "Pay taxes.")
    context = api.BuildContext(query="Where is the spare key?", max_tokens=45)
    [shown] = context.memories
    assert section(context, "MEMORIES").omitted_count == 1
    assert [api.Get(id=it).usage.use_count for it in ids] == [it == shown.memory.id for it in ids]


def test_an_archived_best_hit_is_warned_of(api):
    api.write({"text": "The spare key is behind the boiler.", "state": "STATE_ARCHIVED"}, "Hello.")
    context = api.BuildContext(query="Where is the spare key?")
    assert "boiler" not in context.text
    assert sum("archived" in each for each in context.warnings) == 1


def test_a_vague_query_is_expanded_from_the_session(api):
    api.write(
        *(f"Order ZX-{n} was shipped from the depot." for n in range(4410, 4430)),
        *dialogue(["I am calling about order ZX-4417.", "Let me look."]),
    )
    context = api.BuildContext(session_id="chat", query="what about that order?")
    assert "ZX-4417" in texts(context, "MEMORIES")[0]
