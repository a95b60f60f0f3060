"""The speakers of a namespace, and the names by which a query may call them."""

from collections.abc import Iterable

from rearview_server.text.entities import entity_key
from rearview_server.text.words import STOP_WORDS

NO_SPEAKER = 0


class Speakers:
    def __init__(self) -> None:
        self.names = [""]
        """By number."""
        self._numbers = {"": NO_SPEAKER}
        self._by_alias: dict[str, list[int]] = {}

    @property
    def nbytes(self) -> int:
        return 400 * len(self.names)

    def number(self, name: str) -> int:
        number = self._numbers.setdefault(name, len(self.names))
        if number == len(self.names):
            self.names.append(name)
            # "Alice Chen" answers to "Alice" too. "Will" would answer to every question.
            for alias in {entity_key(part) for part in (name, *name.split())} - STOP_WORDS:
                self._by_alias.setdefault(alias, []).append(number)
        return number

    def called(self, entity_keys: Iterable[str]) -> dict[str, list[int]]:
        """Those of the keys that name speakers, each with the speakers' numbers."""
        return {key: self._by_alias[key] for key in entity_keys if key in self._by_alias}
