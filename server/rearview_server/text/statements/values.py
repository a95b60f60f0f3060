"""Reads a value, or a list of them, in either language."""

import re

from rearview_server.text.statements.language import Item, Language
from rearview_server.text.statements.sentence import Sentence

_QUOTED = re.compile(r"""["“「『']([^"“”「」『』']{1,40}?)[.,。]?["”」』']""")
_QUOTABLE = ("label", "person", "definite", "topic", "taste", "org")
_MAX_ITEMS = 12


def read_value(
    language: Language, kind: str, sentence: Sentence, start: int, limit: int
) -> Item | None:
    """`kind` may name several kinds, as in "food|drug", of which the first that fits is read."""
    for one in kind.split("|"):
        if item := _read_kind(language, one, sentence, start, limit):
            return item
    return None


def read_list(
    language: Language, kind: str, sentence: Sentence, start: int, limit: int
) -> list[Item]:
    """Words after a comma are items only if a conjunction follows to close the list."""
    items: list[Item] = []
    certain = 0
    is_open = False
    while len(items) < _MAX_ITEMS and (item := read_value(language, kind, sentence, start, limit)):
        if items and language.syntax("clause_goes_on").match(sentence.low, item.stop, limit):
            break
        items.append(item)
        certain = certain if is_open else len(items)
        joiner = language.syntax("joiner").match(sentence.low, item.stop, limit)
        if not joiner or language.syntax("new_clause").match(sentence.low, joiner.end(), limit):
            break
        start, is_open = joiner.end(), joiner[0].strip() in (",", "，")
    return items[:certain]


def _read_kind(
    language: Language, kind: str, sentence: Sentence, start: int, limit: int
) -> Item | None:
    if language.has_syntax(f"{kind}_shape"):
        shape = language.syntax(f"{kind}_shape").match(sentence.low, start, limit)
        return Item(*shape.span(shape.lastindex or 0), shape.end()) if shape else None
    if kind in _QUOTABLE and (quoted := _QUOTED.match(sentence.low, start, limit)):
        return Item(*quoted.span(1), quoted.end())
    return language.item(kind, sentence, start, limit)
