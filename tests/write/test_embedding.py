import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.calls import eventually, keyword, refused, turn, vector


@pytest.mark.parametrize("fault", ["fail_marker", "nan_marker"])
def test_a_memory_that_fails_to_embed_is_kept_and_filled_in_later(endpoint_api, fault):
    api, texts = endpoint_api, ["red apple", "green pear", "blue plum"]
    setattr(api.endpoint, fault, "pear")
    reply = api.Write(memories=[{"id": text, "text": text} for text in texts])
    assert "memories[1]:" in reply.warnings[0]
    assert [api.found(queries=[keyword(text)]) for text in texts] == [[text] for text in texts]
    assert api.found("pear")[0] == "green pear"
    search = api.Search(queries=[vector("green")])
    assert (len(search.hits), "wait for their vectors" in search.warnings[0]) == (2, True)

    api.restart(crash=True)
    assert api.info().pending_vector_count == 1
    api.found("load the index before the vector comes")
    setattr(api.endpoint, fault, "")
    eventually(lambda: api.info().pending_vector_count == 0)
    assert api.found(queries=[vector("green")])[0] == "green pear"
    assert api.Get(id="green pear").memory.version == 1


def test_a_text_that_always_fails_holds_up_no_other(endpoint_api):
    api = endpoint_api
    api.endpoint.status = 400
    api.write("poison", *(f"note {n}" for n in range(40)), {"id": "gone", "text": "poison too"})
    api.Delete(ids=["gone"])
    api.endpoint.fail_marker, api.endpoint.status = "poison", 0
    eventually(lambda: api.info().pending_vector_count == 1)
    assert api.info().dimension == 64


def test_with_the_embedder_down_search_goes_on_by_keyword(endpoint_api):
    api = endpoint_api
    api.write("red apple", "green pear")
    api.endpoint.down = True
    reply = api.Search(query="apple")
    assert [hit.memory.text for hit in reply.hits] == ["red apple"]
    assert "could not be embedded" in reply.warnings[0]
    with refused("UNAVAILABLE") as refusal:
        api.Search(queries=[vector("apple")])
    assert refusal.reason == "EMBEDDER_UNAVAILABLE"


def test_a_hung_embedder_costs_a_write_only_its_vector(endpoint_api):
    api = endpoint_api
    api.server.flags += ["--embedding-wait-seconds", "0.2"]
    api.restart()
    api.endpoint.hang = True
    assert api.Write(memories=[{"text": "red apple"}]).warnings
    assert api.found(queries=[keyword("apple")]) == ["red apple"]
    api.endpoint.release()
    eventually(lambda: api.info().pending_vector_count == 0)


def test_an_endpoint_that_refuses_options_and_large_batches_works(endpoint_api):
    api, endpoint = endpoint_api, endpoint_api.endpoint
    endpoint.refuse_dimensions, endpoint.refuse_base64, endpoint.max_batch = True, True, 10
    api.server.flags += ["--embedder-dimensions", "64"]
    api.restart()
    assert not api.Write(memories=[{"text": f"word{n}"} for n in range(45)]).warnings
    assert api.found(queries=[vector("word33")])[0] == "word33"


def test_retries_and_duplicates_are_not_embedded_again(endpoint_api):
    api = endpoint_api
    for _ in range(2):
        api.write("a note")
        api.write(turn("a turn"), idempotency_key="k")
    assert [request.texts for request in api.endpoint.requests] == [["a note"], ["a turn"]]


def test_another_embedder_of_the_same_dimension_is_refused_by_name(endpoint_api):
    api = endpoint_api
    api.write({"id": "a", "text": "red apple"})
    api.server.flags += ["--embedder", "usurper"]
    api.restart()
    for call in (
        lambda: api.write("pear"),
        lambda: api.found("apple"),
        lambda: api.Update(memory={"id": "a", "text": "pear"}),
    ):
        with refused("FAILED_PRECONDITION") as refusal:
            call()
        assert refusal.reason == "EMBEDDER_MISMATCH"
        assert "scripted" in refusal.message
        assert "usurper" in refusal.message
    assert api.found(queries=[keyword("apple")]) == api.texts() == ["red apple"]


def test_a_vector_of_the_wrong_length_is_refused_with_both_lengths(api):
    api.write("embedded by the server")
    for call, field in [
        (lambda: api.write("fine", {"text": "x", "vector": [1] * 7}), "memories[1].vector"),
        (lambda: api.Search(queries=[keyword("x"), vector([1] * 7)]), "queries[1].vector"),
    ]:
        with refused() as refusal:
            call()
        assert (refusal.reason, refusal.field) == ("DIMENSION_MISMATCH", field)
        assert "7 dimensions" in refusal.message
        assert "384" in refusal.message
    assert len(api.texts()) == 1


def test_the_callers_vectors_are_kept_as_given_and_compared_by_cosine(api):
    api.write(
        {"id": "east", "text": "east", "vector": [3e38, 0, 0]},
        {"id": "between", "text": "between", "vector": [1e-30, 1e-30, 0]},
        {"id": "north", "text": "north", "vector": [0, 2, 0.5]},
    )
    assert (api.info().embedder, api.info().dimension) == ("caller", 3)
    hits = api.Search(queries=[vector([5, 0, 0])], explain=True, include_vectors=True).hits
    assert [hit.memory.id for hit in hits] == ["east", "between", "north"]
    assert [hit.signals[0].raw_score for hit in hits] == pytest.approx([1, 0.5**0.5, 0])
    api.Update(memory={"id": "north", "text": "up"})
    assert api.Get(id="north", include_vector=True).memory.vector == [0, 2, 0.5]


def test_the_server_embeds_nothing_among_the_callers_vectors(api):
    api.write({"text": "red apple", "vector": [1] * 384})
    assert "from the caller" in api.Write(memories=[{"text": "green pear"}]).warnings[0]
    assert api.found("pear") == ["green pear"]
    with refused("FAILED_PRECONDITION"):
        api.Search(queries=[vector("pear")])


def test_a_server_with_no_embedder_goes_by_words_until_it_gets_one(own_server):
    api = own_server("--embedder", "none")
    assert not api.Write(memories=[turn("I planted red apples"), {"text": "pear"}]).warnings
    assert api.found("apple") == ["I planted red apples"]
    assert len(api.Reflect(wait=True).job.memories) == 1
    with refused("FAILED_PRECONDITION"):
        api.Search(queries=[vector("fruit")])

    api.server.flags.clear()
    api.restart()
    eventually(lambda: api.info().pending_vector_count == 0)
    assert len(api.found(queries=[vector("fruit")])) == 3


def test_stopping_does_not_wait_for_a_long_text_to_be_embedded(own_server):
    api = own_server("--embedding-wait-seconds", "0")
    api.write("short", " ".join(f"Line {n} of the log." for n in range(45_000)), namespace="long")
    time.sleep(1)  # For the background to take it up.
    api.restart()
    assert api.GetNamespace(namespace="long").namespace.pending_vector_count > 0


def test_one_namespace_cannot_take_every_thread(endpoint_api):
    api = endpoint_api
    api.write({"text": "elsewhere", "vector": [1]}, namespace="other")
    api.endpoint.hang = True
    with ThreadPoolExecutor(40) as pool:
        stuck = [pool.submit(api.write, f"note {n}") for n in range(40)]
        eventually(lambda: len(api.endpoint.requests) >= 16)
        assert api.write({"text": "unhindered", "vector": [2]}, namespace="other")
        assert not any(call.done() for call in stuck)
        api.endpoint.release()
