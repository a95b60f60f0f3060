import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("page", ["README.md", "docs/http.md"])
def test_the_curl_examples_hold(http, page):
    text = (ROOT / page).read_text("utf-8")
    examples = re.findall(r"curl \S+(/v1/\w+) -d '(.*?)'", text, re.DOTALL)
    assert examples
    for path, body in examples:
        assert http.post(path, json=json.loads(body) | {"namespace": http.namespace}).is_success


def test_the_error_shown_is_the_one_given(http):
    shown = re.search(r"```json\n(.*?)```", (ROOT / "docs/http.md").read_text("utf-8"), re.DOTALL)
    assert http.refusal("search", queries=[{"wieght": 1}]) == json.loads(shown[1])
