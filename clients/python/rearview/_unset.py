"""The default of an argument for which None means "clear it"."""

from enum import Enum
from typing import Any, Final


class Unset(Enum):
    UNSET = "unset"

    def __repr__(self) -> str:
        return "<unchanged>"


UNSET: Final = Unset.UNSET


def given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not UNSET}
