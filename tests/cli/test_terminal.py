import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "rearview_server.cli"]
PAGE = Path(__file__).parents[2] / "docs" / "cli.md"
CONTROLS = "\x1b]0;title\x07\x9b2J\r\u202e"


def spawn(*arguments, env=None):
    return subprocess.run([*COMMAND, *arguments], env=env, capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    "command",
    ["list", "search tea", "get m", "get m --json", "context tea", "explore", "configure"],
)
def test_stored_control_characters_never_reach_the_terminal(run, command):
    fields = [f"--{name}=x{CONTROLS}x" for name in ("speaker", "tag", "session", "entity")]
    fields += ["--claim", *[f"x{CONTROLS}x"] * 3]
    run("configure", "--tag-vocabulary", f"y{CONTROLS}y")
    run("write", f"tea{CONTROLS}", "--id", "m", "--metadata", f"k={CONTROLS}", *fields)
    printed = run(*command.split()).stdout_bytes.decode()
    assert "title" in printed
    assert not set(printed) & set("\x1b\x07\x9b\r\u202e")


def test_a_console_without_chinese_gets_escapes_and_valid_json(run, variables):
    run("write", "猫 🐈 é", "--id", "m")
    env = {**variables, "PYTHONIOENCODING": "latin-1"}
    assert rb"\u732b" in spawn("list", env=env)
    assert json.loads(spawn("get", "m", "--json", env=env))["memory"]["text"] == "猫 🐈 é"


def test_a_closed_pipe_ends_quietly(run, variables):
    run("write", "tea")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        ended = subprocess.run(
            [*COMMAND, "list"], env=variables, stdout=pipe, stderr=subprocess.PIPE
        )
    assert ended.stderr == b""


def test_a_search_loads_none_of_the_servers_libraries(variables):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "search", "tea"]
    log = subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stderr
    assert "grpc" in log
    assert not re.search("faiss|rocksdict|onnxruntime|numpy", log)


def test_the_version_is_shown():
    assert re.fullmatch(rb"rearview, version \d+\.\d+\S*\s+", spawn("--version"))


def test_the_examples_in_the_docs_run(variables, llm, llm_server):
    examples = re.findall(r"```sh\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    examples = [
        re.sub("rearview chat", rf"\g<0> --address {llm_server.address}", e) for e in examples
    ]
    # A watch never ends by itself, so its examples run in test_watch.py.
    examples = [example for example in examples if "rearview watch" not in example]
    script = 'rearview() { "$PYTHON" -m rearview_server.cli "$@"; }\n' + "".join(examples)
    printed = subprocess.check_output(
        ["sh", "-ec", script], env={**variables, "PYTHON": sys.executable}, encoding="utf-8"
    )
    assert " 1. I live in Berlin" in printed


def test_the_demo_finds_each_answer_and_leaves_nothing_behind(tmp_path):
    printed = spawn("demo", env={**os.environ, "TMPDIR": str(tmp_path)}).decode()
    best = re.findall(r"^ 1\. (.*)", printed, re.MULTILINE)
    answers = ["peanuts", "ZX-4417", "Baoshi", "年糕", "Tomas", "Suzhou", "cycle"]
    for answer, hit in zip(answers, best, strict=True):
        assert answer in hit
    assert "Summary of session moving" in printed
    learned = printed.split("Learn: ")[1]
    assert re.search(r"Hangzhou.*\n.* fact  superseded", learned)
    assert re.search(r"oat latte.*\n.* pattern  seen 3 times", learned)
    assert not list(tmp_path.glob("rearview*"))
