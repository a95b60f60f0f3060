"""Follows the README's install steps in an empty project, and runs its quick start there."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
SERVER_ONLY = re.compile(r"^(faiss|rocksdict|numpy).*", re.IGNORECASE | re.MULTILINE)


def block_under(heading: str, language: str) -> str:
    readme = (PACKAGE / "README.md").read_text("utf-8")
    section = readme.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    if not (block := re.search(f"```{language}\n(.*?)```", section, re.DOTALL)):
        sys.exit(f"The README has no {language} block under {heading!r}.")
    return block[1]


def run(project: Path, *command: str) -> str:
    # The README's python3 is to be this one, and is not to see the checkout's packages.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
    ended = subprocess.run(command, cwd=project, env=variables, stdout=subprocess.PIPE, text=True)
    if ended.returncode:
        sys.exit(f"{ended.stdout}Failed: {' '.join(command)}")
    return ended.stdout


with tempfile.TemporaryDirectory() as scratch:
    Path(scratch, "rearview").symlink_to(PACKAGE.parents[1])
    project = Path(scratch, "project")
    project.mkdir()
    run(project, "sh", "-ec", block_under("Install", "sh"))
    installed = run(project, ".venv/bin/python", "-m", "pip", "list", "--format=freeze")
    if heavy := SERVER_ONLY.search(installed):
        sys.exit(f"The client must not need {heavy[0]}.")
    (project / "main.py").write_text(block_under("Quick start", "python"), "utf-8")
    printed = run(project, ".venv/bin/python", "main.py")
    print(printed, end="")
    if "Berlin" not in printed:
        sys.exit("The quick start did not find Berlin.")
