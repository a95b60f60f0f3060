"""The speakers of a namespace, and the names by which a query may call them."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rearview_server.index.arrays import Arrays
from rearview_server.text.folding import fold
from rearview_server.text.intent import side_of_label
from rearview_server.text.scripts import HAN, UNSPACED, WORD

NO_SPEAKER = 0

_CHINESE_FULL_NAME = re.compile(f"[{HAN}]{{3}}")
_UNIT = re.compile(f"{WORD}|[{UNSPACED}]")
_LONGEST_QUERY = 1000


class Call(NamedTuple):
    """A name in a query."""

    place: int
    """Counted in words."""
    alias: str
    speakers: list[int]


class Speakers:
    def __init__(self) -> None:
        self._numbers = {"": NO_SPEAKER}
        self._count = 1
        self._by_alias: dict[tuple[str, ...], tuple[str, list[int]]] = {}
        self._lengths_by_first_unit: dict[str, set[int]] = {}

    def __len__(self) -> int:
        return self._count

    @property
    def nbytes(self) -> int:
        return 1000 * len(self)

    def number(self, name: str) -> int:
        if name not in self._numbers:
            self._add(name, self._count)
            self._count += 1
        return self._numbers[name]

    def names(self, numbers: NDArray[np.int32]) -> Arrays:
        """To save. Those of any other number, whose memories are all gone, are left out."""
        is_wanted = (np.bincount(numbers, minlength=len(self)) > 0).tolist()
        kept = {name: number for name, number in self._numbers.items() if is_wanted[number]}
        return {"names": np.frombuffer(json.dumps([len(self), kept]).encode(), np.uint8)}

    def restore(self, arrays: Arrays) -> None:
        self._count, numbers = json.loads(arrays["names"].tobytes())
        for name, number in numbers.items():
            self._add(name, number)

    def _add(self, name: str, number: int) -> None:
        self._numbers[name] = number
        for alias in _aliases(fold(name)):
            if units := tuple(_UNIT.findall(alias)):
                self._by_alias.setdefault(units, (alias, []))[1].append(number)
                self._lengths_by_first_unit.setdefault(units[0], set()).add(len(units))

    def called(self, folded_query: str) -> list[Call]:
        units = _UNIT.findall(folded_query[:_LONGEST_QUERY]) if self._by_alias else []
        return [
            Call(start, *found)
            for start, unit in enumerate(units)
            for length in self._lengths_by_first_unit.get(unit, ())
            if (found := self._by_alias.get(tuple(units[start : start + length])))
        ]


def _aliases(name: str) -> Iterator[str]:
    if side_of_label(name) is not None:
        return
    yield name
    if len(parts := name.split()) > 1:
        yield from (part for part in parts if len(part) > 1 and part.isalpha())
    if _CHINESE_FULL_NAME.fullmatch(name):
        yield name[1:]
