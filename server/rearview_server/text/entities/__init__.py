"""Find the things that a text names, by conservative rules for English and Chinese."""

import re
from collections.abc import Iterator

from rearview_server.text.entities.chinese import chinese_spans
from rearview_server.text.entities.english import english_spans, latin_in_chinese_spans
from rearview_server.text.entities.identifiers import identifier_spans
from rearview_server.text.entities.keys import MAX_QUERY_LENGTH, entity_key, phrase_keys
from rearview_server.text.entities.spans import Span
from rearview_server.text.folding import narrow
from rearview_server.text.scripts import HAN

__all__ = ["entity_candidates", "entity_key", "extract_entities"]

_MAX_ENTITY_BYTES = 256
_MAX_CANDIDATES = 400
_HAS_CHINESE = re.compile(f"[{HAN}《]")
_URL = re.compile(r"https?://[!-~]+")
_NUMBER = re.compile(r" v?[\d.]+(?: [A-Z][A-Za-z]+){0,2}")


def extract_entities(text: str) -> list[str]:
    """The entities in a text as they are written, in order and distinct by key."""
    return list(_entities_by_key(text).values())


def entity_candidates(text: str) -> list[str]:
    """Keys to look up for a query: those of its entities, then those of its short phrases."""
    text = text[:MAX_QUERY_LENGTH]
    keys = dict.fromkeys([*_entities_by_key(text), *phrase_keys(text, _MAX_CANDIDATES)])
    return list(keys)[:_MAX_CANDIDATES]


def _entities_by_key(text: str) -> dict[str, str]:
    entities: dict[str, str] = {}
    for start, end in _spans(narrow(text)):
        name = text[start:end].strip()
        if name and len(name.encode("utf-8", "surrogatepass")) <= _MAX_ENTITY_BYTES:
            entities.setdefault(entity_key(name), name)
    return entities


def _spans(text: str) -> Iterator[Span]:
    """What the rules find, in order, without the names that are only pieces of longer ones."""
    if "://" in text:
        text = _URL.sub(lambda url: " " * len(url[0]), text)
    identifiers = set(identifier_spans(text))
    found = {*identifiers, *english_spans(text)}
    if not text.isascii() and _HAS_CHINESE.search(text):
        found.update(chinese_spans(text), latin_in_chinese_spans(text))

    outer = (0, 0)
    for span in sorted(found, key=lambda span: (span[0], -span[1])):
        if span[1] > outer[1]:
            outer = span
            yield span
        # "Python 3.11" is about Python too, whereas "Gate 31" is not about gates.
        elif _NUMBER.fullmatch(text, span[1], outer[1]):
            if outer not in identifiers or "." in text[span[1] : outer[1]]:
                yield span
        # An id counts by itself even inside a name, as in "Order A1234".
        elif span in identifiers and outer not in identifiers:
            yield span
