"""The vocabulary of claims: which attributes are the same, and how their values go together."""

from dataclasses import dataclass

from rearview_server.text.entities import entity_key
from rearview_server.text.terms import index_terms

ALIAS = "alias"


@dataclass(frozen=True, slots=True)
class Attribute:
    key: str
    """Shared by all of its spellings and synonyms, and by its denial."""
    denies: bool = False
    is_additive: bool = False
    """It holds many values at once, whatever a claim says."""
    is_vital: bool = False
    """To forget it could do harm."""


def read_attribute(name: str) -> Attribute:
    return Attribute(name.removeprefix("not_"), name.startswith("not_"))


def asking_terms(name: str) -> frozenset[str]:
    """The index terms by which a question asks for the attribute."""
    return frozenset(index_terms(name.replace("_", " ")))


def value_key(value: str) -> str:
    """Shared by the ways of writing one value."""
    return entity_key(value)


def known_attributes() -> list[str]:
    """The usual names, to offer to an LLM."""
    return []
