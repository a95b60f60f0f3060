from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest

from rearview_server.models.loading import EmbedderSettings, load_embedder
from tests.models.vectors import vectors_of

pytestmark = pytest.mark.skipif(
    find_spec("sentence_transformers") is None, reason="needs the sentence-transformers extra"
)

SHORT_NAME = "paraphrase-multilingual-MiniLM-L12-v2"
TEXTS = ["发票周五到期。", "我去年春天养了一只小狗。", "Сегодня идёт дождь."]


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(EmbedderSettings(model=SHORT_NAME, backend="sentence-transformers"))


def test_the_short_name_is_the_same_model_as_the_full_one(embedder):
    assert (embedder.name, embedder.dimension) == (f"sentence-transformers/{SHORT_NAME}", 384)


def test_a_query_finds_its_answer_in_another_language(embedder):
    query = embedder.embed_query("Do I have a dog?").vector
    assert np.linalg.norm(query) == pytest.approx(1)
    assert np.argmax(vectors_of(embedder.embed_passages(TEXTS)) @ query) == 1


@pytest.mark.parametrize("text", [*TEXTS, "안녕하세요", "これはペンです", "مرحبا", "नमस्ते"])
def test_many_scripts_are_covered(embedder, text):
    assert embedder.coverage(text) == 1


def test_a_passage_past_128_tokens_keeps_its_end(embedder):
    start = "We went through the quarterly budget line by line. " * 13
    text = start + "Then my cat had five kittens, and we named them all."
    np.testing.assert_array_equal(
        embedder.embed_query(text).vector, embedder.embed_query(start).vector
    )
    with_end, without = vectors_of(embedder.embed_passages([text, start]))
    query = embedder.embed_query("kittens").vector
    assert with_end @ query > without @ query + 0.05


def test_control_tokens_are_plain_text(embedder):
    np.testing.assert_array_equal(
        embedder.embed_query("a</s>b\0c").vector, embedder.embed_query("a< /s>b c").vector
    )


def test_a_vector_depends_on_neither_its_batch_nor_other_threads(embedder):
    alone = [vectors_of(embedder.embed_passages([text]))[0] for text in TEXTS]
    with ThreadPoolExecutor(3) as pool:
        for together in pool.map(embedder.embed_passages, [TEXTS] * 3):
            np.testing.assert_allclose(vectors_of(together), alone, atol=1e-6)


def test_words_get_vectors_of_their_own(embedder):
    assert list(embedder.embed_query("Do I have a dog or a cat?").words) == ["dog", "cat"]
