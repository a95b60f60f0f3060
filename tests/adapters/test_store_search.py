import pytest
from langgraph.store.base import PutOp

from rearview.adapters.langgraph import RearviewStore

DOCS = ("docs",)


def keys(items):
    return [item.key for item in items]


def test_a_query_reads_only_what_is_indexed_and_the_rest_follows_with_no_score(client, store):
    store.put(DOCS, "hidden", {"title": "cello lessons"}, index=False)
    store.put(DOCS, "aside", {"title": "tax forms", "aside": "cello lessons"}, index=["title"])
    store.put(DOCS, "nested", {"parts": [{"text": "cello lessons"}]}, index=["parts[*].text"])
    store.put(DOCS, "lacking", {"aside": "cello lessons"}, index=["title"])
    found = store.search(DOCS, query="cello lessons")
    assert keys(found) == ["nested", "aside", "hidden", "lacking"]
    assert found[0].score > found[1].score
    assert [item.score for item in found[2:]] == [None, None]
    pages = [store.search(DOCS, query="cello lessons", limit=1, offset=n) for n in range(5)]
    assert [key for page in pages for key in keys(page)] == keys(found)
    assert len(client.search("cello", namespace=store.namespace_for(DOCS))) == 2
    store.put(DOCS, "hidden", {"title": "oboe"})
    assert keys(store.search(DOCS, query="oboe", limit=1)) == ["hidden"]


def test_the_store_can_give_the_paths_to_index(client, namespace):
    store = RearviewStore(client, root=namespace, index=["title"])
    store.put(DOCS, "a", {"title": "tax forms", "secret": "cello"})
    store.put(DOCS, "b", {"title": "rent", "body": "due"}, index=["$"])
    texts = [memory.text for memory in client.list(namespace=store.namespace_for(DOCS))]
    assert texts == ["tax forms", "title: rent\nbody: due"]


def test_a_blank_or_overlong_query_is_no_error(store):
    store.put(DOCS, "a", {"text": "cello"})
    assert store.search(DOCS, query=" \n")[0].score is None
    assert store.search(DOCS, query="cello " + "琴" * 11_000)[0].score is not None


def test_an_ordering_passes_over_what_cannot_be_compared(store):
    held = [None, "soon", [1], {"a": 1}, "2025-03-01", 2**53, 2**53 + 1, "10"]
    store.batch([PutOp(DOCS, str(key), {"at": at}) for key, at in enumerate(held)])
    store.put(DOCS, "lacking", {})

    def passing(condition):
        return [item.value["at"] for item in store.search(DOCS, filter={"at": condition})]

    assert passing({"$gt": 2**53}) == [2**53 + 1]
    assert passing({"$gt": 9, "$lt": 11}) == ["10"]
    assert passing({"$gte": "2025-01-01", "$lt": "2026-01-01"}) == ["2025-03-01"]


def test_a_filter_is_not_crowded_out_by_better_hits_beyond_one_reply(store):
    crowd = [PutOp(DOCS, str(n), {"text": "cello", "n": n}, ["text"]) for n in range(1010)]
    store.batch([*crowd, PutOp(DOCS, "far", {"text": "tax forms", "n": -1}, ["text"])])
    [equal] = store.search(DOCS, query="cello", filter={"n": -1})
    assert (equal.key, equal.score is None) == ("far", False)
    assert keys(store.search(DOCS, query="cello", filter={"n": {"$lt": 0}})) == ["far"]
    assert keys(store.search(DOCS, offset=1009)) == ["1009", "far"]
    store.batch([op._replace(value=None) for op in crowd])
    assert keys(store.search(DOCS)) == ["far"]


@pytest.fixture
def crowded(store):
    """More namespaces than one search can take."""
    texts = [f"Invoice {n} was paid" if n % 2 else f"第{n}张发票已经付款" for n in range(36)]
    texts[7], texts[20], texts[33] = "I play the cello", "我对花生过敏", "My violin is old"
    store.batch([PutOp(("users", f"{n:02}"), str(n), {"text": t}) for n, t in enumerate(texts)])
    return store


def test_a_query_ranks_many_namespaces_on_one_scale(crowded):
    def search(query, **options):
        return crowded.search(("users",), query=query, **options)

    assert set(keys(search("musical instrument", limit=2))) == {"7", "33"}
    assert keys(search("花生过敏", limit=1)) == ["20"]
    # Their embeddings are alike, and only the words tell them apart.
    assert keys(search("invoice 13", limit=1) + search("invoice 31", limit=1)) == ["13", "31"]
    assert keys(search("cello", filter={"text": {"$ne": "I play the cello"}}, limit=1)) == ["33"]
    found = search("cello", limit=40)
    assert (len(found), found[0].namespace) == (36, ("users", "07"))
    scores = [item.score for item in found]
    assert scores == sorted(scores, reverse=True)
    assert keys(search("cello", limit=5) + search("cello", limit=5, offset=5)) == keys(found[:10])


def test_many_namespaces_are_ranked_by_words_if_one_cannot_be_embedded(client, store):
    client.configure_namespace(store.namespace_for(("7",)), vector_source="caller")
    store.batch([PutOp((str(n),), str(n), {"text": f"room {n}"}) for n in range(18)])
    [best] = store.search((), query="room 7", limit=1)
    assert best.key == "7"
    assert best.score > 0
