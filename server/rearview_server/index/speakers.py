"""The speakers of a namespace, and the names by which a query may call them."""

import re
from collections.abc import Iterable, Iterator

from rearview_server.text.entities import entity_key
from rearview_server.text.intent import side_of_label
from rearview_server.text.scripts import HAN

NO_SPEAKER = 0

_CHINESE_FULL_NAME = re.compile(f"[{HAN}]{{3}}")


class Speakers:
    def __init__(self) -> None:
        self._numbers = {"": NO_SPEAKER}
        self._by_alias: dict[str, tuple[str, list[int]]] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def nbytes(self) -> int:
        return 500 * len(self)

    def number(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = number = len(self._numbers)
            for alias in _aliases(name):
                self._by_alias.setdefault(entity_key(alias), (alias, []))[1].append(number)
        return self._numbers[name]

    def called(self, entity_keys: Iterable[str]) -> list[tuple[str, list[int]]]:
        """The aliases among these keys, each with the numbers of the speakers who answer to it."""
        return [self._by_alias[key] for key in entity_keys if key in self._by_alias]


def _aliases(name: str) -> Iterator[str]:
    if side_of_label(name) is not None:
        return
    yield name
    if len(parts := name.split()) > 1:
        yield from (part for part in parts if len(part) > 1 and part.isalpha())
    if _CHINESE_FULL_NAME.fullmatch(name):
        yield name[1:]
