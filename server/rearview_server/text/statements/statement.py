"""What one clause tells."""

from dataclasses import dataclass
from enum import Enum

USER = "user"
"""The subject of what is said of a user who has no name."""


class Nature(Enum):
    FACT = "fact"
    PREFERENCE = "preference"
    """A taste or habit that is stated outright."""
    EVENT = "event"
    """Something done or asked for once. Only repeats make anything of it."""


@dataclass(frozen=True, slots=True)
class Statement:
    nature: Nature
    subject: str
    """Empty for whoever is speaking."""
    attribute: str
    """In English snake case. `not_` before it denies the value. For an event, the action."""
    value: str
    """As it was written."""
    text: str
    """The clause that says it."""
    additive: bool = False
    """The value joins the attribute's other values, and neither replaces nor rivals them."""
