"""Loads the prompt and the word lists that lie beside this file."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from rearview_server.text.rules import any_of


@cache
def data(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def words(name: str) -> frozenset[str]:
    """A list as it is written, with `_` for a space."""
    return frozenset(data("words")[name].split())


def pattern(*names: str) -> str:
    """Matches an English entry as a whole word, and a Chinese one anywhere."""
    entries = {word.replace("_", " ") for name in names for word in words(name)}
    whole = {it for it in entries if it.isascii() and it[0].isalpha()}
    branches = [rf"(?<![a-z]){any_of(whole)}(?![a-z])"] if whole else []
    branches += [any_of(entries - whole)] if entries - whole else []
    return f"(?:{'|'.join(branches)})"


@cache
def finder(*names: str) -> re.Pattern[str]:
    return re.compile(pattern(*names))


def blanked(text: str, phrases: re.Pattern[str]) -> str:
    """Keeps every position."""
    return phrases.sub(lambda phrase: " " * len(phrase[0]), text)
