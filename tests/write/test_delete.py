import pytest

from tests.calls import keyword, refused, vector


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"filter": {}},
        {"filter": {"include_archived": True}},
        {"ids": [""]},
        {"ids": ["a"], "namespace": ""},
        {"ids": ["a"], "filter": {"tags_any": ["t"]}},
    ],
)
def test_a_delete_that_names_nothing_clearly_deletes_nothing(api, fields):
    api.write({"id": "a", "text": "precious", "tags": ["t"]})
    with refused():
        api.Delete(**fields)
    assert api.texts() == ["precious"]


def test_deleting_by_id_counts_what_existed_and_takes_the_history(api):
    api.write({"id": "a", "text": "first"}, {"id": "b", "text": "kept"})
    api.write({"id": "a", "text": "second"})
    assert api.Delete(ids=["a", "a", "unknown"]).deleted_count == 1
    assert api.found(queries=[vector("second"), keyword("second")]) == ["kept"]
    api.write({"id": "a", "text": "third"})
    reply = api.Get(id="a", include_history=True)
    assert (reply.memory.version, reply.history) == (1, [])


def test_a_filter_deletes_every_match_and_counts_exactly(api):
    api.write(*({"text": f"n{n}", "tags": ["odd" if n % 2 else "even"]} for n in range(513)))
    assert api.Delete(filter={"tags_any": ["even"]}).deleted_count == 257
    assert api.texts() == [f"n{n}" for n in range(1, 513, 2)]
    assert api.info().memory_count == len(api.found("n", limit=1000)) == 256


def test_a_filter_takes_expired_memories_and_archived_ones_on_request(api):
    api.write(
        {"text": "expired", "session_id": "s", "expire_time": "2001-01-01T00:00:00Z"},
        {"text": "archived", "session_id": "s", "state": "STATE_ARCHIVED"},
    )
    assert api.Delete(filter={"session_id": "s"}).deleted_count == 1
    assert api.Delete(filter={"session_id": "s", "include_archived": True}).deleted_count == 1


def test_a_retry_deletes_nothing_more(api):
    request = {"filter": {"tags_any": ["t"]}, "idempotency_key": "k"}
    api.write({"text": "before", "tags": ["t"]})
    first = api.Delete(**request)
    api.write({"text": "after", "tags": ["t"]})
    assert api.Delete(**request) == first
    assert api.texts() == ["after"]


def test_deleting_from_a_missing_namespace_creates_nothing(api):
    assert api.Delete(ids=["a"], idempotency_key="k").deleted_count == 0
    with refused("NOT_FOUND"):
        api.info()
