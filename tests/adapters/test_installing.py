import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "adapters.md"

WITHOUT_FRAMEWORKS = """
import importlib, sys
import rearview, rearview.adapters

frameworks = {"langgraph", "langchain_core", "llama_index", "pydantic"}
assert not frameworks & set(sys.modules)
sys.modules.update(dict.fromkeys(frameworks))
for extra in sys.argv[1:]:
    try:
        importlib.import_module(f"rearview.adapters.{extra}")
    except ImportError as error:
        print(error)
"""

# gRPC has sockets of its own, so only the frameworks' would be seen.
WITHOUT_SOCKETS = """
import socket, sys

tried = []

def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        tried.append(arguments[:2])
        raise OSError("no network")

sys.addaudithook(refuse)
exec(sys.stdin.read(), {})
try:
    socket.getaddrinfo("127.0.0.1", 0)
except OSError:
    print("tried", tried)
"""


def run(code, *arguments, **options):
    command = [sys.executable, "-X", "utf8", "-c", code, *arguments]
    return subprocess.check_output(command, encoding="utf-8", **options).splitlines()


def test_no_framework_is_imported_unasked_and_a_missing_one_names_its_extra():
    extras = ["langgraph", "langchain", "llamaindex"]
    for extra, error in zip(extras, run(WITHOUT_FRAMEWORKS, *extras), strict=True):
        assert f'pip install ".[{extra}]"' in error


def test_the_examples_hold_and_reach_for_no_network(server, tmp_path):
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    assert len([example for example in examples if "assert " in example]) >= 3
    # With empty caches, which would otherwise hide a download.
    caches = dict.fromkeys(["HOME", "TMPDIR", "XDG_CACHE_HOME"], str(tmp_path))
    env = os.environ | caches | {"REARVIEW_ADDRESS": server.address}
    printed = run(WITHOUT_SOCKETS, input="\n".join(examples), env=env)
    assert printed[-1] == "tried [('127.0.0.1', 0)]"
