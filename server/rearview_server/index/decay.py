"""How memories fade with disuse. Each function takes numbers, or arrays of them."""

from typing import Any

import numpy as np

from rearview.v1.admin_service_pb2 import NamespaceSettings
from rearview.v1.memory_pb2 import KIND_TURN, STATE_ACTIVE
from rearview_server.clock import MICROS_PER_DAY
from rearview_server.storage.entries import Trait
from rearview_server.storage.records_pb2 import IndexEntry

# Weight falls in steps, so that memories stored moments apart weigh just the same.
_STEPS_IN_HALF_LIFE = 30


def is_lasting(traits: Any, importance: Any, policy: NamespaceSettings) -> Any:
    # Entries hold importance in single precision.
    is_important = importance >= np.float32(policy.lasting_importance)
    return is_important | ((traits & Trait.PINNED.value) > 0)


def weight(idle_micros: Any, lasting: Any, policy: NamespaceSettings) -> Any:
    """1 for what was just used, and half of that for each half-life since."""
    half_life = policy.half_life_days * MICROS_PER_DAY or np.inf
    steps = np.floor(np.maximum(idle_micros, 0) / half_life * _STEPS_IN_HALF_LIFE)
    return np.where(lasting, 1.0, 0.5 ** (steps / _STEPS_IN_HALF_LIFE))


def has_begun(idle_micros: int, policy: NamespaceSettings) -> bool:
    """Whether a memory can have lost any weight in so long."""
    return 0 < policy.half_life_days * MICROS_PER_DAY <= (idle_micros + 1) * _STEPS_IN_HALF_LIFE


def archive_micros(entry: IndexEntry, used_micros: int, policy: NamespaceSettings) -> int | None:
    """When the memory is due for the archive, if ever."""
    is_subject = policy.archive_after_days and entry.kind != KIND_TURN
    if not is_subject or entry.state != STATE_ACTIVE:
        return None
    if is_lasting(entry.traits, entry.importance, policy):
        return None
    return max(entry.update_micros, used_micros) + int(policy.archive_after_days * MICROS_PER_DAY)
