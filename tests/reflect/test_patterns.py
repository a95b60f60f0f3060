import pytest

from rearview.v1.memory_pb2 import KIND_SUMMARY, KIND_TURN
from tests.calls import on, turn

FRIDAYS = ["2025-08-01", "2025-08-08", "2025-08-22"]
ODD_DAYS = ["2025-08-04", "2025-08-06", "2025-08-14"]


def patterns(api, **conditions):
    return api.listed(filter={"kinds": ["KIND_PATTERN"], **conditions})


def occasions(texts, days, hours=(9, 15, 20)):
    return [
        turn(text, session=day, id=day, **on(day, hour))
        for text, day, hour in zip(texts, days, hours, strict=False)
    ]


@pytest.mark.parametrize(
    ("texts", "thing"),
    [
        (["An americano today.", "I'll have an Americano.", "I ordered an americano."], "mericano"),
        (["今天来杯拿铁", "帮我点一杯拿铁", "我又喝了一杯拿铁"], "拿铁"),
    ],
)
def test_three_occasions_make_a_pattern_and_two_do_not(api, texts, thing):
    said = occasions(texts, ODD_DAYS)
    api.learn(*said[:2])
    assert patterns(api) == api.claims() == []
    job = api.learn(said[2])
    (pattern,) = patterns(api)
    assert pattern in job.memories
    assert (thing in pattern.text, pattern.evidence_count) == (True, 3)
    assert pattern.text.isascii() == thing.isascii()
    assert not api.learn(force=True).memories


def test_three_times_in_one_conversation_are_one_occasion(api):
    api.learn(*(turn("An americano, please.", **on("2025-08-01", hour)) for hour in (9, 10, 11)))
    assert patterns(api) == []


def test_each_speaker_has_habits_of_their_own(api):
    said = occasions(["An americano today."] * 3, ODD_DAYS)
    api.learn(*(each | {"speaker": name} for each, name in zip(said, "ABA", strict=True)))
    assert patterns(api) == []


def test_a_pattern_leads_down_to_summaries_and_on_to_turns(api):
    api.learn(*occasions(["An americano today."] * 3, ODD_DAYS))
    sources = api.Get(id=patterns(api)[0].id, include_sources=True).sources
    summaries = [source for source in sources if source.kind == KIND_SUMMARY]
    turns = [api.Get(id=it.id, include_sources=True).sources[0] for it in summaries]
    assert [(it.kind, it.id) for it in turns] == [(KIND_TURN, day) for day in ODD_DAYS]


def test_a_habit_in_time_is_read_in_the_writers_zone_whatever_is_ordered(api):
    texts = ["I ordered sushi.", "I ordered a pizza.", "I ordered printer paper."]
    api.write(*occasions(texts, FRIDAYS, (6, 7, 8)), time_zone="Asia/Shanghai")
    api.learn()
    assert api.texts(kinds=["KIND_PATTERN"]) == ["The user usually orders on Friday afternoons."]


def test_one_thing_at_one_time_is_one_pattern(api):
    api.learn(*occasions(["帮我点一杯拿铁"] * 3, FRIDAYS, (14, 15, 16)))
    assert api.texts(kinds=["KIND_PATTERN"]) == ["用户经常点拿铁，通常在周五下午。"]


def test_a_pattern_goes_with_a_source_and_returns_if_three_are_left(api):
    days = [*ODD_DAYS, "2025-09-02"]
    api.learn(*occasions(["An americano today."] * 4, days, (9, 15, 20, 2)))
    for day, counts in zip(days, ([3], []), strict=False):
        api.Delete(ids=[day])
        assert patterns(api, include_archived=True) == []
        api.learn()
        assert [pattern.evidence_count for pattern in patterns(api)] == counts


def test_a_deleted_pattern_needs_three_new_occasions(api):
    api.learn(*occasions(["An americano today."] * 3, ODD_DAYS))
    api.Delete(ids=[patterns(api)[0].id])
    later = occasions(["An americano today."] * 3, ["2025-09-02", "2025-09-06", "2025-09-07"])
    api.learn(*later[:2], force=True)
    assert patterns(api) == []
    api.learn(later[2])
    assert [pattern.evidence_count for pattern in patterns(api)] == [3]


def test_the_time_that_a_turn_tells_of_counts_and_not_when_it_is_told(api):
    api.learn(*occasions(["I went for a run this morning."] * 3, FRIDAYS, (21, 21, 21)))
    assert patterns(api)[0].text.endswith("on Friday mornings.")
