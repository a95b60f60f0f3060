import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "streams.md"


def test_the_examples_hold(server, monkeypatch, capsys):
    monkeypatch.setenv("REARVIEW_ADDRESS", server.address)
    scope = {}
    exec("".join(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)), scope)
    scope["client"].close()
    assert capsys.readouterr().out == "1 10\n2 10\n3 10\n"
