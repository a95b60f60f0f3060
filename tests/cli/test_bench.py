import json
import subprocess
import sys
from pathlib import Path

import pytest

EVERYDAY = Path(__file__).parents[2] / "examples" / "everyday.jsonl"


def bench(*arguments):
    command = [sys.executable, "-m", "rearview_server.cli", "bench", "quality"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)


def groups(result):
    assert result.returncode == 0, result.stderr
    return {group["name"]: group for group in json.loads(result.stdout)["groups"]}


def test_everyday_conversations_are_recalled_better_than_by_vector_alone():
    result = bench(EVERYDAY, "--json")
    found = groups(result)
    assert found["all"]["recall@10"] >= 0.88
    assert found["all"]["recall@3"] >= max(0.73, found["all, by vector alone"]["recall@3"] + 0.1)
    assert json.loads(result.stdout)["server"]["cpu_ms_per_search"] > 0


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
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr
