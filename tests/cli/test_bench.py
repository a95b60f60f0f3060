import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from rearview_server.cli.main import rearview
from tests.tiny_cross_encoder import build_cross_encoder

EXAMPLES = Path(__file__).parents[2] / "examples"
EVERYDAY = EXAMPLES / "everyday.jsonl"


def bench(*arguments, name="quality"):
    words = ["bench", name, *map(str, arguments)]
    return CliRunner().invoke(rearview, words, catch_exceptions=False)


@pytest.fixture
def file_of(tmp_path):
    def write(*lines):
        (tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return tmp_path / "set.jsonl"

    return write


def groups(result):
    assert result.exit_code == 0, result.stderr
    return {group["name"]: group for group in json.loads(result.stdout)["groups"]}


def test_everyday_conversations_are_recalled_better_than_by_vector_alone():
    command = [sys.executable, "-m", "rearview_server.cli", "bench", "quality", EVERYDAY, "--json"]
    summary = json.loads(subprocess.check_output(command))
    found = {group["name"]: group for group in summary["groups"]}
    assert found["all"]["recall@10"] >= 0.88
    assert found["all"]["recall@3"] >= max(0.73, found["all, by vector alone"]["recall@3"] + 0.1)
    assert summary["server"]["cpu_ms_per_search"] > 0


def test_the_rules_are_precise_on_utterances_that_they_were_not_written_from():
    found = groups(bench(EVERYDAY.with_name("statements.jsonl"), "--json", name="statements"))
    assert min(group["precision"] for group in found.values()) >= 0.9
    assert min(group["recall"] for group in found.values()) >= 0.45


def test_recall_is_the_share_of_the_evidence_that_is_found(server, api, tmp_path):
    said = [f"My {pet} is asleep" for pet in ("parrot", "parrot", "parrot", "parrot", "tortoise")]
    turns = [{"dia_id": f"D1:{n}", "speaker": "Uma", "text": it} for n, it in enumerate(said)]
    turns[4]["blip_caption"] = "a photo of lettuce"
    questions = [
        {"question": "parrot", "evidence": ["D1:0; D1:1", "D1:2", "D1:3", "D9:9"], "category": 1},
        {"question": "lettuce", "evidence": ["D1:4"], "category": 4},
        {"question": "never said", "evidence": ["D1:0"], "category": 5},
        {"question": "no evidence", "evidence": [], "category": 2},
    ]
    chat = {"session_1": turns, "session_1_date_time": "9:05 am on 2 June, 2021"}
    (tmp_path / "set.json").write_text(json.dumps([{"conversation": chat, "qa": questions}]))
    found = groups(bench(tmp_path / "set.json", "--json", "--address", server.address))
    assert [found["all"][name] for name in ("questions", "recall@3", "recall@5")] == [2, 0.875, 1]
    assert (found["multi-hop"]["recall@3"], found["single-hop"]["recall@3"]) == (0.75, 1)
    assert api.ListNamespaces(prefix="bench/").namespaces == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no questions"),
        ('{"turns": [], "questions": []}\n{"turns": ', "line 2: not JSON"),
        ('\n{"turns": []}', "line 2: the field 'questions' is missing"),
        ('{"turns": [{"txet": "a"}]}', "txet"),
        ('{"turns": [], "questions": [{"text": "q", "evidence": ["x"]}]}', "'x' is not the id"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    (tmp_path / "set.jsonl").write_text(content)
    result = bench(tmp_path / "set.jsonl")
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr


def conversation(texts, question):
    """Each turn is in a session of its own, and the last is the evidence."""
    turns = [{"id": str(n), "text": it, "session_id": str(n)} for n, it in enumerate(texts)]
    return {"turns": turns, "questions": [{"text": question, "evidence": [turns[-1]["id"]]}]}


def test_rerank_is_measured_beside_the_default_and_a_skipped_step_has_no_cost(file_of, tmp_path):
    texts = [*(f"ferry ferry never {n}" for n in range(4)), "ferry certainly sails"]
    path = file_of(conversation(texts, "ferry"))
    result = bench(path, "--embedder", "none", "--reranker", build_cross_encoder(tmp_path / "m"))
    rows = [line.rsplit(maxsplit=4) for line in result.stdout.splitlines()[1:3]]
    assert [(row[0], row[2]) for row in rows] == [("all", "0.000"), ("all, reranked", "1.000")]
    assert "ms reranked" in result.stdout
    assert "by vector alone" not in result.stdout


def test_a_server_that_cannot_rerank_gives_no_figures(file_of):
    result = bench(
        file_of(conversation(["tea"], "tea")), "--embedder", "none", "--reranker", "none"
    )
    assert (result.exit_code, result.stdout) == (1, "")
    assert "cannot rerank" in result.stderr


def test_unfiltered_search_counts_only_the_turns_among_what_reflect_made(server, file_of):
    line = conversation(["I live in Porto", "I work at Initech", "I am allergic to kiwi"], "")
    line["questions"] = [{"text": "Where do I live? Porto?", "evidence": ["0", "1", "2"]}]
    found = groups(bench(file_of(line), "--unfiltered", "--json", "--address", server.address))
    assert found["all"]["recall@3"] == 1
    assert 0 < found["all, unfiltered"]["recall@3"] < 1


def test_rewrite_finds_more_follow_ups_in_both_languages(server, api):
    path = EXAMPLES / "followups.jsonl"
    found = groups(bench(path, "--json", "--address", server.address, name="followups"))
    for language in ("en", "zh"):
        assert found[language]["rewrite@1"] >= found[language]["plain@1"] + 0.2
    assert api.ListNamespaces(prefix="bench/").namespaces == []


def utterance(text, *claims, language="en", **fields):
    names = ("subject", "attribute", "value", "negated")
    labels = [{"kind": "fact", **dict(zip(names, claim, strict=False))} for claim in claims]
    return {"language": language, "text": text, "claims": labels, **fields}


def test_statements_are_scored_against_their_labels(server, api, file_of):
    path = file_of(
        utterance("I live in Porto", ("user", "where they are based", "PORTO, Portugal")),
        utterance("I don't like olives", ("user", "likes", "olives", True)),
        utterance("I live in Porto", ("user", "employer", "Porto")),
        utterance("I live in Porto", ("my sister", "residence", "Porto")),
        utterance("I like olives", ("user", "likes", "olives", True)),
        utterance("I live in Porto", role="assistant"),
        utterance("好的", ("user", "residence", "成都"), language="zh", asked="在吗？"),
    )
    arguments = [path, "--address", server.address]
    found = groups(bench(*arguments, "--json", name="statements"))
    figures = {name: [it["extracted"], it["precision"], it["recall"]] for name, it in found.items()}
    assert figures == {"all": [5, 0.4, 0.3333], "en": [5, 0.4, 0.4], "zh": [0, None, 0]}
    shown = bench(*arguments, "--show", name="statements").stdout
    assert (shown.count("false: "), shown.count("missed: ")) == (3, 4)
    assert "missed: user | residence | 成都  <-  好的" in shown
    assert api.ListNamespaces(prefix="bench/").namespaces == []


def scenario(**followup):
    followups = [{"turns": [{"text": "hi"}], "query": "why?", "evidence": ["a"], **followup}]
    return {"language": "en", "memories": [{"id": "a", "text": "tea"}], "followups": followups}


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("statements", {"language": "en", "text": "hi"}, "the field 'claims' is missing"),
        ("statements", utterance(" "), "the field 'text' must be a string"),
        ("statements", utterance("hi", role="robot"), "the role 'robot'"),
        ("statements", utterance("hi", ("user", "age", 7)), "the field 'value' must be a string"),
        ("statements", utterance("hi", ("user", "a", "b", "no")), "the field 'negated' must be"),
        ("followups", scenario(evidence=["b"]), "the evidence 'b' is not the id"),
        ("followups", scenario(turns=["hi"]), "the field 'turns' must be a list of objects"),
    ],
)
def test_a_bad_line_is_named(run, file_of, name, line, message):
    good = utterance("hi") if name == "statements" else scenario()
    assert f"line 2: {message}" in run("bench", name, str(file_of(good, line)), code=1).output
