import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rearview_server.models.embedder import EmbedderError
from rearview_server.models.loading import EmbedderSettings, load_embedder
from rearview_server.models.word_vectors import code_cosines
from tests.models.vectors import vectors_of

TEXTS = ["I adopted a puppy last spring.", "The invoice is due on Friday.", "Rain again. " * 20]


def load(folder, **settings):
    return load_embedder(EmbedderSettings(model=str(folder), **settings))


def test_a_query_is_nearest_to_the_passage_that_answers_it(default_embedder):
    query = default_embedder.embed_query("Do I have a dog?").vector
    assert (query.dtype, query.shape, default_embedder.dimension) == (np.float32, (384,), 384)
    assert np.linalg.norm(query) == pytest.approx(1)
    assert np.argmax(vectors_of(default_embedder.embed_passages(TEXTS)) @ query) == 0


def test_a_vector_depends_on_neither_its_batch_nor_other_threads(default_embedder):
    alone = [vectors_of(default_embedder.embed_passages([text]))[0] for text in TEXTS]
    with ThreadPoolExecutor(4) as pool:
        for together in pool.map(default_embedder.embed_passages, [TEXTS] * 4):
            np.testing.assert_array_equal(vectors_of(together), alone)


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("a [SEP] b [CLS]", "a [ sep ] b [ cls ]"),
        ("<|endoftext|>", "< | endoftext | >"),
        ("hot\0dog", "hot dog"),
        ("hot\ud800dog", "hot dog"),
        ("ＲＥＤＩＳ", "redis"),
        ("", " "),
    ],
    ids=ascii,
)
def test_odd_text_is_read_as_plain_text(default_embedder, text, reading):
    expected = default_embedder.embed_query(reading).vector
    np.testing.assert_array_equal(default_embedder.embed_query(text).vector, expected)
    np.testing.assert_array_equal(vectors_of(default_embedder.embed_passages([text]))[0], expected)


def test_a_huge_query_is_cut_to_the_window(default_embedder):
    huge = default_embedder.embed_query("good " * 60_000).vector
    np.testing.assert_array_equal(huge, default_embedder.embed_query("good " * 510).vector)


def test_a_passage_longer_than_the_window_keeps_its_end(model_folder):
    embedder = load(model_folder({"sentence_bert_config.json": {"max_seq_length": 32}}))
    start = "We went through the quarterly budget line by line. " * 4
    text = start + "Then my cat had five kittens."
    np.testing.assert_array_equal(
        embedder.embed_query(text).vector, embedder.embed_query(start).vector
    )
    with_end, without = vectors_of(embedder.embed_passages([text, start]))
    query = embedder.embed_query("kittens").vector
    assert with_end @ query > without @ query + 0.1


def test_a_failing_text_fails_alone_and_is_not_quoted(default_embedder, monkeypatch):
    run = default_embedder._run

    def faulty(prefix, text, encoding):
        if text == "secret":
            raise RuntimeError(text)
        pooled, tokens = run(prefix, text, encoding)
        return pooled * (np.nan if text == "nan" else 1), tokens

    monkeypatch.setattr(default_embedder, "_run", faulty)
    results = default_embedder.embed_passages(["one", "secret", "nan", "four"])
    assert [isinstance(result, EmbedderError) for result in results] == [False, True, True, False]
    assert "secret" not in str(results[1])


def test_texts_past_the_deadline_get_an_error(default_embedder):
    results = default_embedder.embed_passages(TEXTS, deadline=time.monotonic())
    assert ["deadline" in str(result) for result in results] == [True] * 3


def test_a_closed_embedder_fails_cleanly():
    embedder = load_embedder(EmbedderSettings())
    embedder.close()
    with pytest.raises(EmbedderError, match="closed"):
        embedder.embed_query("hello")


@pytest.mark.parametrize("pooling", [{"pooling_mode_cls_token": True}, {"pooling_mode": "cls"}])
def test_the_pooling_config_is_honoured(model_folder, pooling):
    embedder = load(model_folder({"1_Pooling/config.json": pooling}))
    _, tokens = embedder._run("", "hello world", embedder._tokenizer.encode("hello world"))
    assert tokens.shape == (4, 384)
    expected = tokens[0] / np.linalg.norm(tokens[0])
    np.testing.assert_allclose(embedder.embed_query("hello world").vector, expected, atol=1e-6)


def test_the_models_prompts_apply_unless_a_prefix_replaces_them(model_folder, default_embedder):
    prompts = {"prompts": {"query": "question: ", "document": "note: "}}
    folder = model_folder({"config_sentence_transformers.json": prompts})
    embedder, plain = load(folder), default_embedder.embed_query
    np.testing.assert_array_equal(embedder.embed_query("tea").vector, plain("question: tea").vector)
    np.testing.assert_array_equal(
        vectors_of(embedder.embed_passages(["tea"]))[0], plain("note: tea").vector
    )
    replaced = load(folder, query_prefix="find: ")
    np.testing.assert_array_equal(replaced.embed_query("tea").vector, plain("find: tea").vector)


@pytest.mark.parametrize(
    "configs",
    [
        {"1_Pooling/config.json": {"pooling_mode_weightedmean_tokens": True}},
        {"modules.json": [{"type": "sentence_transformers.models.Dense"}]},
    ],
)
def test_a_model_that_would_be_run_wrongly_is_refused(model_folder, configs):
    with pytest.raises(EmbedderError, match="--embedder-backend sentence-transformers"):
        load(model_folder(configs))


def test_word_codes_match_each_query_word_to_the_passage_word_like_it(model_folder):
    embedder = load(model_folder(), query_prefix="query: ", passage_prefix="passage: ")
    query = embedder.embed_query("Which instruments and dogs? 12345 杭州")
    assert list(query.words) == ["instrument", "dog"]
    (passage,) = embedder.embed_passages(["The poodle is by the clarinet"])
    words = np.array([word / np.linalg.norm(word) for word in query.words.values()])
    cosines = code_cosines(words, passage.word_codes)
    assert cosines.shape == (2, 3)
    assert cosines.argmax(axis=1).tolist() == [1, 0]
