"""Compiles the templates of the rule files. Their notation is in docs/statements.md."""

import re
from collections.abc import Iterator
from functools import cached_property

from rearview_server.text.rules import any_of
from rearview_server.text.statements.lexicon import Lexicon
from rearview_server.text.statements.statement import Nature

ANY_HEAD = ""

_INNER_SLOT = r"[^;，；]{1,60}?"
_REST = r"[^,;!?，。；！？]{1,160}(?<![ .])"


class Template:
    """One way of saying something. It is compiled when a clause first begins like it."""

    def __init__(self, nature: Nature, attribute: str, source: str, notation: "Notation") -> None:
        self.nature = nature
        self.attribute = attribute
        self._notation = notation
        self.flags = frozenset(token[1:] for token in source.split() if token[0] == "+")
        self._tokens = [token for token in source.split() if token[0] != "+"]
        self.kind = next((token[1:-1] for token in self._tokens if token[0] == "<"), "")
        self.checked_kind = next((token[1:-1] for token in self._tokens if token[0] == "("), "")
        self.ends_in_value = self._tokens[-1][0] == "<"

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        tokens = self._tokens[:-1] if self.ends_in_value else self._tokens
        body = "".join(map(self._notation.piece, tokens))
        return re.compile(body + ("(?P<value>)" if self.ends_in_value else ""))

    def heads(self) -> Iterator[str]:
        """The words that it can begin with."""
        for token in self._tokens:
            if token[0] in "<(":
                yield ANY_HEAD
                return
            if token != "[":
                yield from self._notation.words(token)
                if not token.endswith("?"):
                    return

    def triggers(self, everyday: frozenset[str]) -> frozenset[str]:
        """The words of its first required token that has no everyday word, if there is one."""
        required = [
            self._notation.words(token)
            for token in self._tokens
            if token[0] not in "<([]~$.," and not token.endswith("?")
        ]
        return next((words for words in required if not words & everyday), frozenset())


class Notation:
    """What the tokens of a template mean in one language."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        syntax = lexicon.table("syntax")
        self._word_end = syntax["word_end"]
        self._signs = {
            "[": "(?P<value>",
            "]": ")",
            "...": _REST,
            ",": "[,，:] *",
            ",?": "(?:[,，:] *)?",
            "~": syntax["gap"],
            "$": f"(?=(?:{lexicon.pattern('tails')}{self._word_end} *)*+(?:{syntax['clause_end']}))",
        }

    def words(self, token: str) -> frozenset[str]:
        return self._lexicon.expand(token.lstrip("@").removesuffix("?").split("|"))

    def piece(self, token: str) -> str:
        if token in self._signs:
            return self._signs[token]
        if token[0] in "<(":
            group = "value" if token[0] == "<" else "checked"
            return f"(?P<{group}>{_INNER_SLOT}){self._word_end} *"
        words = any_of(self.words(token))
        if token[0] == "@":
            words = f"(?P<attribute>{words})"
        return f"(?:{words}{self._word_end} *){'?' if token.endswith('?') else ''}"
