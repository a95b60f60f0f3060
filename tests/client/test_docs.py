import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python-client.md"


def test_the_examples_run(server, monkeypatch, capsys):
    monkeypatch.setenv("REARVIEW_ADDRESS", server.address)
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    exec("\n".join(examples), {})
    printed = capsys.readouterr().out
    assert printed.startswith("I live in Berlin\n")
    assert "我住在杭州" in printed
    assert "memories[1].text" in printed
