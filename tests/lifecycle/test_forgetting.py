import pytest

from rearview.v1.memory_pb2 import STATE_ACTIVE, STATE_ARCHIVED
from tests.calls import eventually, keyword, on, turn

SECOND = 1 / 86_400


def archive_all_that_can_be(api, memory_id):
    api.ConfigureNamespace(settings={"archive_after_days": SECOND / 2})
    eventually(lambda: api.memory(memory_id).state == STATE_ARCHIVED)
    api.ConfigureNamespace(update_mask="archiveAfterDays")


def test_unused_notes_and_derived_memories_are_archived_and_nothing_is_destroyed(api):
    api.learn(turn("I live in Leeds."), turn("I'm allergic to penicillin.", session="b"))
    exempt = [
        {"text": "Be brief", "kind": "KIND_CORE"},
        {"text": "Locker 9", "pinned": True},
        {"text": "The will is in the safe", "importance": 0.8},
        {"text": "我对花生过敏"},
    ]
    api.write(*exempt)
    (note,) = api.write("The kettle is blue")
    count = api.info().memory_count
    archive_all_that_can_be(api, note)
    assert api.texts(kinds=["KIND_NOTE", "KIND_CORE"]) == [each["text"] for each in exempt]
    assert (api.claims(), api.texts(kinds=["KIND_SUMMARY"])) == (["penicillin"], [])
    assert len(api.texts(kinds=["KIND_TURN"])) == 2
    assert len(api.texts(include_archived=True)) == count


def test_age_counts_from_storing_and_from_use_and_not_from_the_event(api):
    api.write({"id": "m", "text": "The kettle is blue", **on("2001-01-01")})
    fresh = api.Get(id="m")
    assert (fresh.usage.weight, fresh.usage.use_count) == (1, 0)
    assert fresh.usage.archive_time.seconds - fresh.memory.create_time.seconds == 30 * 86_400
    api.Search(query="kettle", peek=True)
    assert api.Get(id="m").usage == fresh.usage
    api.Search(query="kettle")
    used = api.Get(id="m").usage
    assert used.archive_time.ToMicroseconds() - used.last_use_time.ToMicroseconds() == 30 * 86_400e6


def test_what_is_used_outlasts_what_is_not(api):
    used, unused = api.write("The kettle is blue", "The gate is green")
    api.ConfigureNamespace(settings={"archive_after_days": 5 * SECOND})

    def use_one_until_the_other_is_archived():
        api.Search(queries=[keyword("kettle")])
        return api.memory(unused).state == STATE_ARCHIVED

    eventually(use_one_until_the_other_is_archived)
    assert api.memory(used).state == STATE_ACTIVE


@pytest.mark.parametrize("search", [{"query": "kettle colour"}, {"queries": [keyword("kettle")]}])
@pytest.mark.parametrize("restore", ["update", "write again"])
def test_search_warns_of_an_archived_best_hit_which_can_be_restored(api, search, restore):
    (note,) = api.write("The kettle is blue")
    archive_all_that_can_be(api, note)
    api.write("The gate is green")
    reply = api.Search(**search)
    assert note not in [hit.memory.id for hit in reply.hits]
    assert [note in warning for warning in reply.warnings] == [True]
    assert not api.Search(query="gate").warnings
    assert api.found(**search, filter={"include_archived": True})[0] == "The kettle is blue"
    if restore == "update":
        api.Update(memory={"id": note, "state": "STATE_ACTIVE"})
    else:
        api.write("The kettle is blue")
    reply = api.Search(**search)
    assert (reply.hits[0].memory.id, reply.warnings) == (note, [])


def test_an_archived_note_keeps_what_was_derived_from_it(api):
    api.learn({"id": "m", "text": "Priya works at Fernhill."})
    archive_all_that_can_be(api, "m")
    api.Update(memory={"id": "m", "state": "STATE_ACTIVE"})
    assert api.claims(include_archived=True) == ["Fernhill"]


def test_weight_decays_with_disuse_and_use_restores_it(api):
    older, newer, pinned = api.write(
        *({"text": "Parking is on level 2", "tags": [tag], "pinned": tag == "c"} for tag in "abc")
    )
    api.ConfigureNamespace(settings={"half_life_days": 3 * SECOND})
    eventually(lambda: api.Get(id=newer).usage.weight < 0.5)
    assert api.Get(id=pinned).usage.weight == 1
    api.Search(query="parking", filter={"tags_any": ["a"]})
    assert api.Get(id=older).usage.weight > api.Get(id=newer).usage.weight
    hits = api.Search(query="parking", explain=True, filter={"tags_none": ["c"]}).hits
    assert [hit.memory.id for hit in hits] == [older, newer]
    assert "disuse" in {signal.name for signal in hits[1].signals}


def test_uses_and_the_sweep_survive_a_restart(own_server):
    api = own_server("--embedder", "none")
    api.write({"id": "m", "text": "The kettle is blue"})
    revision = api.Search(query="kettle").revision
    before = api.Get(id="m").usage
    api.restart()
    assert (api.Get(id="m").usage, api.info().revision) == (before, revision)
    api.ConfigureNamespace(settings={"archive_after_days": 4 * SECOND})
    api.restart(crash=True)
    eventually(lambda: api.memory("m").state == STATE_ARCHIVED)
