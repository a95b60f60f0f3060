import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
import pytest

from rearview_server.models.embedder import EmbedderError
from rearview_server.models.loading import EmbedderSettings, load_embedder
from tests.embeddings_endpoint import EmbeddingsEndpoint, bag_of_words
from tests.models.vectors import vectors_of

TEXTS = [f"note number {number}" for number in range(70)]


@pytest.fixture
def endpoint():
    with EmbeddingsEndpoint(dimension=64) as endpoint:
        yield endpoint


@pytest.fixture
def connect(endpoint):
    with ExitStack() as stack:

        def connect(**settings):
            settings = {"model": "words", "base_url": endpoint.url, **settings}
            return stack.enter_context(closing(load_embedder(EmbedderSettings(**settings))))

        yield connect


def assert_embedded(results, texts, dimension=64):
    np.testing.assert_allclose(
        vectors_of(results), [bag_of_words(t, dimension) for t in texts], atol=1e-6
    )


def failures(results):
    return [index for index, result in enumerate(results) if isinstance(result, EmbedderError)]


def test_loading_makes_no_request_and_the_first_answer_gives_the_dimension(endpoint, connect):
    embedder = connect()
    assert (embedder.dimension, endpoint.requests) == (None, [])
    assert embedder.embed_query("hello").vector.dtype == np.float32
    assert embedder.dimension == 64
    assert embedder.coverage("你好") == 1


def test_the_name_follows_the_model_and_dimensions_but_not_the_url(endpoint, connect):
    assert connect().name == connect(base_url=f"{endpoint.url}/other").name
    assert len({connect().name, connect(dimensions=32).name, connect(model="other").name}) == 3


def test_vectors_are_matched_to_texts_by_index(endpoint, connect):
    endpoint.reverse_order = True
    assert_embedded(connect().embed_passages(TEXTS), TEXTS)


def test_prefixes_are_sent(endpoint, connect):
    embedder = connect(query_prefix="query: ", passage_prefix="passage: ")
    embedder.embed_query("a")
    embedder.embed_passages(["b"])
    assert [request.texts for request in endpoint.requests] == [["query: a"], ["passage: b"]]


def test_a_url_that_ends_in_embeddings_works(endpoint, connect):
    assert_embedded(connect(base_url=f"{endpoint.url}/embeddings").embed_passages(["a"]), ["a"])


def test_odd_texts_are_embedded(connect):
    assert failures(connect().embed_passages(["", "\0", "a\ud800b", "好" * 60_000])) == []


@pytest.mark.parametrize(
    "quirks",
    [
        {"refuse_dimensions": True},
        {"refuse_base64": True},
        {"refuse_encoding_format": True},
        {"max_batch": 10},
        {"max_batch": 1},
        {"refuse_dimensions": True, "refuse_encoding_format": True, "max_batch": 10},
    ],
    ids=str,
)
def test_what_an_endpoint_refuses_is_learnt_once(endpoint, connect, quirks):
    vars(endpoint).update(quirks)
    embedder = connect(dimensions=32)
    assert_embedded(embedder.embed_passages(TEXTS), TEXTS, 32)

    endpoint.requests.clear()
    assert_embedded(embedder.embed_passages(TEXTS), TEXTS, 32)
    assert [text for request in endpoint.requests for text in request.texts] == TEXTS


def test_threads_may_learn_at_the_same_time(endpoint, connect):
    endpoint.refuse_base64, endpoint.max_batch = True, 10
    embedder = connect()
    with ThreadPoolExecutor(4) as pool:
        for results in pool.map(embedder.embed_passages, [TEXTS] * 4):
            assert_embedded(results, TEXTS)


def test_more_dimensions_than_the_model_has_is_an_error_that_names_both(endpoint, connect):
    endpoint.refuse_dimensions = True
    with pytest.raises(EmbedderError, match="64 dimensions, not 128"):
        connect(dimensions=128).embed_query("hello")


def test_a_change_of_dimension_is_refused(endpoint, connect):
    embedder = connect()
    embedder.embed_query("hello")
    endpoint.dimension = 96
    with pytest.raises(EmbedderError, match="96 dimensions, not 64"):
        embedder.embed_query("hello")


