from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import pytest
from google.protobuf.json_format import MessageToDict

from tests.calls import entity, fact, keyword, refused, vector

ORIGINAL = {
    "id": "m",
    "text": "We met Priya in Lisbon",
    "tags": ["trip"],
    "entities": ["holiday"],
    "metadata": {"a": 1, "b": 2},
    "claim": {"attribute": "place", "value": "south"},
    "importance": 0.5,
}


@pytest.fixture(autouse=True)
def original(api):
    api.write(ORIGINAL, "The printer needs toner")


@pytest.mark.parametrize("mask", ["text", ""])
def test_changing_the_text_keeps_the_rest_and_reindexes(api, mask):
    before = api.Get(id="m").memory
    text = "We saw Tomas bake sourdough"
    after = api.Update(memory={"id": "m", "text": text}, update_mask=mask).memory
    assert after == api.Get(id="m").memory
    assert (after.text, after.version, after.entities) == (text, 2, ["holiday", "Tomas"])
    for name in ("tags", "metadata", "claim", "importance", "event_time", "create_time"):
        assert getattr(after, name) == getattr(before, name)
    assert api.found(queries=[keyword("lisbon"), entity("Priya")]) == []
    assert api.found(queries=[vector("making bread")])[0] == text


def test_changing_a_tag_keeps_the_vector(api):
    before = api.Get(id="m", include_vector=True).memory.vector
    api.Update(memory={"id": "m", "tags": ["work"]})
    assert api.Get(id="m", include_vector=True).memory.vector == before != []
    assert (api.texts(tags_any=["trip"]), api.texts(tags_any=["work"])) == ([], [ORIGINAL["text"]])


def test_a_memory_read_changed_and_sent_back_sheds_the_old_texts_entities(api):
    memory = MessageToDict(api.Get(id="m").memory) | {"text": "We stayed home"}
    assert api.Update(memory=memory).memory.entities == ["holiday"]


def test_a_masked_field_that_is_unset_is_cleared(api):
    memory = api.Update(memory={"id": "m"}, update_mask="tags,importance,metadata,claim").memory
    assert not memory.tags
    assert not any(map(memory.HasField, ["metadata", "claim"]))
    assert (
        memory.importance
        == api.Write(namespace=api.namespace + "2", memories=[{"text": memory.text}])
        .results[0]
        .worth.score
    )


def test_parts_of_metadata_and_of_a_claim_change_alone(api):
    changes = {"id": "m", "metadata": {"c": 3, "ignored": 4}, "claim": {"value": "north"}}
    memory = api.Update(memory=changes, update_mask="metadata.a,metadata.c,claim.value").memory
    assert dict(memory.metadata) == {"b": 2, "c": 3}
    assert (memory.claim.attribute, memory.claim.value) == ("place", "north")


def test_a_stale_version_is_refused_and_history_is_kept(api):
    api.Update(memory={"id": "m", "text": "second"}, expected_version=1)
    with refused("ABORTED") as refusal:
        api.Update(memory={"id": "m", "text": "lost"}, expected_version=1)
    assert refusal.reason == "VERSION_CONFLICT"
    api.Update(memory={"id": "m", "text": "third"}, expected_version=2)
    history = api.Get(id="m", include_history=True).history
    assert [(it.version, it.text) for it in history] == [(2, "second"), (1, ORIGINAL["text"])]


def test_racing_compare_and_set_loses_no_increment(api):
    def increment(_):
        for _ in range(1000):
            memory = api.Get(id="m").memory
            changes = {"id": "m", "metadata": {"a": memory.metadata["a"] + 1}}
            with suppress(grpc.RpcError):
                return api.Update(memory=changes, expected_version=memory.version)
        return None

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(increment, range(30)))
    assert api.Get(id="m").memory.metadata["a"] == 31


def test_racing_updates_of_different_keys_all_land(api):
    def set_key(key):
        api.Update(memory={"id": "m", "metadata": {key: 1}}, update_mask=f"metadata.{key}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(set_key, "cdefghij"))
    assert sorted(api.Get(id="m").memory.metadata) == list("abcdefghij")


def test_a_retry_returns_the_version_that_it_made(api):
    request = {"memory": {"id": "m", "text": "x"}, "expected_version": 1, "idempotency_key": "k"}
    first = api.Update(**request)
    assert api.Update(**request) == first
    api.Update(memory={"id": "m", "text": "later"})
    assert api.Update(**request) == first
    assert api.Get(id="m").memory.text == "later"


@pytest.mark.parametrize(
    ("mask", "field"),
    [
        ("", "update_mask"),
        ("text", "memory.text"),
        ("version", "update_mask.paths[0]"),
        ("tags,txet", "update_mask.paths[1]"),
        ("claim.nothing", "update_mask.paths[0]"),
    ],
)
def test_a_bad_update_is_refused_by_name(api, mask, field):
    with refused() as refusal:
        api.Update(memory={"id": "m"}, update_mask=mask)
    assert refusal.field == field
    assert api.Get(id="m").memory.version == 1


def test_a_missing_memory_is_not_found(api):
    with refused("NOT_FOUND") as refusal:
        api.Update(memory={"id": "nobody", "text": "x"})
    assert refusal.reason == "MEMORY_NOT_FOUND"


def test_a_mask_reaches_into_nested_metadata(api):
    api.Update(memory={"id": "m", "metadata": {"order": {"status": "open", "n": 1, "x": 2}}})
    changes = {"id": "m", "metadata": {"order": {"status": "paid"}}}
    memory = api.Update(memory=changes, update_mask="metadata.order.status,metadata.order.x").memory
    assert MessageToDict(memory.metadata) == {"order": {"status": "paid", "n": 1}}


def test_adding_an_entity_does_not_make_the_extracted_ones_permanent(api):
    api.Update(memory={"id": "m", "entities": [*api.Get(id="m").memory.entities, "extra"]})
    assert api.Update(memory={"id": "m", "text": "home"}).memory.entities == ["holiday", "extra"]


def test_a_retry_never_returns_another_memory_of_the_same_id(api):
    request = {"memory": {"id": "m", "text": "x"}, "idempotency_key": "k"}
    api.Update(**request)
    api.Delete(ids=["m"])
    api.write({"id": "m", "text": "unrelated"})
    with refused("NOT_FOUND"):
        api.Update(**request)
    assert api.Get(id="m").memory.text == "unrelated"


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"text": "Mei lives in Rome"}, "no longer holds the claim's value"),
        ({"claim": {"value": "Rome"}}, "the text did not"),
        ({"text": "Mei lives in PARIS, happily"}, None),
        ({"text": "Mei lives in Rome", "claim": {"value": "Rome"}}, None),
    ],
)
def test_a_change_that_parts_text_and_claim_warns(api, changes, warning):
    api.write(fact("Mei", "residence", "Paris", id="home", text="Mei lives in Paris"))
    mask = ",".join("claim.value" if name == "claim" else name for name in changes)
    warnings = api.Update(memory={"id": "home", **changes}, update_mask=mask).warnings
    assert [warning in it for it in warnings] == [True] * bool(warning)
