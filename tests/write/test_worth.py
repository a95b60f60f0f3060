import pytest

from rearview.v1.memory_service_pb2 import (
    OUTCOME_BELOW_THRESHOLD,
    OUTCOME_DUPLICATE,
    OUTCOME_STORED,
)
from tests.calls import fact, on, refused, turn


def result(api, memory, **fields):
    memory = {"text": memory} if isinstance(memory, str) else memory
    return api.Write(memories=[memory], **fields).results[0]


def test_the_score_is_the_weighted_mean_of_four_parts_and_becomes_the_importance(api):
    written = result(
        api, {"text": "I'm furious: we decided to cancel the contract!", **on("2020-01-01")}
    )
    worth = written.worth
    assert (worth.novelty, worth.recency, worth.impact > 0.3, worth.emotion > 0.3) == (
        1,
        0,
        True,
        True,
    )
    mean = 0.3 * worth.novelty + 0.3 * worth.impact + 0.2 * worth.emotion + 0.2 * worth.recency
    assert api.memory(written.id).importance == worth.score == pytest.approx(mean, abs=0.002)


def test_the_weights_are_settings(api):
    api.ConfigureNamespace(settings={"worth_weights": {"novelty": 0, "impact": 0, "emotion": 0}})
    assert [
        result(api, {"text": "A cloud", **on(day)}).worth.score for day in (None, "2001-01-01")
    ] == [1, 0]


@pytest.mark.parametrize(
    ("first", "alike", "unlike"),
    [
        (
            "The car needs new tyres",
            "The automobile's tires must be replaced",
            "Choir is on Mondays",
        ),
        ("汽车需要换新轮胎", "汽车的轮胎需要换", "周一晚上合唱排练"),
    ],
)
def test_what_is_like_an_earlier_memory_is_less_novel(api, first, alike, unlike):
    api.write(first)
    assert result(api, alike).worth.novelty + 0.2 < result(api, unlike).worth.novelty


def test_under_a_threshold_novelty_is_judged_against_memories_of_any_age(api):
    api.write("The car needs new tyres", *(f"Crate {n} has arrived" for n in range(100)))
    api.ConfigureNamespace(settings={"write_threshold": 0.01})
    assert result(api, "The car needs some new tires").worth.novelty < 0.4


def test_the_threshold_drops_only_what_is_new_slight_and_not_exempt(api):
    api.write({"id": "known", "text": "A stone"})
    api.ConfigureNamespace(settings={"write_threshold": 0.85})
    dropped = result(api, "A cloud went by")
    assert (dropped.outcome, dropped.id) == (OUTCOME_BELOW_THRESHOLD, "")
    assert "0.85" in dropped.reason
    kept = [
        turn("ok"),
        {"text": "Be brief", "kind": "KIND_CORE"},
        {"text": "A leaf", "pinned": True},
        {"text": "A twig", "importance": 0.9},
        {"text": "I am allergic to penicillin", **on("2001-01-01")},
        {"id": "known", "text": "A pebble"},
    ]
    api.write(*kept)
    assert result(api, "A bird went by", force=True).outcome == OUTCOME_STORED
    assert set(api.texts()) == {"A bird went by", *(each["text"] for each in kept)}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"text": "The user prefers dark mode."}, {"text": "user really prefers dark mode!"}),
        ({"text": "我喜欢喝美式"}, {"text": "我很喜欢喝美式。"}),
        (
            fact("ada", "city", "Leeds", text="Ada lives in Leeds"),
            fact("Ada", "residence", "leeds", text="Ada is based in Leeds"),
        ),
    ],
)
def test_near_duplicates_merge_and_gain_evidence(api, one, other):
    first, second = result(api, one), result(api, other)
    assert (second.outcome, second.id) == (OUTCOME_DUPLICATE, first.id)
    (memory,) = api.listed()
    assert (memory.text, memory.evidence_count) == (one["text"], 2)
    assert [each.text for each in memory.evidence] == ["", other["text"]]


@pytest.mark.parametrize("kind", ["KIND_NOTE", "KIND_FACT", "KIND_PREFERENCE"])
@pytest.mark.parametrize(
    "texts",
    [
        ("I like cilantro", "I don't like cilantro"),
        ("我喜欢香菜", "我不喜欢香菜"),
        ("room 12", "room 21"),
        ("Ada owes Bo", "Bo owes Ada"),
        ("I live in Leeds", "I live in Leeds with two cats"),
    ],
)
def test_texts_that_differ_in_meaning_never_merge(api, kind, texts):
    assert [result(api, {"text": it, "kind": kind}).outcome for it in texts] == [OUTCOME_STORED] * 2


def test_agents_share_tags_through_a_vocabulary(api):
    api.write({"text": "from before", "tags": ["k8s"]})
    vocabulary = [{"tag": "kubernetes", "synonyms": ["k8s", "容器编排"]}]
    api.ConfigureNamespace(settings={"tag_vocabulary": vocabulary})
    (memory_id,) = api.write({"text": "from after", "tags": ["Ｋ8S", "容器编排", "other"]})
    assert api.memory(memory_id).tags == ["kubernetes", "other"]
    assert api.Update(memory={"id": memory_id, "tags": ["k8s"]}).memory.tags == ["kubernetes"]
    assert api.texts(tags_all=["容器编排"]) == ["from before", "from after"]
    assert api.texts(tags_none=["Kubernetes"]) == []


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"write_threshold": 1.5}, "write_threshold"),
        ({"archive_after_days": "NaN"}, "archive_after_days"),
        ({"reflect_every_turns": -1}, "reflect_every_turns"),
        ({"worth_weights": {"impact": -1}}, "worth_weights.impact"),
        (
            {"worth_weights": dict.fromkeys(["novelty", "impact", "emotion", "recency"], 0)},
            "worth_weights",
        ),
        ({"tag_vocabulary": [{"tag": "a", "synonyms": ["x"]}, {"tag": "X"}]}, "tag_vocabulary[1]"),
    ],
)
def test_bad_settings_are_refused_by_name(api, settings, field):
    with refused() as refusal:
        api.ConfigureNamespace(settings=settings)
    assert refusal.field == f"settings.{field}"


def test_a_setting_of_zero_differs_from_none(api):
    assert (
        api.ConfigureNamespace(
            settings={"archive_after_days": 0}
        ).namespace.settings.archive_after_days
        == 0
    )
    assert (
        api.ConfigureNamespace(update_mask="archiveAfterDays").namespace.settings.archive_after_days
        == 30
    )
