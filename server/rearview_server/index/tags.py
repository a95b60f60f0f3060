"""A namespace's tag vocabulary."""

from collections.abc import Iterable
from functools import lru_cache

from rearview.v1.admin_service_pb2 import NamespaceSettings
from rearview_server.limits import MAX_LIST_ITEMS
from rearview_server.text.folding import fold
from rearview_server.text.terms import index_terms


def tag_key(word: str) -> str:
    return " ".join(fold(word).split())


def joined_tags(first: Iterable[str], more: Iterable[str]) -> list[str]:
    """In order, each once, and no more than a memory may hold."""
    return list(dict.fromkeys([*first, *more]))[:MAX_LIST_ITEMS]


class Vocabulary:
    def __init__(self, settings: NamespaceSettings) -> None:
        spellings = [[entry.tag, *entry.synonyms] for entry in settings.tag_vocabulary]
        self._spellings = {tag_key(word): words for words in spellings for word in words}

    def spellings(self, tag: str) -> list[str]:
        """The shared tag first. Memories from before the vocabulary may hold any of the others."""
        return [*self._spellings.get(tag_key(tag), ()), tag] if self._spellings else [tag]

    def shared(self, tags: Iterable[str]) -> list[str]:
        if not self._spellings:
            return list(tags)
        return list(dict.fromkeys(self.spellings(tag)[0] for tag in tags))

    def mentioned_in(self, text: str) -> list[str]:
        terms = set(index_terms(text))
        mentioned = (it for it in self._spellings if set(index_terms(it) or [""]) <= terms)
        return self.shared(mentioned)


def vocabulary_of(settings: NamespaceSettings) -> Vocabulary:
    return _parsed(settings.SerializeToString() if settings.tag_vocabulary else b"")


@lru_cache(maxsize=64)
def _parsed(settings: bytes) -> Vocabulary:
    return Vocabulary(NamespaceSettings.FromString(settings))
