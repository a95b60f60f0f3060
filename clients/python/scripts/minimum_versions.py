"""Prints requirements that pin each dependency in pyproject.toml to its lower bound."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
for dependency in project["project"]["dependencies"]:
    if not (bound := re.fullmatch(r"([\w.-]+)>=([\d.]+)(,<[\d.]+)?", dependency)):
        sys.exit(f"Cannot tell the lower bound of {dependency!r}: write it as NAME>=VERSION.")
    print(f"{bound[1]}=={bound[2]}")
