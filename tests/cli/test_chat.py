import json
import os
import pty
import re
import subprocess
import sys

import pytest

from tests.chat_endpoint import prompt_text


@pytest.fixture
def variables(variables, llm_server):
    return {**variables, "REARVIEW_ADDRESS": llm_server.address}


def turns(run):
    memories = json.loads(run("list", "--kind", "turn", "--json").stdout)["memories"]
    return [memory["text"] for memory in memories], {memory["session_id"] for memory in memories}


def test_an_answer_is_shown_with_what_it_cites(run, llm):
    llm.answer = lambda body: "At four [1]." if "Be brief." in prompt_text(body) else ""
    run("write", "Tea is at four", "--id", "tea")
    printed = run("chat", "When is", "tea?", "--instructions", "Be brief.").stdout
    assert printed.startswith("At four [1].\n[1] Tea is at four\n")
    assert printed.endswith("id tea\n")


def test_each_line_of_input_is_a_message_of_one_conversation(run, llm):
    result = run("chat", input="你好\n\nStill there?\n".encode())
    assert result.stdout == "OK\nOK\n"
    session = re.search(r"--session (\S+)", result.stderr)[1]
    run("chat", "-", "--session", session, input="two\nlines\n")
    assert turns(run) == (["你好", "OK", "Still there?", "OK", "two\nlines", "OK"], {session})


def test_an_answer_cannot_act_on_the_terminal(run, llm):
    llm.answer = "\x1b]0;title\x07"
    assert run("chat", "Hello").stdout == "\\x1b]0;title\\x07\n"


def test_a_person_at_a_terminal_can_go_on_after_the_llm_fails(run, llm, variables):
    llm.answer = lambda body: "Yes." if "Still there?" in prompt_text(body) else ""
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, b"Hello\nStill there?\n\x04")
        command = [sys.executable, "-m", "rearview_server.cli", "chat"]
        ended = subprocess.run(
            command, env=variables, stdin=terminal, capture_output=True, text=True, check=True
        )
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert "Warning:" in ended.stderr
    assert ended.stdout.strip() == "Yes."
    assert turns(run)[0] == ["Hello", "Still there?", "Yes."]
