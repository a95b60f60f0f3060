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
# As plain numbers, which combine far more quickly.
_BY_ASSISTANT, _SPEAKS_OF_SELF = Trait.BY_ASSISTANT.value, Trait.SPEAKS_OF_SELF.value
_TELLS_TIME, _TELLS_NAME = Trait.TELLS_TIME.value, Trait.TELLS_NAME.value
_TELLS_AMOUNT = Trait.TELLS_AMOUNT.value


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
    tells_name = is_terse_note or not all(cues.is_addressee(text, it) for it in memory.entities[:])
    return (
        _BY_ASSISTANT * (is_turn and is_by_assistant(memory))
        | _SPEAKS_OF_SELF * cues.speaks_of_self(text)
        | _TELLS_TIME * (bool(memory.dates) or cues.tells_vague_time(text))
        | _TELLS_NAME * tells_name
        | _TELLS_AMOUNT * cues.tells_amount(text)
    )


def has_trait(traits: NDArray[np.uint8], trait: Trait) -> Mask:
    return (traits & trait.value) > 0
