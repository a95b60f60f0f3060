"""Whatever is written or asked, the server answers, and the text comes back as it was."""

import math

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.calls import entity, keyword, turn, vector

FRAGMENTS = [
    *("yesterday", "last week", "May 4", "in 2023", "Friday", "明天", "5月4日", "去年今天"),
    *("Will", "I", "did you", "who", "how many", "should", "the", "我", "你", "吗", "?", "'", "."),
    *("Room A", "ZX-4417", "$1,250.00", "l'eau", "[SEP]", "\0", "😀", "ﬁ", "İ", "\n"),
]
texts = (
    st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), min_size=1, max_size=6)
    .flatmap(lambda parts: st.sampled_from([" ".join(parts), "".join(parts)]))
    .filter(str.strip)
)


@settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(text=texts, speaker=texts, query=texts, zone=st.sampled_from(["", "Asia/Kathmandu"]))
def test_any_text_can_be_written_searched_and_summarised(api, text, speaker, query, zone):
    session = str(len(text) % 3)
    (written,) = api.write(turn(text, speaker, session), time_zone=zone)
    assert api.Get(id=written).memory.text == text
    for fields in ({"query": query}, {"queries": [vector(query), keyword(query), entity(query)]}):
        hits = api.Search(time_zone=zone, explain=True, **fields).hits
        assert hits
        assert all(math.isfinite(hit.score) for hit in hits)
    assert not api.Reflect(session_id=session, wait=True).job.error
