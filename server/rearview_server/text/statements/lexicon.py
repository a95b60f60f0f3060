"""The word lists of the statement rules."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from rearview_server.text.rules import any_of

_RULES_PACKAGE = "rearview_server.text.rules"
_NAMED_PART = re.compile(r"\{([a-z_]+)\}")
_IE_NOUNS = ("movie", "cookie", "smoothie", "brownie", "veggie", "hoodie", "selfie", "pie", "tie")
_NOT_PLURAL = ("ss", "us", "is", "news", "series")


@cache
def sections(name: str) -> dict[str, Any]:
    """A rule file as it is written, for the sections that hold templates and not words."""
    return tomllib.loads(files(_RULES_PACKAGE).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


class Lexicon(dict[str, frozenset[str]]):
    """Lists written as for `Rules`, in which `{name}` stands for the words of another list."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __missing__(self, section: str) -> frozenset[str]:
        self[section] = words = self.expand(sections(self._name)[section].split())
        return words

    def expand(self, entries: list[str]) -> frozenset[str]:
        words = {it.replace("_", " ") for it in entries if it[0] != "{"}
        return frozenset(words.union(*(self[it[1:-1]] for it in entries if it[0] == "{")))

    def pattern(self, *names: str) -> str:
        return any_of(word for name in names for word in self[name])

    def source(self, name: str) -> str:
        """An expression of the rule file, in which `{name}` is another one, or a list of words."""
        if name not in self.table("syntax"):
            return self.pattern(name)
        source = self.table("syntax")[name].replace("\n", "")
        return f"(?:{_NAMED_PART.sub(lambda part: self.source(part[1]), source)})"

    def table(self, section: str) -> dict[str, str]:
        rows: dict[str, str] = sections(self._name)[section]
        return rows


def singular(word: str) -> str:
    """Gentler than a stemmer, which would make one value of "university" and "universe"."""
    if len(word) < 4 or not word.endswith("s") or word.endswith(_NOT_PLURAL):
        return word
    if word.endswith("ies") and word[:-1] not in _IE_NOUNS:
        return word[:-3] + "y"
    return (
        word[:-2] if word.endswith(("ches", "shes", "sses", "xes", "atoes", "goes")) else word[:-1]
    )