@pytest.mark.parametrize("status", [400, 403, 413, 500])
def test_a_refused_text_fails_alone_and_batches_stay_large(endpoint, connect, status):
    endpoint.fail_marker, endpoint.fail_status = "POISON", status
    embedder = connect()
    results = embedder.embed_passages([*TEXTS[:13], "POISON", *TEXTS[13:]])
    assert failures(results) == [13]
    assert_embedded(results[:13] + results[14:], TEXTS)

    endpoint.requests.clear()
    embedder.embed_passages(TEXTS[:32])
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("as_floats", [False, True])
def test_nan_fails_alone(endpoint, connect, as_floats):
    endpoint.nan_marker, endpoint.refuse_base64 = "POISON", as_floats
    embedder = connect()
    assert failures(embedder.embed_passages(["one", "POISON", "three"])) == [1]
    with pytest.raises(EmbedderError, match="not finite"):
        embedder.embed_query("POISON")


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_brief_fault_is_retried(endpoint, connect, status):
    endpoint.next_statuses = [status]
    assert_embedded(connect().embed_passages(TEXTS), TEXTS)


@pytest.mark.parametrize(
    "fault",
    [
        {"down": True},
        {"drop_last": True},
        *({"status": status} for status in (307, 400, 401, 404, 429, 500, 503)),
        *({"raw_reply": reply} for reply in (b"<html>", b"[]", b'{"data": [{"embedding": 1}]}')),
    ],
    ids=str,
)
def test_a_broken_endpoint_costs_few_requests_and_may_recover(endpoint, connect, fault):
    healthy = {name: getattr(endpoint, name) for name in fault}
    vars(endpoint).update(fault)
    embedder = connect(dimensions=64)
    assert len(failures(embedder.embed_passages(TEXTS))) == len(TEXTS)
    assert len(endpoint.requests) <= 5

    vars(endpoint).update(healthy)
    assert_embedded(embedder.embed_passages(TEXTS), TEXTS)


def test_an_endpoint_that_breaks_during_a_split_ends_the_call(endpoint, connect):
    endpoint.next_statuses, endpoint.status = [500, 0], 500
    assert len(failures(connect().embed_passages(TEXTS))) == len(TEXTS)
    assert len(endpoint.requests) < 10


def test_a_hung_endpoint_is_asked_once_a_call(endpoint, connect):
    endpoint.hang = True
    embedder = connect(timeout_seconds=0.2)
    assert len(failures(embedder.embed_passages(TEXTS))) == len(TEXTS)
    with pytest.raises(EmbedderError, match="did not answer"):
        embedder.embed_query("hello")
    assert len(endpoint.requests) <= 2


def test_the_deadline_cuts_a_request_short(endpoint, connect):
    endpoint.hang = True
    results = connect(timeout_seconds=600).embed_passages(["a"], time.monotonic() + 0.2)
    assert failures(results) == [0]


def test_nothing_is_sent_after_the_deadline_or_after_closing(endpoint, connect):
    embedder = connect()
    assert "deadline" in str(embedder.embed_passages(["a"], time.monotonic())[0])
    embedder.close()
    assert "closed" in str(embedder.embed_passages(["a"])[0])
    assert endpoint.requests == []


@pytest.mark.parametrize("status", [400, 401, 404, 500, 503])
def test_errors_and_their_causes_hold_no_key_or_text(endpoint, connect, status):
    endpoint.status = status
    (error,) = connect(api_key="sk-secret").embed_passages(["a secret diary"])
    assert f"HTTP {status}" in str(error)
    assert "secret" not in "".join(traceback.format_exception(error))


@pytest.mark.parametrize("key", ["", "mine"])
def test_openai_variables_are_ignored(endpoint, connect, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{endpoint.url}/ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Key: ambient")
    connect(api_key=key).embed_query("hello")
    (request,) = endpoint.requests
    assert "ambient" not in str(request)
    assert request.headers.get("authorization") == (f"Bearer {key}" if key else None)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_is_reached_without_the_proxy(endpoint, connect, monkeypatch, host):
    with EmbeddingsEndpoint() as proxy:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        connect(base_url=endpoint.url.replace("127.0.0.1", host)).embed_query("hello")
        assert proxy.requests == []
