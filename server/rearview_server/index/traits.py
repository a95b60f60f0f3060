"""What ranking knows of a memory's wording."""

import numpy as np
from numpy.typing import NDArray

from rearview.v1.memory_pb2 import KIND_TURN, ROLE_ASSISTANT, ROLE_USER, Memory
from rearview_server.index.arrays import Mask
from rearview_server.storage.entries import Trait
from rearview_server.text import cues
from rearview_server.text.intent import Side, side_of_label

_TERSE_NOTE_TERMS = 12
_MACHINES = frozenset({"system", "developer", "tool", "function", "系统", "工具"})


def is_by_assistant(memory: Memory) -> bool:
    if memory.role:
        return memory.role == ROLE_ASSISTANT
    return side_of_label(memory.speaker) is Side.ASSISTANT


def is_by_user(memory: Memory) -> bool:
    if memory.role:
        return memory.role == ROLE_USER
    return not is_by_assistant(memory) and memory.speaker.casefold() not in _MACHINES


def traits_of(memory: Memory, term_count: int) -> int:
    text, is_turn = memory.text, memory.kind == KIND_TURN
    # A terse note, such as "Gate 31", is its own answer, whatever its form.
    is_terse_note = not is_turn and term_count < _TERSE_NOTE_TERMS
    names_something = not all(cues.is_addressee(text, name) for name in memory.entities)
    holds = {
        Trait.BY_ASSISTANT: is_turn and is_by_assistant(memory),
        Trait.SPEAKS_OF_SELF: cues.speaks_of_self(text),
        Trait.TELLS_TIME: bool(memory.dates) or cues.tells_vague_time(text),
        Trait.TELLS_NAME: is_terse_note or names_something,
        Trait.TELLS_AMOUNT: cues.tells_amount(text),
    }
    return sum(trait for trait, is_so in holds.items() if is_so)


def has_trait(traits: NDArray[np.uint8], trait: Trait) -> Mask:
    return (traits & trait.value) > 0
