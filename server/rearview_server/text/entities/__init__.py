"""Find the things that a text names, by conservative rules for English and Chinese."""

import re

from rearview_server.text.entities.keys import entity_key, phrase_keys
from rearview_server.text.words import STOP_WORDS

__all__ = ["entity_candidates", "entity_key", "extract_entities"]

_NAME = re.compile(r"[A-Z][-A-Za-z0-9]{1,40}(?: [A-Z0-9][A-Za-z0-9]{1,40}){0,3}|[0-9]{5,40}")


def extract_entities(text: str) -> list[str]:
    """The entities in a text as they are written, in order and distinct by key."""
    names = (name for name in _NAME.findall(text) if name.lower() not in STOP_WORDS)
    return list({entity_key(name): name for name in names}.values())


def entity_candidates(text: str) -> list[str]:
    """Keys to look up for a query: those of its entities, then those of its short phrases."""
    return list(dict.fromkeys([*map(entity_key, extract_entities(text)), *phrase_keys(text)]))
