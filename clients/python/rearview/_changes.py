"""What a watch gives."""

from dataclasses import dataclass
from datetime import datetime

from rearview._enums import ChangeType, Kind
from rearview._memory import StoredMemory


@dataclass(frozen=True, kw_only=True)
class Change:
    """One thing that happened to a memory, or to the namespace, which has no `id` or `kind`.

    `memory` is None for a deletion, and for a version that has since been deleted. Once the change
    is dealt with, `resume_revision` is the `after_revision` that misses nothing after it.
    """

    type: ChangeType
    revision: int
    index: int
    resume_revision: int
    change_time: datetime
    id: str | None
    kind: Kind | None
    version: int
    memory: StoredMemory | None
