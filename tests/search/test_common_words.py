"""Words in so many memories that their live holders are estimated from a sample."""

import pytest

from tests.calls import keyword

COUNT = 9000


def text_of(n):
    return f"sensor u{n}" + " overheated" * (n % 100 == 7)


@pytest.fixture
def api(own_server):
    api = own_server("--embedder", "none")
    for start in range(0, COUNT, 1000):
        numbers = range(start, start + 1000)
        api.write(*({"id": str(n), "text": text_of(n), "importance": 0.5} for n in numbers))
    api.found("load the index")
    return api


def test_a_word_in_every_memory_still_matches_and_stays_slight_through_deletions(api):
    for gone in ([101], [203, 305, 409, 511], range(0, COUNT, 2)):
        ids = list(map(str, gone))
        for start in range(0, len(ids), 1000):
            api.Delete(ids=ids[start : start + 1000])
        for search in (api.found, lambda text: api.found(queries=[keyword(text)])):
            assert len(search("sensor")) == 10
            assert ["overheated" in text for text in search("sensor overheated")] == [True] * 10
        scores = [hit.score for hit in api.Search(queries=[keyword("sensor u7")]).hits]
        assert scores[1] < 0.05 * scores[0]
