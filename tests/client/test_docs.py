import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python-client.md"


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
