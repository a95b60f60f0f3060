"""Compiles the templates of the rule files. Their notation is in docs/statements.md."""

import re
from collections.abc import Iterator
from functools import cached_property

from rearview_server.text.finder import key_word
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
        self._tokens = [token for token in source.split() if token[0] not in "+="]
        self.subject = next((token[1:] for token in source.split() if token[0] == "="), None)
        self.kind = next((token[1:-1] for token in self._tokens if token[0] == "<"), "")
        self.checked_kind = next((token[1:-1] for token in self._tokens if token[0] == "("), "")
        self._ends_clause = self._tokens[-2:] == [f"<{self.kind}>", "$"]
        if self._ends_clause:
            self._tokens.pop()
        self.ends_in_value = self._tokens[-1][0] == "<"

    @cached_property
    def ending(self) -> re.Pattern[str] | None:
        """What must follow a value that is last in the template."""
        return re.compile(" ?" + self._notation.piece("$")) if self._ends_clause else None

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        tokens = self._tokens[:-1] if self.ends_in_value else self._tokens
        body = "".join(map(self._notation.piece, tokens))
        return re.compile(body + ("(?P<value>)" if self.ends_in_value else ""))

    @cached_property
    def english_need(self) -> frozenset[str] | None:
        """An English sentence that it reads has one of these among its runs of letters."""
        needs = []
        follows_word_end = False
        for token in self._tokens:
            if token[0] in "<(":
                follows_word_end = True
            elif token[0] in "~$.,":
                follows_word_end = False
            elif token[0] not in "[]!" and not token.endswith("?"):
                keys = frozenset(map(key_word, self._notation.words(token)))
                if follows_word_end and "" not in keys:
                    needs.append(keys)
                follows_word_end = True
        # Longer words are rarer.
        return max(needs, key=lambda keys: min(map(len, keys)), default=None)

    def suits(self, marks: frozenset[str]) -> bool:
        """Whether it can read a clause whose opening has these marks."""
        is_event = self.nature is Nature.EVENT
        is_done = is_event or "done" in self.flags
        # Every flag but `done` asks for the mark of the same name.
        offered = marks | {"be"} if "maybe_be" in marks else marks
        if not self.flags - {"done"} <= offered or marks & {"tangled", "elsewhen"}:
            return False
        if "be" in marks and "be" not in self.flags:
            return False
        if "perfect" in marks and not (is_done or self.flags & {"be", "perfect"}):
            return False
        if is_event:
            return not marks & {"not", "often", "named"}
        if is_done:
            return not marks & {"not", "only_events"}
        return not marks & {"dated", "passing", "only_done", "only_events"}

    def heads(self) -> Iterator[str]:
        """The words that it can begin with."""
        for token in self._tokens:
            if token[0] in "<(":
                yield ANY_HEAD
                return
            if token[0] not in "[!":
                yield from self._notation.words(token)
                if not token.endswith("?"):
                    return

    def triggers(self, everyday: frozenset[str]) -> frozenset[str]:
        """The first of its words that are not everyday ones."""
        if self.flags & {"standing", "polite"}:
            return frozenset()
        for token in self._tokens:
            is_required = token[0] not in "<([]~$.,!" and not token.endswith("?")
            if is_required and (words := self._notation.words(token) - everyday):
                return words
        return frozenset()


class Notation:
    """What the tokens of a template mean in one language."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        syntax = lexicon.table("syntax")
        self._word_end = syntax["word_end"]
        self._slot_end = syntax["slot_end"]
        tail = lexicon.pattern("tails") + self._word_end
        self._signs = {
            "[": "(?P<value>",
            "]": ")",
            "...": _REST,
            ",": "[,，:] *",
            ",?": "(?:[,，:] *)?",
            "~": syntax["gap"],
            "$": f"(?=(?:{tail} *)*+{lexicon.source('clause_end')})",
        }

    def words(self, token: str) -> frozenset[str]:
        return self._lexicon.expand(token.lstrip("@!").removesuffix("?").split("|"))

    def piece(self, token: str) -> str:
        if token in self._signs:
            return self._signs[token]
        if token[0] in "<(":
            group = "value" if token[0] == "<" else "checked"
            return f"(?P<{group}>{_INNER_SLOT}){self._slot_end} *"
        words = any_of(self.words(token))
        if token[0] == "!":
            return f"(?![^,，]{{0,160}}?{words}{self._word_end})"
        if token[0] == "@":
            words = f"(?P<attribute>{words})"
        return f"(?:{words}{self._word_end} *){'?' if token.endswith('?') else ''}"
