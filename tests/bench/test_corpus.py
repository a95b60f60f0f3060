import hashlib
import re

import numpy as np
import pytest

from rearview.v1.memory_pb2 import KIND_NOTE, KIND_TURN
from rearview.v1.memory_service_pb2 import WriteRequest
from rearview_server.bench.load.corpus import Corpus, Query, buckets_in
from rearview_server.bench.load.recall import ExactSearch, exact_in_corpus


@pytest.fixture(scope="module")
def corpus():
    return Corpus()


def test_a_memory_depends_only_on_the_seed_and_its_position(corpus):
    alone = Corpus().memories(999_998, 1_000_002, vectors=True)
    request = WriteRequest.FromString(corpus.write_request("n", 999_990, 1_000_010, vectors=True))
    assert list(request.memories[8:12]) == alone
    assert alone[2].id == "m1000000"
    assert alone[2].vector == corpus.vectors(1_000_000, 1_000_001)[0].tolist()
    assert Corpus(seed=2).texts(999_998, 1_000_002) != [memory.text for memory in alone]


def test_the_corpus_is_the_one_that_earlier_figures_were_measured_on(corpus):
    assert hashlib.sha256(corpus.write_request("n", 0, 1000)).hexdigest()[:16] == "51504aa03ebf4783"


def test_it_holds_notes_and_sessions_in_two_languages(corpus):
    memories = corpus.memories(0, 3000)
    turns = [memory for memory in memories if memory.kind == KIND_TURN]
    assert 1000 < len(turns) < 2000
    assert all(turn.session_id and turn.speaker and turn.role for turn in turns)
    assert 100 < sum(not memory.text.isascii() for memory in memories) < 600
    assert {memory.kind for memory in Corpus(turn_share=0).memories(0, 200)} == {KIND_NOTE}


def test_the_vocabulary_keeps_growing(corpus):
    def words(count):
        return len(set(re.findall("[a-z]+", " ".join(corpus.texts(0, count)).lower())))

    assert words(8000) > 2 * words(1000)


@pytest.mark.parametrize("share", [0.1, 0.01, 0.001])
def test_a_filter_passes_its_share(corpus, share):
    buckets = [memory.metadata["bucket"] for memory in corpus.memories(0, 1000)]
    assert sum(bucket < buckets_in(share) for bucket in buckets) == 1000 * share


def test_vectors_are_shaped_like_embeddings(corpus):
    vectors = corpus.vectors(0, 3000)
    cosines = vectors[::15] @ vectors.T
    assert 0.1 < cosines.mean() < 0.2
    assert 0.6 < np.sort(cosines)[:, -2].mean() < 0.8


def test_queries_stay_distinct_even_about_one_memory(corpus):
    queries = corpus.queries(1000, range(1)) + corpus.queries(1000, range(1))
    assert len({query.text for query in queries}) == 2000
    assert len({query.vector.tobytes() for query in queries}) == 2000
    assert min(query.vector @ corpus.vectors(0, 1)[0] for query in queries) > 0.5


def test_exact_search_in_blocks_agrees_with_a_full_scan(corpus):
    (exact,) = exact_in_corpus(corpus, range(500, 2700), [0.1], 5)
    passing = np.flatnonzero(corpus.buckets(500, 2700) < 100)
    vectors = corpus.vectors(500, 2700)[passing]
    ranked = [
        [f"m{500 + row}" for row in passing[np.argsort(-vectors @ query.vector)]]
        for query in exact.queries
    ]
    assert exact.recall(ranked) == 1
    assert exact.recall([ids[3:] for ids in ranked]) == 0.7


def test_either_of_two_tied_memories_counts_as_right():
    exact = ExactSearch([Query("", np.ones(1, np.float32), 0)])
    exact.add(np.array(list("abcdefghijk"), object), np.ones((11, 1), np.float32))
    assert exact.recall([list("abcdefghij")]) == exact.recall([list("bcdefghijk")]) == 1
