from importlib.util import find_spec

import pytest

from rearview_server.search.rerank import POOL
from rearview_server.testing import LocalServer
from rearview_server.text.passages import best_passage
from tests.calls import Calls, keyword, turn, vector
from tests.conftest import ONLY_WHEN_ASKED
from tests.tiny_cross_encoder import build_cross_encoder

RIVALS = ["The ferry never sails", "The ferry certainly sails on most calm days"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its reranker likes "certainly", and dislikes "never"."""
    folder = build_cross_encoder(tmp_path_factory.mktemp("tiny"))
    with LocalServer(None, *ONLY_WHEN_ASKED, "--reranker", str(folder)) as running:
        yield running
    assert "Traceback" not in running.log, running.log


def opinions(reply):
    """The rerank signal of each hit that has one, by its text."""
    signals = ((hit.memory.text, signal) for hit in reply.hits for signal in hit.signals)
    return {text: signal for text, signal in signals if signal.name == "rerank"}


@pytest.mark.parametrize("asked", [{"query": "ferry sails"}, {"queries": [keyword("ferry sails")]}])
def test_a_strong_opinion_changes_the_order_and_is_explained(api, asked):
    api.write(*RIVALS, "The ferry is blue")
    assert api.found(**asked)[:2] == RIVALS
    reply = api.Search(**asked, rerank=True, explain=True)
    assert (reply.hits[0].memory.text, reply.warnings) == (RIVALS[1], [])
    assert opinions(reply)[RIVALS[1]].raw_score == 10
    for hit in reply.hits:
        assert sum(signal.share for signal in hit.signals) == pytest.approx(hit.score, abs=1e-4)
    assert api.found(**asked, rerank=True, limit=1) == [RIVALS[1]]


def test_a_slight_opinion_does_not_overturn_a_clear_lead(api):
    api.write("The ferry sails at noon", "Perhaps we should paint the ferry")
    assert api.found("When does the ferry sail?", rerank=True)[0] == "The ferry sails at noon"


def test_an_outdated_turn_is_not_lifted_above_what_holds_now(api):
    api.write(
        turn("I live in Porto. Certainly.", event_time="2020-01-01T00:00:00Z"),
        turn("I moved to Leeds", session="later", event_time="2020-06-01T00:00:00Z"),
    )
    api.Reflect(wait=True)
    assert "Leeds" in api.found("Where do I live?", rerank=True)[0]


def test_only_the_pool_is_reranked_and_it_stays_ahead_of_the_rest(api):
    last = "The ferry certainly " + "goes here and there, " * 10
    api.write(*(f"ferry never {number}" for number in range(POOL + 5)), last)
    asked = {"queries": [keyword("ferry")], "limit": 100}
    before, after = api.found(**asked), api.found(**asked, rerank=True)
    assert (set(after[:POOL]), after[POOL:]) == (set(before[:POOL]), before[POOL:])
    assert after[-1] == last


def test_a_long_memory_is_judged_by_its_best_passage(api):
    filler = "We never talked about the budget. " * 150
    text = f"{filler}{'Well. ' * 150}The ferries certainly sail. {'Well. ' * 150}{filler}"
    api.write(text, "The ferry is blue")
    assert opinions(api.Search(query="ferry", rerank=True, explain=True))[text].raw_score == 10


@pytest.mark.parametrize("before", range(0, 3000, 137))
def test_the_best_passage_holds_the_words_wherever_they_stand(before):
    text = ("the cat sat. " * 300)[:before] + " the city ferry " + "the cat sat. " * 40
    passage = best_passage(text, "cats on cities' ferries", 50)
    assert "city ferry" in passage
    assert len(passage) <= 200


def test_a_query_that_the_model_cannot_read_gets_no_opinion(api):
    api.write("渡轮 never 开", "渡轮 certainly 中午从码头开出")
    reply = api.Search(query="渡轮几点开", rerank=True)
    assert [hit.memory.text for hit in reply.hits] == api.found("渡轮几点开")
    assert any("multilingual cross-encoder" in warning for warning in reply.warnings)


def test_a_memory_that_the_model_cannot_read_is_taken_as_average(api):
    chinese = "ferry 是我每天上班坐的渡轮，从来不晚点"
    api.write(*RIVALS, chinese)
    found = opinions(api.Search(query="ferry", rerank=True, explain=True))
    assert found[chinese].share == pytest.approx(found[RIVALS[1]].share / 2)


def test_a_search_with_no_text_is_not_reranked(api):
    api.write(*RIVALS)
    reply = api.Search(queries=[vector([1.0] * 384)], rerank=True)
    assert "needs a text" in reply.warnings[0]


@pytest.mark.parametrize("reranker", ["none", "/no/such/folder"])
def test_a_search_with_no_working_reranker_still_answers(own_server, reranker):
    api = own_server("--reranker", reranker, "--embedder", "none")
    api.write(*RIVALS)
    reply = api.Search(query="ferry sails", rerank=True)
    assert [hit.memory.text for hit in reply.hits] == RIVALS
    assert any("--reranker" in warning for warning in reply.warnings)


@pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs that extra")
def test_the_default_model_lifts_an_answer_above_an_echo(tmp_path):
    answer, echo = "The capital of Australia is Canberra.", "Australia: venture capital"
    with LocalServer(tmp_path, *ONLY_WHEN_ASKED) as server, Calls(server, "test") as api:
        api.write(answer, echo)
        asked = {"queries": [keyword("What is the capital of Australia?")]}
        assert api.found(**asked, rerank=True) == [answer, echo]
        found = opinions(api.Search(**asked, rerank=True, explain=True))
        assert found[answer].raw_score > 5
