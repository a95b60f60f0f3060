import pytest

from tests.calls import refused


@pytest.mark.parametrize("newest_first", [False, True])
def test_paging_neither_skips_nor_repeats_while_memories_change(api, newest_first):
    ids = api.write(*map(str, range(7)))[:: -1 if newest_first else 1]
    first = api.List(page_size=3, newest_first=newest_first)
    assert ([memory.id for memory in first.memories], first.total_size) == (ids[:3], 7)
    api.Delete(ids=[ids[2], ids[3]])
    api.Update(memory={"id": ids[0], "text": "changed"})
    rest = api.List(page_size=3, newest_first=newest_first, page_token=first.next_page_token)
    assert ([memory.id for memory in rest.memories], rest.next_page_token) == (ids[4:], "")


def test_a_page_token_serves_only_its_own_listing(api):
    api.write("a", "b")
    token = api.List(page_size=1).next_page_token
    for fields in (
        {"page_token": "junk!"},
        {"page_token": "页"},
        {"page_token": token, "newest_first": True},
        {"page_token": token, "namespace": "other"},
        {"page_token": token, "filter": {"session_id": "s"}},
    ):
        with refused() as refusal:
            api.List(**fields)
        assert refusal.field == "page_token"


def test_get_gives_sources_on_request_and_hidden_memories_always(api):
    api.write(
        {"id": "a", "text": "source"},
        {"id": "b", "text": "derived", "source_ids": ["gone", "a"], "state": "STATE_ARCHIVED"},
    )
    assert api.Get(id="b").sources == []
    assert [source.text for source in api.Get(id="b", include_sources=True).sources] == ["source"]


def test_a_long_history_is_read_in_parts(api):
    for n in range(6):
        api.write({"id": "a", "text": str(n) + "." * 1_000_000, "vector": [1]})
    reply = api.Get(id="a", include_history=True)
    assert ([it.version for it in reply.history], reply.truncated) == ([5, 4, 3], True)
    reply = api.Get(id="a", include_history=True, history_before_version=3)
    assert ([it.version for it in reply.history], reply.truncated) == ([2, 1], False)
