import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "python-client.md"


@pytest.mark.parametrize("name", ["change.md", "explore.md"])
def test_the_examples_of_other_pages_hold(server, monkeypatch, name):
    monkeypatch.setenv("REARVIEW_ADDRESS", server.address)
    page = PAGE.with_name(name).read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert "assert " in example
    exec(example, {})


def test_the_examples_of_the_readme_run(server, monkeypatch, capsys):
    monkeypatch.setenv("REARVIEW_ADDRESS", server.address)
    readme = (PAGE.parents[1] / "clients" / "python" / "README.md").read_text(encoding="utf-8")
    scope = {}
    exec("".join(re.findall(r"```python\n(.*?)```", readme, re.DOTALL)), scope)
    with scope["client"] as client:
        client.delete_namespace("alice")
    printed = capsys.readouterr().out
    assert printed.startswith("I live in Berlin\n")
    assert "created I like tea" in printed


def test_the_examples_run(server, llm, llm_server, monkeypatch, capsys):
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    scope = {}
    for example in examples:
        address = (llm_server if ".chat(" in example else server).address
        monkeypatch.setenv("REARVIEW_ADDRESS", address)
        exec(example, scope)
    printed = capsys.readouterr().out
    assert printed.startswith("I live in Berlin\n")
    assert "我住在杭州" in printed
    assert "memories[1].text" in printed
    assert "searches[2].limit" in printed
    assert "created I keep bees" in printed
    assert "write stored 昨天去看了牙医" in printed
