"""Past 4,096 memories a search scores only its nominees, and must still find the best."""

import math
import uuid
from collections import Counter

import numpy as np
import pytest

from tests.calls import Calls, entity, keyword, turn, vector

COUNT = 6000
_chance = np.random.default_rng(8)
WORDS = [
    [f"w{chr(97 + n % 26)}{chr(97 + n // 26)}x" for n in _chance.zipf(1.2, size) % 200]
    for size in _chance.integers(4, 30, COUNT)
]
VECTORS = _chance.normal(size=(COUNT, 8))


@pytest.fixture(scope="module")
def large(server):
    def memory(n):
        return turn(
            " ".join(WORDS[n]),
            id=str(n),
            vector=VECTORS[n].tolist(),
            session_id=f"s{n // 20}",
            speaker="Bo",
            entities=["Acme"] * (n % 2),
            event_time="2025-06-01T00:00:00Z",
            metadata={"n": n % 10},
        )

    with Calls(server, f"test/{uuid.uuid4().hex}") as api:
        for start in range(0, COUNT, 1000):
            api.write(*map(memory, range(start, start + 1000)))
        yield api
        api.DeleteNamespace()


def bm25(words):
    mean = sum(map(len, WORDS)) / COUNT
    scores = np.zeros(COUNT)
    for word in words:
        counts = np.array([text.count(word) for text in WORDS])
        rarity = math.log((COUNT + 1) / (np.count_nonzero(counts) + 0.5))
        damping = 1.2 * (0.6 + 0.4 * np.array(list(map(len, WORDS))) / mean)
        scores += rarity * 2.2 * counts / (counts + damping)
    return scores


def test_keyword_scores_are_those_of_an_exhaustive_search(large):
    ranked = [word for word, _ in Counter(word for text in WORDS for word in text).most_common()]
    broad = {"metadata": [{"key": "n", "op": "OP_LT", "value": 8}]}
    for words in (ranked[:1], ranked[:4], [ranked[0], ranked[30], ranked[150]], ranked[:60]):
        scores = bm25(words)
        for conditions, passing in ((None, scores), (broad, scores[np.arange(COUNT) % 10 < 8])):
            hits = large.Search(queries=[keyword(" ".join(words))], filter=conditions, explain=True)
            found = [hit.signals[0].raw_score for hit in hits.hits]
            assert found == pytest.approx(np.sort(passing)[::-1][:10], rel=1e-3)


def test_the_vector_chooses_among_thousands_that_tie_on_an_entity(large):
    cosines = VECTORS @ VECTORS[0] / np.linalg.norm(VECTORS, axis=1)
    # The heavier entity makes any memory with it beat any without.
    queries = [entity("Acme", weight=9), vector(VECTORS[0].tolist())]
    best = 1 + 2 * np.argsort(-cosines[1::2])[:100]
    assert {int(hit.memory.id) for hit in large.Search(queries=queries, limit=100).hits} == {*best}


def test_a_day_a_speaker_and_a_change_of_fact_count_as_in_a_small_namespace(large):
    def say(text, day, **fields):
        return turn(text, session_id=text, event_time=f"{day}T12:00:00Z", **fields)

    large.write(
        say("It rained all day.", "2024-02-03", speaker="Bo"),
        say("The valve is fixed.", "2024-08-01", speaker="Marta"),
        say("I live in Leeds.", "2020-01-01", speaker="Ana"),
        say("I moved to York.", "2024-01-01", speaker="Ana"),
        # More statements of one thing than a search weighs, and written after the latest.
        *(say("I live in Leeds now.", f"{1900 + n}-01-01", speaker="Ana") for n in range(80)),
    )
    assert large.found("What happened on 3 February 2024?")[0] == "It rained all day."
    assert large.found("What did Marta say?")[0] == "The valve is fixed."
    assert large.found("Where does Ana live?")[0] == "I moved to York."


def test_a_word_stays_rare_however_often_its_memory_is_changed(large):
    (zebra,) = large.write({"text": "zebra", "vector": VECTORS[0].tolist()})
    query = [keyword(" ".join(["zebra", *WORDS[0], *WORDS[1]]))]

    def score():
        hits = large.Search(queries=query, explain=True, limit=1000).hits
        return next(hit.signals[0].raw_score for hit in hits if hit.memory.id == zebra)

    before = score()
    for n in range(30):
        large.Update(memory={"id": zebra, "importance": n / 30})
    assert score() == pytest.approx(before)


def test_weights_too_small_to_count_beside_another_do_no_harm(large):
    slight = [keyword(word, weight=1e-300) for word in WORDS[0][:2]]
    hits = large.Search(queries=[vector(VECTORS[5].tolist(), weight=1e300), *slight]).hits
    assert hits[0].memory.id == "5"
